"""The text of a Stan program: the files that it includes, and what it may not contain."""

import hashlib
import re
from pathlib import Path

PROGRAMS = Path(__file__).parent / "programs"

_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|"[^"\n]*"', re.DOTALL)
_INCLUDE = re.compile(r"""^[ \t]*#include\s+(?:"([^"]+)"|<([^>]+)>|([^\s;]+))""", re.MULTILINE)
_TILDE = re.compile(r"([^;{}~\n]+?)\s*~\s*(\w+)\s*\(([^;]*?)\)\s*(T\s*\[[^;]*\])?\s*;")
_LOOP_OR_BRANCH = re.compile(r"^\s*(?:else\s+)?(?:(?:for|if|while)\s*\(.*\)\s+)?")
_UNNORMALISED = re.compile(r"\b(\w+)_lu(p[dm]f)\b")


def _text(file: Path) -> str:
    # Stan code is ASCII. Only comments and strings can hold anything else.
    return file.read_text(encoding="ascii", errors="replace")


def source_files(program: Path) -> list[Path]:
    """The program and all that it includes. Included paths start from the program's folder."""
    files = [program] if program.is_file() else []
    for file in files:
        for match in _INCLUDE.finditer(_text(file)):
            included = program.parent / "".join(filter(None, match.groups()))
            if included.is_file() and included not in files:
                files.append(included)
    return files


def source_hash(program: Path) -> str:
    return hashlib.sha256(b"\0".join(f.read_bytes() for f in source_files(program))).hexdigest()


def rewrites(program: Path, distributions: list[str]) -> list[str]:
    """Each statement that drops constants, with its place and the same statement with them kept.

    `distributions` are those that stanc found, such as `normal_lupdf`.
    """
    lines = []
    for file in source_files(program):
        code = _COMMENT_OR_STRING.sub(lambda match: "\n" * match[0].count("\n"), _text(file))
        found = [(m.end(), m[0], f"{m[1]}_l{m[2]}") for m in _UNNORMALISED.finditer(code)]
        for match in _TILDE.finditer(code):
            left, name, arguments, truncation = match.groups()
            left = _LOOP_OR_BRANCH.sub("", left)
            suffix = "lpmf" if f"{name}_lupmf" in distributions else "lpdf"
            given = " | ".join(filter(None, [left, " ".join(arguments.split())]))
            rewritten = f"target += {name}_{suffix}({given});"
            if truncation:
                rewritten += f" and subtract the log of the mass inside {truncation}"
            found.append((match.end(1), f"{left} ~ {name}(...)", rewritten))
        lines += [
            f"{file.name}, line {code.count(chr(10), 0, at) + 1}: replace {old} with {new}"
            for at, old, new in sorted(found)
        ]
    return lines

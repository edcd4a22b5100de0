"""The text of a Stan program: the files that it includes, and what it may not contain."""

import hashlib
import json
import re
import subprocess
from pathlib import Path

from crossbf.backends import tools
from crossbf.errors import InputError, ToolError

PROGRAMS = Path(__file__).parents[1] / "programs"

_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|"[^"\n]*"', re.DOTALL)
_TILDE = re.compile(r"([^;{}~\n]+?)\s*~\s*(\w+)\s*\(([^;]*?)\)\s*(T\s*\[[^;]*\])?\s*;")
_LOOP_OR_BRANCH = re.compile(r"^\s*(?:else\s+)?(?:(?:for|if|while)\s*\(.*\)\s+)?")
_UNNORMALISED = re.compile(r"\b(\w+)_lu(p[dm]f)\b")


def _text(file: Path) -> str:
    # Stan code is ASCII. Only comments and strings can hold anything else.
    return file.read_text(encoding="ascii", errors="replace")


def stanc(source: Path, *options: str) -> str:
    if (cmdstan := tools.cmdstan_folder()) is None:
        raise ToolError(tools.missing_message("stan"))
    done = subprocess.run(
        [cmdstan / "bin/stanc", *options, "--include-paths=.", f"./{source.name}"],
        cwd=source.parent,
        capture_output=True,
        text=True,
        errors="surrogateescape",
    )
    if done.returncode:
        message = done.stderr.strip().encode(errors="replace").decode()
        raise InputError(f"Stan cannot compile {source}:\n{message}")
    return done.stdout


def source_files(program: Path) -> list[Path]:
    """The program and all that it includes, as Stan's own compiler finds them."""
    if b"#include" not in program.read_bytes():
        return [program]
    included = json.loads(stanc(program, "--info"))["included_files"]
    return [program, *(program.parent / name for name in included)]


def source_hash(program: Path) -> str:
    parts = (hashlib.sha256(file.read_bytes()).digest() for file in source_files(program))
    return hashlib.sha256(b"".join(parts)).hexdigest()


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

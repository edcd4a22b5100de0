"""Short hashes that name a result by everything that it depends on."""

import ast
import hashlib
import json
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from crossbf.bundle import PACKAGE

_WORDS = re.compile("[A-Za-z] [A-Za-z]")
# In Stan and C++: a string, a comment, a name or number, or any other single character.
_TOKEN = re.compile(r'"[^"\n]*"|//[^\n]*|/\*.*?\*/|[\w.]+|\S', re.DOTALL)


def fingerprint(*parts: object) -> str:
    """Hash bytes, and anything that JSON can hold."""

    def of_bytes(content: bytes) -> str:
        return hashlib.sha256(content).hexdigest()

    return of_bytes(json.dumps(parts, default=of_bytes).encode())[:16]


@cache
def package_fingerprint() -> str:
    """Hash crossbf's every byte. This keys the quick steps, whose results hold its wording."""
    kinds = (".py", ".html", ".css", ".stan", ".hpp")
    return fingerprint(*(f.read_bytes() for f in sorted(PACKAGE.rglob("*")) if f.suffix in kinds))


def package_files(patterns: Iterable[str]) -> list[Path]:
    """List crossbf's own files that match these patterns."""
    return sorted({file for pattern in patterns for file in PACKAGE.glob(pattern)})


def logic_fingerprint(files: Iterable[Path]) -> str:
    """Hash what Python, Stan or C++ files compute. This keys the fits, which can take days.

    Comments and layout do not count, nor do Python's docstrings and the words of its messages.
    """
    return fingerprint(*map(_logic, files))


def _logic(file: Path) -> str | list[str]:
    if file.suffix == ".py":
        return ast.unparse(_WithoutWording().visit(ast.parse(file.read_bytes())))
    tokens = _TOKEN.findall(file.read_text(encoding="latin-1"))
    return [token for token in tokens if not token.startswith(("//", "/*"))]


class _WithoutWording(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Constant("") if _has_words(node) else node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        return ast.Constant("") if any(map(_has_words, node.values)) else node


def _has_words(node: ast.AST) -> bool:
    text = node.value if isinstance(node, ast.Constant) else None
    return isinstance(text, str) and _WORDS.search(text) is not None

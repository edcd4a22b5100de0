"""Short hashes that name a result by everything that it depends on."""

import hashlib
import json
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from crossbf.bundle import PACKAGE

# In Stan: a string, a comment, a name or number, or any other single character.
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


def program_fingerprint(files: Iterable[Path]) -> str:
    """Hash what a Stan program's files compute. Their comments and layout do not count."""
    texts = (_TOKEN.findall(file.read_text(encoding="latin-1")) for file in files)
    return fingerprint([[t for t in tokens if not t.startswith(("//", "/*"))] for tokens in texts])

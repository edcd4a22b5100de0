"""The objects in a file from R's save() or saveRDS(), as "R Internals" describes their format.

Only vectors and lists are kept. Functions, environments and byte code, which any fitted model or
plot holds, are stepped over: the libraries under a licence like ours fail on them.
"""

import bz2
import gzip
import io
import lzma
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from crossbf.data.reading.sheets import MAX_BYTES, MAX_CELLS
from crossbf.errors import InputError

_COMPRESSED: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
_HEADER = re.compile(rb"(RD[XA][23]\n)?([XA])\n")
_SYMBOL, _PAIRLIST, _ENVIRONMENT, _STRING, _LOGICAL, _INTEGER, _REAL = 1, 2, 4, 9, 10, 13, 14
_COMPLEX, _STRINGS, _BYTE_CODE, _POINTER, _WEAK_REFERENCE, _RAW, _S4 = 15, 16, 21, 22, 23, 24, 25
_ALTERNATIVE, _REPEAT, _REPEATED, _REFERENCE = 238, 243, 244, 255
_LISTS, _PRIMITIVES, _PACKAGES = (19, 20), (7, 8), (247, 248, 249)
# A pairlist, a function, a promise, a call and the dots are all chains of cells.
_CHAINS, _CALLS, _CALLS_WITH_ATTRIBUTES = (2, 3, 5, 6, 17), (2, 6), (239, 240)
_CONSTANTS = (241, 242, 250, 251, 252, 253, 254)
_HAS_ATTRIBUTES, _HAS_TAG = 1 << 9, 1 << 10
# A string without one of these marks has the encoding of the R that saved it.
_ENCODINGS = {1 << 14: "cp1252", 1 << 15: "utf-8", 1 << 18: "utf-8"}
_MARKS = sum(_ENCODINGS)
_MISSING_INTEGER = -(2**31)


@dataclass(frozen=True)
class RObject:
    """An object's `values`, with its attributes.

    A vector has an array, in which NA is NaN or None. A list has a list of objects, and so has a
    workspace, with the attribute `names`. Anything else has None.
    """

    values: Any = None
    attributes: dict[str, "RObject"] = field(default_factory=dict)

    def __getitem__(self, attribute: str) -> "RObject":
        return self.attributes.get(attribute, RObject())

    @property
    def items(self) -> list[Any]:
        return [] if self.values is None else list(self.values)

    @property
    def named(self) -> dict[str, Any]:
        return dict(zip(self["names"].items, self.items, strict=False))


def load(path: Path) -> RObject:
    """Read the object in a file."""
    with path.open("rb") as file:
        unpack = _COMPRESSED.get(file.read(2), open)
    with unpack(path, "rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError("The R file unpacks to more than the limit of 1 GB.")
    if not (header := _HEADER.match(content)):
        raise ValueError("it is not from save() or saveRDS()")
    stream = (_Stream if header[2] == b"X" else _TextStream)(content, header.end())
    version, _, _ = stream.array(">i4", 3)
    if version > 2:
        native = stream.text(stream.integer()).decode()
        stream.encoding = native if native.startswith(("CP", "ISO")) else "utf-8"
    return stream.read()


class _Stream:
    """Reads one object after another. Later ones may refer to those that were `seen`."""

    encoding = "utf-8"

    def __init__(self, content: bytes, start: int) -> None:
        self.file = io.BytesIO(content)
        self.file.seek(start)
        self.seen: list[RObject] = []

    def text(self, size: int) -> bytes:
        if len(content := self.file.read(size)) != size:
            raise ValueError("it is cut short")
        return content

    def integer(self) -> int:
        return int.from_bytes(self.text(4), signed=True)

    def array(self, dtype: str, size: int) -> Any:
        return np.frombuffer(self.text(size * np.dtype(dtype).itemsize), dtype)

    def read(self, flags: int | None = None) -> RObject:
        flags = self.integer() if flags is None else flags
        kind = flags & 255
        if kind in _CONSTANTS:
            return RObject()
        if kind == _REFERENCE:
            return self.seen[(flags >> 8 or self.integer()) - 1]
        if kind in _CHAINS:
            return self._chain(flags)
        if kind == _ALTERNATIVE:
            form, state, attributes = self._several(3)
            return RObject(_expanded(form.items[0].values, state), attributes.named)
        values = self._values(kind, flags)
        return RObject(values, self.read().named if flags & _HAS_ATTRIBUTES else {})

    def _several(self, count: int) -> list[RObject]:
        return [self.read() for _ in range(count)]

    def _chain(self, flags: int) -> RObject:
        is_pairlist, names, items = flags & 255 == _PAIRLIST, [], []
        while flags & 255 in _CHAINS:
            self._several(bool(flags & _HAS_ATTRIBUTES))
            names.append(self.read().values if flags & _HAS_TAG else None)
            items.append(self.read())
            flags = self.integer()
        self.read(flags)
        return RObject(items, {"names": RObject(names)}) if is_pairlist else RObject()

    def _values(self, kind: int, flags: int) -> Any:
        if kind == _STRING:
            size, encoding = self.integer(), _ENCODINGS.get(flags & _MARKS, self.encoding)
            return None if size < 0 else self.text(size).decode(encoding, "replace")
        if kind == _STRINGS:
            strings = (self.read().values for _ in range(self.integer()))
            return np.fromiter(strings, dtype=object)
        if kind in _LISTS:
            return self._several(self.integer())
        if kind == _REAL:
            return self.array(">f8", self.integer()).astype(float)
        if kind in (_INTEGER, _LOGICAL):
            whole = self.array(">i4", self.integer())
            if kind == _LOGICAL:
                return np.where(whole == _MISSING_INTEGER, np.array(None), whole != 0)
            return np.where(whole == _MISSING_INTEGER, np.nan, whole)
        if kind == _SYMBOL:
            self.seen.append(self.read())
            return self.seen[-1].values
        return self._step_over(kind)

    def _step_over(self, kind: int) -> None:
        if kind in (_ENVIRONMENT, _POINTER, _WEAK_REFERENCE, *_PACKAGES):
            self.seen.append(RObject())
        if kind in (_ENVIRONMENT, _BYTE_CODE, *_PACKAGES):
            self.integer()
        if kind in (_ENVIRONMENT, _POINTER):
            self._several(4 if kind == _ENVIRONMENT else 2)
        elif kind in _PACKAGES:
            self._several(self.integer())
        elif kind in _PRIMITIVES:
            self.text(self.integer())
        elif kind in (_RAW, _COMPLEX):
            self.array("u1" if kind == _RAW else ">f8", self.integer() * (1 + (kind == _COMPLEX)))
        elif kind == _BYTE_CODE:
            self._step_over_code(kind)
        elif kind not in (_S4, _WEAK_REFERENCE):
            raise ValueError("it is damaged")

    def _step_over_code(self, kind: int) -> None:
        """Byte code lists its constants, among which calls have a format of their own."""
        while kind in (_REPEATED, *_CALLS, *_CALLS_WITH_ATTRIBUTES):
            if kind == _REPEATED:
                _, kind = self.integer(), self.integer()
            self._several(2 if kind in _CALLS_WITH_ATTRIBUTES else 1)
            self._step_over_code(self.integer())
            kind = self.integer()
        if kind == _REPEAT:
            self.integer()
            return
        self.read()
        for _ in range(self.integer() if kind == _BYTE_CODE else 0):
            self._step_over_code(self.integer())


class _TextStream(_Stream):
    """With ascii = TRUE, each value has a line."""

    def text(self, size: int) -> bytes:
        line = self.file.readline().strip().replace(rb"\?", b"?")
        return line.decode("unicode_escape").encode("latin-1")

    def integer(self) -> int:
        return int(self.file.readline())

    def array(self, dtype: str, size: int) -> Any:
        missing = b"nan" if dtype == ">f8" else b"%d" % _MISSING_INTEGER
        lines = [next(self.file).replace(b"NA", missing) for _ in range(size)]
        return None if dtype == "u1" else np.array(list(map(float, lines)))


def _expanded(form: str, state: RObject) -> Any:
    """Give the values of a vector that R stores in a short form."""
    if form.startswith("compact_"):
        size, start, step = state.values
        if size > MAX_CELLS:
            raise InputError(f"The file is over the limit of {MAX_CELLS:,} cells.")
        return start + step * np.arange(size)
    values = state.items[0].values
    if form == "deferred_string":
        return np.array([None if np.isnan(x) else f"{x:.15g}" for x in values], dtype=object)
    if not form.startswith("wrap_"):
        raise ValueError(f"it has a vector of the kind {form}")
    return values

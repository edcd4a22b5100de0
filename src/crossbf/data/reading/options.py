"""How messages name a cell, and an option, which is a config key and a flag at once."""

import math
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

_PLAIN_IN_YAML = re.compile(r"-?\w[\w.+-]*")


def flag_of(key: str) -> str:
    """Write a config's key as the flag that sets it."""
    return f"--{key.replace('_', '-')}"


def option(key: str, value: object, of: Sequence[str] = ()) -> str:
    """Write an option as a user would type it, as a flag and in a config.

    `of` names the columns or files that it is for.
    """
    values = value if isinstance(value, list) else [value]
    words = [f"{name}={each}" for name in of for each in values] or list(map(str, values))
    in_config = in_yaml(dict.fromkeys(of, value) or value)
    return f"{flag_of(key)} {shlex.join(words)} (in a config, {key}: {in_config})"


def in_yaml(value: object) -> str:
    """Write a value on one line of a config, with quotes only where they are needed."""
    if isinstance(value, dict):
        return f"{{{', '.join(f'{in_yaml(k)}: {in_yaml(v)}' for k, v in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(in_yaml, value))}]"
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if _PLAIN_IN_YAML.fullmatch(text):
        return text
    import yaml

    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=math.inf).strip()


@dataclass(frozen=True)
class Place:
    """A cell, or a whole row. `file` is named only where several are read."""

    row: int
    column: str | None = None
    file: str | None = None

    def __str__(self) -> str:
        return f"Row {self.position}"

    @property
    def position(self) -> str:
        """The row's number with any column and file, such as "3 of 'rt' in a.csv"."""
        column = "" if self.column is None else f" of {self.column!r}"
        file = "" if self.file is None else f" in {self.file}"
        return f"{self.row}{column}{file}"

    def for_column(self, key: str, value: object) -> str:
        """Write an option that holds for this column alone."""
        return option(key, value, [] if self.column is None else [self.column])

    def for_file(self, key: str, value: object) -> str:
        """Write an option that holds for this file alone."""
        return option(key, value, [] if self.file is None else [self.file])

    @property
    def skip(self) -> str:
        """The option that leaves this row out."""
        return self.for_file("skip_rows", self.row)

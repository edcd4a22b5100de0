"""Writes the manual's tables of keys from the settings, in place of the marker in keys.md."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from crossbf.analyses import MODULES, kind_named
from crossbf.settings import Settings
from crossbf.study.config import Config

MARKER = "<!-- The tables of keys are written here. -->"
# A key that so many kinds share stands once, above them.
_SHARED_BY = 8


def setup(app: Any) -> None:
    def fill(app: Any, page: str, source: list[str]) -> None:
        source[0] = source[0].replace(MARKER, tables()) if MARKER in source[0] else source[0]

    app.connect("source-read", fill)


def tables() -> str:
    """Write a section for the run, for the shared keys and for each kind."""
    kinds = {test: kind_named(test) for test in MODULES}
    rows = {test: list(_rows(kind.settings.flat_keys())) for test, kind in kinds.items()}
    counts = Counter(row for of_kind in rows.values() for row in of_kind)
    shared = [row for row, count in counts.items() if count >= _SHARED_BY]
    sections = {"The whole run": list(_rows(Config.flat_keys())), "Any analysis of a file": shared}
    for test, kind in kinds.items():
        own = [row for row in rows[test] if row not in shared]
        for form in kind.published:
            keys = form.flat_keys().keys() - kind.settings.flat_keys().keys()
            published = {name: field for name, field in form.flat_keys().items() if name in keys}
            own += _rows(published, "published: ")
        sections[f"`test: {test}`"] = list(dict.fromkeys(own))
    head = "| Key | Default | Meaning |\n| --- | --- | --- |\n"
    return "\n\n".join(
        f"## {title}\n\n{head}" + "\n".join(each) for title, each in sections.items()
    )


def _rows(keys: Mapping[str, FieldInfo], note: str = "", under: str = "") -> Iterator[str]:
    for name, field in keys.items():
        types = list(_types_in(field.annotation))
        groups = [each for each in types if isinstance(each, type) and issubclass(each, Settings)]
        if groups and name != "analyses":
            yield from _rows(groups[0].flat_keys(), note, f"{name}.")
        elif name not in ("test", "analyses"):
            literals = (each for each in types if get_origin(each) is Literal)
            choices = dict.fromkeys(f"`{c}`" for each in literals for c in get_args(each))
            meaning = note + str(field.description).replace("|", "\\|").replace("*", "\\*")
            if choices and not all(choice.strip("`") in meaning for choice in choices):
                meaning += f". One of {', '.join(choices)}"
            yield f"| `{under}{name}` | {'' if note else _default(field)} | {meaning} |"


def _types_in(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in get_args(annotation):
        yield from _types_in(argument)


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    is_empty = field.default is None or field.default in ([], {})
    return "" if is_empty else f"`{json.dumps(field.default).strip(chr(34))}`"

"""Typed settings. Python calls, flags and configs all pass through them, and get plain errors.

A config and the command line give every value as text, which the field's type converts.

Users' keys are flat. Settings may hold some of theirs in groups, which are settings too: a field
`source: KeysOf[File]` is dealt the keys of `File`, so the user's `data` becomes `source.data`.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from numbers import Real
from typing import Annotated, Any, Self, TypeGuard, TypeVar, cast

import pydantic
from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails, PydanticCustomError

from crossbf.errors import InputError, suggestion

T = TypeVar("T")
# In a setting that is given by column or by file, this name stands for all the others.
EVERYWHERE = "*"
_GROUP = object()
_TAGS = ("<one>", "<list>", "<keys>")
_NUMBER = re.compile(r"[-+]?(\d[\d_]*\.?\d*|\.\d+)(e[-+]?\d+)?|[-+]?\.?inf", re.IGNORECASE)
# What a value must be, in a message's words, for each of pydantic's kinds of error.
_WANTED = {
    "greater_than": "greater than {gt:g}",
    "greater_than_equal": "at least {ge:,}",
    "less_than": "less than {lt:g}",
    "less_than_equal": "at most {le:,}",
    "too_short": "a list of at least {min_length}",
    "too_long": "a list of at most {max_length:,}",
    "literal_error": "{expected}",
    "value_error": "{error}",
    "finite_number": "a finite number",
    "string_too_short": "some text",
    # The rest are families, such as int_type and int_parsing.
    "bool": "true or false",
    "int": "a whole number",
    "float": "a number",
    "string": "text",
    "list": "a list",
    "dict": "a set of keys",
    "model": "a set of keys",
}


def _is_list(value: object) -> TypeGuard[Iterable[object]]:
    return hasattr(value, "__iter__") and not isinstance(value, str | bytes | Mapping)


def _number(value: object) -> object:
    """Convert text that YAML would read as a number, and refuse true and false."""
    if isinstance(value, bool):
        raise ValueError("a number")
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        return float(value.lower().replace(".inf", "inf").replace("_", ""))
    return value


def _scale(value: object) -> object:
    """Take a prior's scale, which is a number or a name such as "wide"."""
    if not isinstance(value, str | Real):
        raise ValueError("a number or a name")
    return _number(value)


def _text(value: object) -> object:
    """Take a number as a name, since a column or a level may be called 1."""
    return str(value) if isinstance(value, Real) and not isinstance(value, bool) else value


def _listed(value: object) -> object:
    """Take a single value as a list of one."""
    if value is None:
        return None
    return list(value) if _is_list(value) else [value]


def _without_repeats(values: list[T]) -> list[T]:
    if len(set(values)) < len(values):
        raise ValueError("a list without repeats")
    return values


def _shape(value: object) -> str:
    """Give the tag of the alternative that a value's shape selects."""
    if isinstance(value, Mapping):
        return "<keys>"
    return "<list>" if _is_list(value) else "<one>"


Whole = Annotated[int, BeforeValidator(_number)]
Number = Annotated[float, BeforeValidator(_number)]
Finite = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_number)]
Positive = Annotated[Finite, Field(gt=0)]
Probability = Annotated[Finite, Field(gt=0, lt=1)]
Scale = Annotated[float | str, BeforeValidator(_scale)]
Name = Annotated[str, Field(min_length=1), BeforeValidator(_text)]
Listed = Annotated[list[T], BeforeValidator(_listed)]
Distinct = Annotated[Listed[T], AfterValidator(_without_repeats)]
Pair = Annotated[list[T], Field(min_length=2, max_length=2), BeforeValidator(_listed)]
# A key that takes several shapes is `Annotated[One[A] | Many[B], BY_SHAPE]`, so that an error
# speaks only of the shape that was given.
One = Annotated[T, Tag("<one>")]
Many = Annotated[T, Tag("<list>")]
Keyed = Annotated[T, Tag("<keys>")]
# A group of keys, which users give among the others and not under the field's name.
KeysOf = Annotated[T, _GROUP]
BY_SHAPE = Discriminator(_shape)
# A setting for all columns or files, or one for each that is named. EVERYWHERE names the rest.
Scoped = Annotated[
    One[T] | Keyed[dict[Name, T]],
    Discriminator(lambda value: "<keys>" if isinstance(value, Mapping) else "<one>"),
]


def by_name(scoped: Any) -> dict[str, Any]:
    """Give a `Scoped` value as a mapping from names, with EVERYWHERE for all."""
    if isinstance(scoped, dict):
        return scoped
    return {} if scoped is None else {EVERYWHERE: scoped}


@dataclass(frozen=True)
class Flag:
    """How a key looks on the command line.

    `metavar` and `count` are argparse's metavar and nargs. `group` is the heading in the help, and
    `alias` a second name.

    With `pairs`, words such as `A=x` make a mapping, whose values have that type. If the flag is
    `scoped`, plain words may stand among them. A `positional` one follows the file in its kind's
    own command, without its name.
    """

    metavar: str | tuple[str, ...] | None = None
    count: int | str | None = None
    pairs: type[str] | type[list[str]] | None = None
    group: str | None = None
    alias: str | None = None
    scoped: bool = False
    positional: bool = False


def key(default: object, description: str, flag: Flag | None = None, **limits: Any) -> Any:
    """Declare a key of some settings. Only one with a `flag` is on the command line.

    `description` is its help, and `limits` are pydantic's, such as `ge=1`. A `default` of `...`
    makes it required.
    """
    field = Field(default, description=description, **limits)
    if flag:
        field.metadata.append(flag)
    return field


class Settings(pydantic.BaseModel):
    """A frozen set of keys, each declared with `key`. Make one with `checked`."""

    # A model takes some 10 ms to build, so only those in use are.
    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @classmethod
    @cache
    def key_groups(cls) -> dict[str, type["Settings"]]:
        """Give the class of each field that is declared with `KeysOf`."""
        fields = cls.model_fields.items()
        return {n: cast(type[Settings], f.annotation) for n, f in fields if _GROUP in f.metadata}

    @classmethod
    @cache
    def flat_keys(cls) -> dict[str, FieldInfo]:
        """Give every key that a user can set, with those of the groups."""
        groups = cls.key_groups()
        keys: dict[str, FieldInfo] = {}
        for name, field in cls.model_fields.items():
            keys |= groups[name].flat_keys() if name in groups else {name: field}
        return keys

    @pydantic.model_validator(mode="before")
    @classmethod
    def _dealt_out(cls, given: object) -> object:
        """Deal keys to their groups. An unknown one is refused first, as it causes other errors."""
        if not isinstance(given, Mapping):
            return given
        for name in given:
            if name not in cls.flat_keys():
                context = {"key": name, "hint": suggestion(name, cls.flat_keys())}
                raise PydanticCustomError("unknown_key", "Unknown key", context)
        rest = dict(given)
        dealt = {
            field: {name: rest.pop(name) for name in given if name in group.flat_keys()}
            for field, group in cls.key_groups().items()
        }
        return rest | dealt

    def conflicts(self) -> Iterator[str]:
        """Say what is wrong with these keys together. Each group answers for those within it."""
        yield from ()

    def all_conflicts(self) -> Iterator[str]:
        """Say what is wrong within each group, and then between them."""
        for field in self.key_groups():
            yield from getattr(self, field).all_conflicts()
        yield from self.conflicts()

    @classmethod
    def parsed(cls, given: object, where: str = "") -> Self:
        """Convert the `given` keys, or raise an `InputError` for the first that is wrong alone.

        `where` names the settings in messages. A Python call needs no name.
        """
        try:
            return cls.model_validate(given)
        except pydantic.ValidationError as error:
            raise InputError(_explain(error.errors()[0], cls, where)) from None

    @classmethod
    def checked(cls, given: object, where: str = "") -> Self:
        """Convert the `given` keys as `parsed` does, and refuse any that conflict."""
        settings = cls.parsed(given, where)
        for conflict in settings.all_conflicts():
            raise InputError(f"In {where}, {conflict}" if where else conflict)
        return settings

    @classmethod
    def keys_among(cls, arguments: Mapping[str, object]) -> dict[str, object]:
        """Pick the keys from a function's `locals()`. None stands for an empty list or mapping."""
        keys = cls.flat_keys()
        return {
            name: value
            for name, value in arguments.items()
            if name in keys and (value is not None or keys[name].default not in ([], {}))
        }

    @classmethod
    def of_call(cls, arguments: Mapping[str, object]) -> Self:
        """Make settings from a function's `locals()`."""
        return cls.checked(cls.keys_among(arguments))

    def changed(self, **keys: object) -> Self:
        """Give a copy with other values of these keys, wherever they are. It is not checked."""
        fields = {name: keys[name] for name in keys if name in type(self).model_fields}
        groups = {field: getattr(self, field).changed(**keys) for field in self.key_groups()}
        return self.model_copy(update=fields | groups)

    def as_dict(self) -> dict[str, Any]:
        """Give the keys that have a value, flat and as plain Python objects."""
        keys = self.model_dump(exclude_none=True, exclude=set(self.key_groups()))
        for name, value in self:
            if name in self.key_groups():
                keys |= value.as_dict()
            elif isinstance(value, Settings):
                keys[name] = value.as_dict()
        return keys


def _explain(error: ErrorDetails, settings: type[Settings], where: str) -> str:
    """Put one of pydantic's errors about these `settings` into a plain sentence."""
    kind, context, value = error["type"], error.get("ctx", {}), error["input"]
    if isinstance(context.get("error"), InputError):
        return str(context["error"])
    path = [part for part in error["loc"] if isinstance(part, str) and part not in _TAGS]
    while path and path[0] in settings.key_groups():  # users never see a group's name
        settings = settings.key_groups()[path.pop(0)]
    keys = ".".join(path)
    place = " in ".join(filter(None, [keys, where]))
    if kind == "unknown_key":
        return f"Unknown key {context['key']!r} in {place}. {context['hint']}"
    if kind == "missing":
        return f"The key {keys!r} is missing from {where}."
    wanted = _WANTED.get(kind) or _WANTED.get(kind.partition("_")[0], "of another form")
    shown = "nothing" if value is None else repr(value)[:60]
    message = f"The value of {place} must be {wanted.format(**context)}; got {shown}."
    if kind == "literal_error":
        hint = suggestion(value, re.findall("'(.*?)'", context["expected"]), or_list=False)
        return f"{message} {hint}".strip()
    return message

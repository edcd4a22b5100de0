"""Typed settings. Python calls, flags and configs all pass through them, and get plain errors.

A config and the command line give every value as text, which the field's type converts.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Annotated, Any, Self, TypeVar

import pydantic
from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag
from pydantic_core import PydanticCustomError

from crossbf.errors import InputError, suggestion

T = TypeVar("T")
# In a setting that is given by column or by file, this name stands for all the others.
EVERYWHERE = "*"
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


def _is_list(value: Any) -> bool:
    return hasattr(value, "__iter__") and not isinstance(value, str | bytes | Mapping)


def _number(value: Any) -> Any:
    """Convert text that YAML would read as a number, and refuse true and false."""
    if isinstance(value, bool):
        raise ValueError("a number")
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        return float(value.lower().replace(".inf", "inf").replace("_", ""))
    return value


def _scale(value: Any) -> Any:
    """Take a prior's scale, which is a number or a name such as "wide"."""
    if not isinstance(value, str | Real):
        raise ValueError("a number or a name")
    return _number(value)


def _text(value: Any) -> Any:
    """Take a number as a name, since a column or a level may be called 1."""
    return str(value) if isinstance(value, Real) and not isinstance(value, bool) else value


def _listed(value: Any) -> Any:
    """Take a single value as a list of one."""
    if value is None:
        return None
    return list(value) if _is_list(value) else [value]


def _without_repeats(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise ValueError("a list without repeats")
    return values


def _shape(value: Any) -> str:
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


def key(default: Any, description: str, flag: Flag | None = None, **limits: Any) -> Any:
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

    @pydantic.model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        """Refuse an unknown key first, as a misspelt one often causes the other errors."""
        for name in given if isinstance(given, Mapping) else ():
            if name not in cls.model_fields:
                context = {"key": name, "hint": suggestion(name, cls.model_fields)}
                raise PydanticCustomError("unknown_key", "Unknown key", context)
        return given

    def conflicts(self) -> Iterator[str]:
        """Say what is wrong with this group's keys, which are each valid alone.

        Settings are made of several groups, and each is asked in turn.
        """
        yield from ()

    @classmethod
    def checked(cls, given: Any, where: str = "") -> Self:
        """Validate the `given` keys, or raise an `InputError` for the first problem.

        `where` names the settings in messages. A Python call needs no name.
        """
        try:
            settings = cls.model_validate(given)
        except pydantic.ValidationError as error:
            raise InputError(_explain(error.errors()[0], where)) from None
        groups = (vars(group)["conflicts"] for group in cls.__mro__ if "conflicts" in vars(group))
        for conflict in (conflict for of_group in groups for conflict in of_group(settings)):
            raise InputError(f"In {where}, {conflict}" if where else conflict)
        return settings

    @classmethod
    def of_call(cls, arguments: Mapping[str, Any]) -> Self:
        """Make settings from a function's `locals()`. None stands for an empty list or mapping."""
        given = {name: arguments[name] for name in cls.model_fields if name in arguments}
        empty = [name for name, field in cls.model_fields.items() if field.default in ([], {})]
        return cls.checked({k: v for k, v in given.items() if v is not None or k not in empty})

    def as_dict(self) -> dict[str, Any]:
        """Give the keys that have a value, as plain Python objects."""
        return self.model_dump(exclude_none=True)


def _explain(error: Any, where: str) -> str:
    """Put one of pydantic's errors into a plain sentence."""
    kind, context, value = error["type"], error.get("ctx", {}), error["input"]
    if isinstance(context.get("error"), InputError):
        return str(context["error"])
    keys = ".".join(part for part in error["loc"] if isinstance(part, str) and part not in _TAGS)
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

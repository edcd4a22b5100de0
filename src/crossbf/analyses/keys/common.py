"""Single keys that several kinds have. Each is a type, with its default, help and flag."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import BeforeValidator

from crossbf.settings import Flag, Listed, Name, Scale, key

ErrorsKey = Annotated[
    Literal["auto", "classical", "robust"],
    key(
        "auto",
        "auto reports the classical test, unless the robust one differs",
        Flag("auto|classical|robust"),
    ),
]
VariancesKey = Annotated[
    Literal["equal", "unequal"],
    key("equal", "whether independent groups share their variance", Flag("equal|unequal")),
]
ScaleKey = Annotated[
    Scale, key("medium", "the prior's width: medium, wide, ultrawide or a number", Flag("R"))
]
SubjectKey = Annotated[
    Name | None, key(None, "whose row it is; a subject's rows are averaged", Flag("S"))
]
ContinuousKey = Annotated[
    Listed[Name],
    key([], "columns that get a slope, though they look like categories", Flag("X", "+")),
]


def only_item(given: object) -> object:
    return given[0] if isinstance(given, list) and len(given) == 1 else given


# `crossbf init` has one flag for the keys of one name, and other kinds take a list under it.
OneName = Annotated[Name, BeforeValidator(only_item)]


def variance_conflicts(errors: ErrorsKey, variances: VariancesKey) -> Iterator[str]:
    """Say so if both keys allow for unequal spreads."""
    if variances == "unequal" and errors == "robust":
        yield "errors: robust already allows for unequal spreads. Leave out variances."

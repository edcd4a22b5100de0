"""What a message advises: another way to state the model, and commands that are ready to paste."""

import re
import shlex
from collections.abc import Collection, Iterable

from crossbf.data.reading.options import flag_of
from crossbf.data.source import File, Responses, Roles
from crossbf.model.effects import Effects

# A call from Python has no file, so a command that it is advised has this word in its place.
ANY_FILE = "FILE"
_PLAIN_IN_A_FORMULA = re.compile(r"[^\W\d]\w*")


def is_in_a_file(file: File) -> bool:
    """Whether the table was read from a file, so that the reader's options can be advised."""
    return file.data != ANY_FILE


def as_factor(name: str, roles: Roles) -> str:
    """Advise the analysis in which one of the `roles`' covariates is a factor."""
    if not roles.factors:
        formula = by_formula(roles, tuple((name,) for name in roles.covariates), factors=[name])
        return f"Make it a factor: {formula}"
    flags = ["--response", *roles.measures, "--between", *roles.between, name]
    if roles.subject and not roles.across_columns:
        flags += ["--subject", roles.subject]
        flags += ["--within", *roles.within] if roles.within else []
    if others := [other for other in roles.covariates if other != name]:
        flags += ["--covariates", *others]
    return (
        f"Make it a factor of an ANOVA: crossbf anova with {shlex.join(flags)} (the same in a "
        "config or Python)."
    )


def by_formula(roles: Roles, effects: Effects, factors: Collection[str] = ()) -> str:
    """Advise the formula with these effects, for the `roles`' response and any subject."""
    from crossbf.model.formula import INTERCEPT, Formula, Group  # only a stop needs these

    groups = (Group((roles.subject,), (INTERCEPT,)),) if roles.subject else ()
    formula = Formula(roles.response, effects, groups, frozenset(factors))
    return f"crossbf glm FILE {shlex.quote(formula.text)} (the same in a config or Python)."


def in_formula(name: str) -> str:
    """Write a column's name as a formula takes it."""
    return name if _PLAIN_IN_A_FORMULA.fullmatch(name) else f"`{name}`"


def command(test: str, file: File, words: Iterable[str]) -> str:
    """Write the command of another test, which reads the same `file` in the same way."""
    names = file.data if isinstance(file.data, list) else [file.data or ANY_FILE]
    return shlex.join(["crossbf", test, *names, *words, *_reading_flags(file)])


def _reading_flags(file: File) -> list[str]:
    flags = []
    for name, field in File.model_fields.items():
        value = getattr(file, name)
        if name in ("data", "transform") or value == field.default:
            continue
        for scope, setting in value.items() if isinstance(value, dict) else [("", value)]:
            prefix = f"{scope}=" if scope not in ("", "*") else ""
            words = [
                f"{prefix}{word}" for word in (setting if isinstance(setting, list) else [setting])
            ]
            flags += [flag_of(name), *words]
    return flags


def layout_flags(source: File) -> list[str]:
    """Write the flags by which a formula reads a wide file, or transforms its response."""
    flags = ["--transform", source.transform] if source.transform else []
    if not (isinstance(source, Responses) and source.wide):
        return flags
    columns = source.columns or []
    if isinstance(columns, dict):
        columns = [f"{name}={','.join(cell)}" for name, cell in columns.items()]
    return [*flags, "--wide", *(["--columns", *columns] if columns else [])]

"""`crossbf init`: a config that describes a file's columns, with the roles that are certain."""

import re
import shlex
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from crossbf import analyses as kinds
from crossbf.analyses.keys.table import TableSettings
from crossbf.cli.arguments import analysis_commands
from crossbf.cli.column_table import description, first_of
from crossbf.data.reading.options import flag_of, in_yaml
from crossbf.data.reading.stack import naming
from crossbf.data.reading.survey import ColumnKind, ColumnProfile, Survey
from crossbf.data.source import File
from crossbf.errors import InputError
from crossbf.report.wording import printable

_NAMES_LISTED = 12
_TEMPLATE = """\
# {advice} Then: crossbf run {config}
seeds: 50  # each is a fresh fit in Stan, to audit the exact value
analyses:
  {name}:  # results go to results/{name}
{keys}
    # scale: wide  # of the prior: medium (the default), wide, ultrawide or a number
    # routes: [exact]  # leave out the audits, for a report in seconds

{columns}
"""


def write_config(output: str | None = None, test: str | None = None, **flags: Any) -> int:
    """Write a config for a data file, print it, and give the exit status.

    `flags` are those of an analysis, and become its keys. `test` names the kind of analysis, if the
    flags do not show it, and `output` the file to write.
    """
    test = _test_for(flags, test)
    fields = analysis_commands()[test].flat_keys()
    file = File.checked(File.keys_among(flags), "the command")
    name = _name_for(file)
    target = Path(output or f"{name}.yaml")
    if target.exists():
        raise InputError(f"{target} exists already. Name another file with --output.")
    named = [column for key in ("between", "predictors") for column in flags.get(key, [])]
    named += flags.get("response", []) if not flags.get("wide") else []
    with naming(file.name):
        survey = Survey(file, named, flags.get("subject"))
        roles = _certain_roles(survey, flags, fields)
    if len(flags.get("response", [])) == 1:
        flags["response"] = flags["response"][0]
    keys = {"test": test} | flags | roles
    blanks = _blanks(survey, keys, fields)

    lines = [f"{key}: {in_yaml(value)}  # {_help(key, fields)}" for key, value in keys.items()]
    lines += [f"# {key}:  # {hint}" for key, hint in blanks.items()]
    text = _TEMPLATE.format(
        advice="Fill in the roles that you need, and take off their #."
        if blanks
        else "Check the roles below.",
        config=_one_line(shlex.quote(str(target))),
        name=name,
        keys="\n".join(f"    {_one_line(line)}" for line in lines),
        columns="\n".join(f"# {_one_line(line)}".rstrip() for line in description(survey)),
    )
    try:
        target.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from None
    print(f"Wrote {target}:\n\n{text}")
    if blanks:
        print("The file does not show which design is yours. Fill in its roles before you run it.")
    elif problem := _problem(keys):
        print(f"It needs an edit before it will run. {printable(problem)}")
    return 0


def _one_line(text: str) -> str:
    """Put text on one line, since YAML also ends a comment at Unicode's line separators."""
    return " ".join(printable(text).splitlines())


def _test_for(flags: dict[str, Any], named: str | None) -> str:
    """Choose the kind of analysis that the flags are for, unless it is `named`.

    That is the first kind that takes them all, unless they are just what another one requires.
    """
    tests = {
        test: kind.flat_keys()
        for test, kind in analysis_commands().items()
        if named in (test, None)
    }
    fitting = [test for test, fields in tests.items() if flags.keys() <= fields.keys()]
    if not fitting:
        nearest = min(tests, key=lambda test: len(flags.keys() - tests[test].keys()))
        unknown = ", ".join(flag_of(key) for key in flags if key not in tests[nearest])
        raise InputError(f"crossbf {nearest} does not take {unknown}.")
    for test in fitting:
        required = _required(tests[test])
        if required and flags.keys() >= set(required):
            return test
    return fitting[0]


def _required(fields: dict[str, FieldInfo]) -> list[str]:
    """List the keys that a kind of analysis cannot do without, apart from its data."""
    return [key for key, field in fields.items() if field.is_required() and key != "data"]


def _name_for(file: File) -> str:
    """Name the analysis after its file or, for several, after their folder."""
    path = file.paths()[0].absolute()
    stem = path.parent.name if file.is_several else path.stem
    return re.sub(r"[^\w-]+", "_", stem).strip("_-")[:80] or "analysis"


def _help(key: str, fields: dict[str, FieldInfo]) -> str:
    if key == "test":
        return f"one of {', '.join(analysis_commands())}"
    return fields[key].description or ""


def _certain_roles(
    survey: Survey, flags: dict[str, Any], fields: dict[str, FieldInfo]
) -> dict[str, Any]:
    """Find the roles that the user left out, and that the file leaves no choice about."""
    roles: dict[str, Any] = {}
    needs_subject = "subject" in fields and (survey.has_trials or flags.get("wide"))
    if needs_subject and survey.certain_subject and not flags.keys() & {"subject", "independent"}:
        roles["subject"] = survey.certain_subject
    if flags.get("wide") or "response" not in fields:
        return roles
    if "response" not in flags and survey.certain_response:
        roles["response"] = survey.certain_response
    responses = flags.get("response") or list(filter(None, [survey.certain_response]))
    subject_is_open = survey.has_trials and "subject" not in flags | roles
    if not responses or subject_is_open or flags.keys() & {"between", "within", "group", "mu"}:
        return roles
    items = [flags["item"]] if "item" in flags else []
    factors = survey.certain_factors(
        [*responses, *flags.get("covariates", []), *items, *survey.tested]
    )
    if "group" in fields and len(factors) == 1:
        roles["group"] = factors[0].name
    for factor in factors if "between" in fields else []:
        role = "within" if survey.is_within(factor) else "between"
        roles[role] = [*roles.get(role, []), factor.name]
    return roles


def _blanks(survey: Survey, keys: dict[str, Any], fields: dict[str, FieldInfo]) -> dict[str, str]:
    """Find the roles that are left to fill in, each with the columns that could take it."""
    numbers = survey.likely_responses
    levels = survey.of_kind(ColumnKind.LEVELS) + survey.of_kind(ColumnKind.FEW_NUMBERS)
    if required := _required(fields):
        return {key: _hint(key, numbers, fields) for key in required if key not in keys}
    if keys.get("wide"):
        return {}
    varying = [level.name for level in levels if survey.is_within(level)]
    candidates: dict[str, list[ColumnProfile]] = {} if "response" in keys else {"response": numbers}
    if not keys.keys() & {"between", "within", "group", "mu"}:
        candidates["group"] = levels
        candidates["between"] = [level for level in levels if level.name not in varying]
        candidates["within"] = [level for level in levels if level.name in varying]
    if candidates or "within" in keys or survey.has_trials:
        candidates["subject"] = survey.subjects
    blanks = {
        key: _hint(key, columns, fields)
        for key, columns in candidates.items()
        if key in fields and key not in keys
    }
    if "response" in blanks and len(numbers) > 1 and not survey.has_trials:
        blanks["wide"] = f"true, if {fields['wide'].description}"
        blanks["columns"] = _hint("columns", numbers, fields)
    if blanks and "where" not in keys:
        blanks["where"] = _help("where", fields)
    return blanks


def _hint(key: str, columns: list[ColumnProfile], fields: dict[str, FieldInfo]) -> str:
    """Describe a key, and list the columns that could be its value."""
    names = first_of([in_yaml(column.name) for column in columns], _NAMES_LISTED)
    return f"{_help(key, fields)}; from [{names}]" if columns else _help(key, fields)


def _problem(keys: dict[str, Any]) -> str | None:
    """Try the analysis with these keys, and give the message that stops it, if any."""
    try:
        settings = kinds.analysis_settings(keys, "the config")
        assert isinstance(settings, TableSettings)
        settings.open(settings.load())
    except InputError as error:
        return str(error)
    return None

"""A kind's own command: the exact route, straight from a file or a published statistic."""

from crossbf.analyses import kind_named
from crossbf.analyses.keys.analysis import Kind
from crossbf.analyses.keys.table import TableSettings
from crossbf.data.reading.options import flag_of
from crossbf.errors import InputError
from crossbf.results.result import Result
from crossbf.study.store.files import strict_json

_WHERE = "the command"


def analyse(test: str, json: bool = False, paragraph: bool = False, **flags: object) -> int:
    """Run the kind that `test` names with the command's flags, and print its report."""
    kind = kind_named(test)
    if result := _from_statistic(kind, flags):
        report = result.report
    else:
        settings = kind.settings.checked(flags, _WHERE)
        assert isinstance(settings, TableSettings)
        data = settings.load()
        report = settings.report(settings.open(data), data)
    if json:
        print(strict_json(report.as_json()))
        return 0
    from crossbf.report.terminal import Terminal

    terminal = Terminal()
    terminal.report(report)
    if paragraph and report.passage:
        terminal.passage(report.passage())
    return 0


def _from_statistic(kind: Kind, flags: dict[str, object]) -> Result | None:
    """Return the result of a published statistic, or None if the flags name a file."""
    of_statistic = flags.keys() - kind.settings.flat_keys().keys()
    if not kind.published or ("data" in flags and not of_statistic):
        return None
    complete = [form for form in kind.published if flags.keys() >= set(form.required_keys())]
    if "data" in flags or not complete:
        forms = "; or with all of ".join(_as_flags(form.required_keys()) for form in kind.published)
        raise InputError(f"Give either a FILE, or a published result with all of {forms}.")
    if unused := [key for key in flags if key not in complete[0].flat_keys()]:
        fits = "another form of result" if unused[0] in of_statistic else "a FILE"
        raise InputError(f"{_as_flags(unused)} applies only to {fits}.")
    return complete[0].checked(flags, _WHERE).result()


def _as_flags(keys: list[str]) -> str:
    return ", ".join(map(flag_of, keys))

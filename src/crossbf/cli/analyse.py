"""A kind's own command: the exact route, straight from a file or a published statistic."""

from typing import Any

from crossbf.errors import InputError
from crossbf.kinds import kind_named
from crossbf.kinds.base import Kind, Result, TableSettings
from crossbf.present import wording
from crossbf.study.store.files import strict_json

_WHERE = "the command"


def analyse(test: str, json: bool = False, **flags: Any) -> int:
    kind = kind_named(test)
    if (result := _from_statistic(kind, flags)) is None:
        settings = kind.settings.checked(flags, _WHERE)
        assert isinstance(settings, TableSettings)
        result = settings.open(settings.load()).result
    if json:
        print(strict_json(result.as_json()))
    else:
        _print(result)
    return 0


def _from_statistic(kind: Kind, flags: dict[str, Any]) -> Result | None:
    def spelt(keys: Any) -> str:
        return ", ".join(f"--{key.replace('_', '-')}" for key in keys)

    if kind.published is None:
        return None
    fields = kind.published.model_fields
    needed = [name for name, field in fields.items() if field.is_required()]
    given = flags.keys() - kind.settings.model_fields.keys()
    if given if "data" in flags else not given.issuperset(needed):
        raise InputError(f"Give either a FILE, or a published result with all of {spelt(needed)}.")
    if given and (unused := [key for key in flags if key not in fields]):
        raise InputError(f"{spelt(unused)} applies only to a FILE.")
    return kind.published.checked(flags, _WHERE).result() if given else None


def _print(result: Result) -> None:
    from crossbf.present.terminal import Terminal

    terminal = Terminal()
    factors = None if result.basis else wording.both_factors(result.log_bf10)
    terminal.headline(factors, result.findings, result.basis)
    terminal.line()
    terminal.facts(result.facts | result.read, result.remarks)
    for table in result.shown_tables:
        terminal.table(table)

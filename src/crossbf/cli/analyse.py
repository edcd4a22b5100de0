"""A kind's own command: the exact route, straight from a file or a published statistic."""

from typing import Any

from crossbf.data.descriptives import Groups
from crossbf.errors import InputError
from crossbf.kinds import kind_named
from crossbf.kinds.base import Kind, Result, TableSettings
from crossbf.present import tables, wording
from crossbf.study.store.files import strict_json

_WHERE = "the command"


def analyse(test: str, json: bool = False, **flags: Any) -> int:
    kind = kind_named(test)
    if result := _from_statistic(kind, flags):
        groups = None
    else:
        settings = kind.settings.checked(flags, _WHERE)
        assert isinstance(settings, TableSettings)
        analysis = settings.open(settings.load())
        result, groups = analysis.result, analysis.groups
    (_print_json if json else _print)(result, groups)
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


def _print_json(result: Result, groups: Groups | None) -> None:
    content = result.as_json()
    if groups is not None:
        # Rows of the file, also when the test counts pairs.
        content |= {"n_used": groups.n_used, "n_dropped": groups.n_dropped}
        content["groups"] = groups.table.dropna(subset="group").to_dict("records")
    print(strict_json(content))


def _print(result: Result, groups: Groups | None) -> None:
    from crossbf.present.terminal import Terminal

    terminal, factors = Terminal(), wording.both_factors(result.log_bf10)
    terminal.headline(None if result.basis else factors, result.findings, result.basis)
    terminal.line()
    terminal.facts(result.facts | ({"Rows": groups.account} if groups else {}), result.remarks)
    for table in [*([tables.group_table(groups)] if groups else []), *result.text_tables]:
        terminal.table(table)

"""`crossbf ttest` and `crossbf anova`: the exact route, straight from a file or a statistic."""

from typing import Any

from crossbf.data.descriptives import Groups, describe
from crossbf.data.roles import Settings
from crossbf.errors import InputError
from crossbf.kinds import load_data, make_case
from crossbf.kinds.anova.result import AnovaResult, anova_from_f
from crossbf.kinds.ttest.result import TTestResult, ttest_from_t
from crossbf.models.priors import EFFECT_SCALES
from crossbf.study.config import resolve_analysis
from crossbf.study.schema import checked, config_schema
from crossbf.study.store.files import strict_json

_WHERE = "the command"
_TTEST_PRIOR = ("alternative", "scale", "null_interval")


def ttest(json: bool = False, **flags: Any) -> int:
    statistic = _take_statistic(flags, ("t", "n1"), ("n2",), _TTEST_PRIOR)
    if not statistic:
        return _from_file({"test": "ttest", **flags}, json)
    settings = _with_defaults("ttest", flags)
    prior = {key: settings[key] for key in _TTEST_PRIOR if key in settings}
    return _show(ttest_from_t(**statistic, **prior), None, json)


def anova(json: bool = False, **flags: Any) -> int:
    statistic = _take_statistic(flags, ("f", "n_per_group", "groups"), (), ("scale", "effects"))
    if not statistic:
        return _from_file({"test": "anova", **flags}, json)
    settings = _with_defaults("anova", flags)
    scale = settings.get("scale", EFFECT_SCALES[settings["effects"]])
    return _show(anova_from_f(**statistic, scale=scale), None, json)


def _with_defaults(test: str, flags: dict[str, Any]) -> Settings:
    return checked(flags, config_schema()["$defs"][test], _WHERE)


def _take_statistic(
    flags: dict[str, Any],
    needed: tuple[str, ...],
    optional: tuple[str, ...],
    prior: tuple[str, ...],
) -> dict[str, Any]:
    """Remove a published statistic from `flags`. It is empty when a file is given instead."""

    def spelt(keys: Any) -> str:
        return ", ".join(f"--{key.replace('_', '-')}" for key in keys)

    statistic = {key: flags.pop(key) for key in needed + optional if key in flags}
    complete = all(key in statistic for key in needed)
    if statistic if "data" in flags else not complete:
        raise InputError(f"Give either a FILE, or a published result with all of {spelt(needed)}.")
    if statistic and (unused := [key for key in flags if key not in prior]):
        raise InputError(f"{spelt(unused)} applies only to a FILE.")
    return statistic


def _from_file(flags: dict[str, Any], json: bool) -> int:
    settings = resolve_analysis(flags, _WHERE)
    case = make_case(settings, load_data(settings))
    return _show(case.result, describe(case), json)


def _show(result: AnovaResult | TTestResult, groups: Groups | None, json: bool) -> int:
    if json:
        print(strict_json(_as_object(result, groups)))
    else:
        from crossbf.present.terminal import print_result

        print_result(result, groups)
    return 0


def _as_object(result: AnovaResult | TTestResult, groups: Groups | None) -> dict[str, Any]:
    names = (
        "model",
        "against",
        "log_bf10",
        "bf10",
        "bf01",
        "error",
        "prior",
        "n_used",
        "n_dropped",
        "remarks",
    )
    content = {name: getattr(result, name) for name in names}
    if groups is not None:
        # Rows of the file, also when the test counts pairs.
        content["n_used"] = groups.n_used
        content["groups"] = groups.table.dropna(subset="group").to_dict("records")
    if isinstance(result, AnovaResult):
        return content | {
            "models": result.models.to_dict("records"),
            "effects": result.effects.to_dict("records"),
        }
    size = result.effect_size
    interval = {"median": size.median, "lower": size.lower, "upper": size.upper}
    if result.mass_inside is not None:
        interval["mass_inside"] = result.mass_inside
    return content | {"t": result.t, "df": result.df, "effect_size": interval}

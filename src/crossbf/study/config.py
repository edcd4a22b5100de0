"""A config: checked, with its defaults filled in."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from crossbf.bundle import ROOT
from crossbf.data.roles import Roles, Settings
from crossbf.errors import InputError
from crossbf.study.schema import checked, config_schema

_NAME = re.compile(r"[^\W_][\w-]{0,79}")


def read_config(path: Path) -> dict[str, Any]:
    """Read a config file, refusing what YAML would silently turn into something else."""
    try:
        content = path.read_bytes()
        _check_nodes(yaml.compose(content, yaml.SafeLoader), path, set())
        config = yaml.safe_load(content)
    except OSError as error:
        raise InputError(f"Cannot read the config {path}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(config, dict):
        raise InputError(f"{path} must hold keys, such as analyses.")
    return config


def _check_nodes(node: yaml.Node | None, path: Path, seen: set[int]) -> None:
    if node is None or id(node) in seen:
        return
    seen.add(id(node))
    if isinstance(node, yaml.ScalarNode):
        # 010 would be read as 8, and 1:30 as 90.
        if node.tag.endswith(":int") and re.match(r"0\d|.*[:]", node.value):
            raise InputError(
                f"{path}, line {node.start_mark.line + 1}: put {node.value} in quotes."
            )
        return
    children = node.value
    if isinstance(node, yaml.MappingNode):
        keys = set()
        for key, _ in node.value:
            if str(key.value) in keys:
                line = key.start_mark.line + 1
                raise InputError(f"{path}, line {line}: the key {key.value!r} is given twice.")
            keys.add(str(key.value))
        children = [child for pair in node.value for child in pair]
    for child in children:
        _check_nodes(child, path, seen)


def demo_analyses() -> dict[str, Any]:
    """The demo's config, which finds its data from any working directory."""
    demo = read_config(ROOT / "config/config.yaml")
    for settings in demo["analyses"].values():
        if "data" in settings and not ROOT.samefile(os.curdir):
            settings["data"] = str(ROOT / settings["data"])
    return demo


def resolve_config(config: dict[str, Any], files: Iterable[str | Path] = ()) -> dict[str, Any]:
    """Check a whole config. Without analyses, it is a set of changes to the demo."""
    for file in files:
        read_config(Path(file))
    given = config if "analyses" in config else demo_analyses() | config
    resolved = checked(given, config_schema(), "the config")
    resolved["output"] = os.path.normpath(os.path.expanduser(resolved["output"]))
    if re.search("[{}]", resolved["output"]):
        raise InputError("output cannot name a folder with { or } in its path.")
    for name in resolved["analyses"]:
        if not _NAME.fullmatch(name):
            raise InputError(
                f"The analysis name {name!r} cannot name a folder in results. Use up to 80 "
                "letters, digits, - and _, and start with a letter or a digit."
            )
        if sum(name.casefold() == other.casefold() for other in resolved["analyses"]) > 1:
            raise InputError(f"Two analyses are named {name!r}, in upper or lower case.")
    resolved["analyses"] = {
        name: resolve_analysis(settings, f"analysis {name!r}")
        for name, settings in resolved["analyses"].items()
    }
    return resolved


def resolve_analysis(given: dict[str, Any], where: str) -> Settings:
    settings = checked(given, config_schema()["$defs"][given["test"]], where)
    problems = () if settings["test"] == "stan" else _conflicts(settings)
    for route in settings.get("routes", ()):
        if route not in applicable_routes(settings):
            usable = ", ".join(applicable_routes(settings))
            problems = (*problems, f"the route {route} does not apply. Those that do: {usable}.")
    for problem in problems:
        raise InputError(f"In {where}, {problem}")
    return settings


def applicable_routes(settings: Settings) -> list[str]:
    if settings["test"] == "stan":
        return ["bridge"]
    if settings["test"] == "anova":
        return ["exact", "bridge", "bayesfactor"]
    if "null_interval" in settings:
        return ["exact", "bridge", "bayesfactor"]
    return ["exact", "savage_dickey", "bridge", *(["bayesfactor"] * (settings["prior"] == "jzs"))]


def _conflicts(settings: Settings) -> Iterable[str]:
    """Keys that are valid alone, but not together."""
    roles = Roles.of(settings)
    if ("data" in settings) == ("simulate" in settings):
        yield "give either data or simulate."
    elif "simulate" in settings:
        if sum(key in settings["simulate"] for key in ("means", "effect", "power")) != 1:
            yield "simulate needs exactly one of means, effect and power."
        repeated = any(settings.get(key) for key in ("subject", "within", "paired", "wide"))
        if repeated or len(roles.between) > 1:
            yield "simulate makes independent groups of one factor, in the long layout."
    elif not settings["wide"] and "response" not in settings:
        yield "response must name the column of measurements (or set wide)."

    columns = settings.get("columns")
    if columns is not None and not settings["wide"]:
        yield "columns needs wide."
    if settings["wide"]:
        widths = set(map(len, columns.values())) if isinstance(columns, dict) else {1}
        if widths != {len(roles.across_columns)}:
            factors = ", ".join(roles.across_columns)
            yield f"columns must give each column one level of each of these factors: {factors}."
    if roles.within and roles.subject is None:
        yield "subject must name the column that says whose row it is."
    names = [roles.response, *roles.factors, roles.subject]
    for name in names:
        if names.count(name) > 1:
            yield f"{name!r} is named twice; a column can have only one role."
    yield from (_ttest_conflicts if settings["test"] == "ttest" else _anova_conflicts)(
        settings, roles
    )


def _anova_conflicts(settings: Settings, roles: Roles) -> Iterable[str]:
    if not 1 <= len(roles.factors) <= 5:
        yield f"between and within must name one to five factors; got {len(roles.factors)}."
    if settings["recipe"] == "classic" and (len(roles.factors) > 1 or roles.subject):
        yield "the classic recipe takes one between factor and no subject."


def _ttest_conflicts(settings: Settings, roles: Roles) -> Iterable[str]:
    if not roles.factors and ("order" in settings or settings["paired"]):
        yield "order and paired need group: the column with the two conditions."
    if settings["prior"] == "jzs":
        if "sigma_scale" in settings or "beta_0_range" in settings:
            yield "sigma_scale and beta_0_range need prior: half_normal."
    elif not roles.between or settings["alternative"] != "two-sided" or "null_interval" in settings:
        yield "the half_normal prior takes two independent groups, two-sided, with a point null."

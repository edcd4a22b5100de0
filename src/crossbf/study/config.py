"""A config: read as text, checked, and with its defaults filled in.

`python -m crossbf.study.config` prints its JSON schema.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, create_model, field_validator
from pydantic.json_schema import models_json_schema

from crossbf import analyses as kinds
from crossbf.analyses.keys.analysis import AnalysisSettings
from crossbf.bundle import DEMO, ROOT
from crossbf.settings import BY_SHAPE, Distinct, Many, Name, One, Settings, Whole, key
from crossbf.study.yaml_text import parsed, read_config

_NAME = re.compile(r"[^\W_][\w-]{0,79}")
_MAX_SEEDS = 100_000
_Count = Annotated[Whole, Field(ge=1, le=_MAX_SEEDS)]
_Seed = Annotated[Whole, Field(ge=0, lt=2**32)]
_Seeds = Annotated[Distinct[_Seed], Field(min_length=1, max_length=_MAX_SEEDS)]


class Config(Settings):
    """A whole config: its analyses, and how often each is fitted."""

    seeds: Annotated[One[_Count] | Many[_Seeds], BY_SHAPE] = key(50, "a count, or a list of seeds")
    block_size: Whole | None = key(None, "seeds or replicates a job; else by their cost", ge=1)
    keep_draws: bool = key(False, "keep CmdStan's files for every seed")
    output: Name = key("results", "the folder for results")
    analyses: dict[str, AnalysisSettings] = key(..., "by name", min_length=1)

    @field_validator("analyses", mode="before")
    @classmethod
    def _each_as_its_kind(cls, given: object) -> object:
        if not isinstance(given, Mapping):
            return given
        return {
            str(n): kinds.analysis_settings(keys, f"analysis {n!r}") for n, keys in given.items()
        }

    @property
    def folder(self) -> Path:
        return Path(os.path.normpath(os.path.expanduser(self.output)))

    def as_dict(self) -> dict[str, Any]:
        analyses = {name: settings.as_dict() for name, settings in self.analyses.items()}
        return super().as_dict() | {"analyses": analyses}

    def conflicts(self) -> Iterator[str]:
        if re.search("[{}<>]", self.output):
            yield "output cannot name a folder with { or }, or with < or >, in its path."
        for name in self.analyses:
            if not _NAME.fullmatch(name):
                yield (
                    f"the analysis name {name!r} cannot name a folder. Use up to 80 letters, "
                    "digits, - and _, and start with a letter or a digit."
                )
            if sum(name.casefold() == other.casefold() for other in self.analyses) > 1:
                yield f"two analyses are named {name!r}, in upper or lower case."


def _merged(old: object, new: object) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {name: _merged(old.get(name), value) for name, value in new.items()}


def load_config(files: Iterable[str | Path], overrides: Iterable[str] = ()) -> Config:
    """Read a config. Later files change earlier ones, and `key=value` changes them all."""
    given: dict[str, Any] = {}
    for file in files:
        given = _merged(given, read_config(Path(file)))
    for name, _, value in (override.partition("=") for override in overrides):
        given = _merged(given, {name: value if name == "output" else parsed(value, name)})
    return resolve_config(given)


def resolve_config(given: dict[str, Any]) -> Config:
    """Check a config's keys. One without analyses is a set of changes to the demo."""
    if "analyses" not in given:
        demo = read_config(DEMO)
        for settings in demo["analyses"].values():
            if "data" in settings and not ROOT.samefile(os.curdir):
                settings["data"] = str(ROOT / settings["data"])
        given = demo | given
    return Config.checked(given, "the config")


def schema() -> str:
    """Write the config's JSON schema as YAML, with a key a line, so that a change shows as such."""
    from crossbf.analyses.keys.published import settings_of_form

    every = list(map(kinds.kind_named, kinds.MODULES))
    published = [settings_of_form(form) for kind in every for form in kind.published]
    models = [*(_flattened(kind.settings) for kind in every), *map(_flattened, published)]
    wanted: Any = [(model, "validation") for model in (Config, *models)]
    references, whole = models_json_schema(wanted)
    definitions = whole["$defs"]
    top, _ = definitions.pop("Config"), definitions.pop("AnalysisSettings")
    choices = [references[model, "validation"] for model in models]
    top["properties"]["analyses"]["additionalProperties"] = {"anyOf": choices}
    lines = ["# Written by: python -m crossbf.study.config", *_as_yaml(top), "$defs:"]
    for name, definition in definitions.items():
        lines += [f"  {name}:", *(f"    {line}" for line in _as_yaml(definition))]
    return "\n".join(lines) + "\n"


def _flattened(settings: type[Settings]) -> type[BaseModel]:
    """Make a model of the keys as users give them, without their groups."""
    keys: dict[str, Any] = {n: (key.annotation, key) for n, key in settings.flat_keys().items()}
    config = settings.model_config
    return create_model(settings.__name__, __doc__=settings.__doc__, __config__=config, **keys)


def _as_yaml(definition: dict[str, Any]) -> list[str]:
    keys = definition.pop("properties")
    lines = [f"{name}: {json.dumps(value)}" for name, value in definition.items()]
    return [
        *lines,
        "properties:",
        *(f"  {name}: {json.dumps(value)}" for name, value in keys.items()),
    ]


if __name__ == "__main__":
    print(schema(), end="")

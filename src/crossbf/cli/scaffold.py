"""`crossbf init`: a short config with a file's design, or with the designs to choose from."""

import json
import re
import shlex
from pathlib import Path
from typing import Any

from crossbf import kinds
from crossbf.data.reading.guess import Design, Guess
from crossbf.data.source import File
from crossbf.errors import InputError
from crossbf.present.wording import printable

_ROLES = ("response", "wide", "columns", "between", "within", "subject")
_MAX_CHOICES = 12
_TEMPLATE = """\
# {advice} Then: crossbf run {config}
# The file's columns: {columns}
seeds: 50  # each is a fresh fit in Stan, to audit the exact value
analyses:
  "{name}":  # results go to results/{name}
    test: anova  # or ttest, with group in place of between and within
{design}
    # scale: wide  # of the prior: medium (the default), wide, ultrawide or a number
    # routes: [exact]  # leave out the audits, for a report in seconds
"""


def write_config(output: str | None = None, **flags: Any) -> int:
    name = re.sub(r"[^\w-]+", "_", Path(flags["data"]).stem).strip("_-")[:80] or "analysis"
    target = Path(output or f"{name}.yaml")
    if target.exists():
        raise InputError(f"{target} exists already. Name another file with --output.")
    guess = Guess(
        File.checked({k: v for k, v in flags.items() if k in File.model_fields}, "the command")
    )
    roles = {key: flags.pop(key) for key in _ROLES if key in flags}
    designs, certain, problem = _fitting(guess, flags, roles)

    lines = _lines(flags | (designs[0] if certain else {}), "")
    for number, design in enumerate([] if certain else designs[:_MAX_CHOICES], start=1):
        lines += ["", f"    ## Design {number}", *_lines(design, "# ")]
    advice = "Take the # off the lines of one design below, or write your own."
    text = _TEMPLATE.format(
        advice="Check the design below." if certain else advice,
        config=printable(shlex.quote(str(target))),
        columns=printable(", ".join(list(guess.places)[:40])),
        name=name,
        design="\n".join(lines + [""] * (not certain)),
    )
    try:
        target.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from None
    print(f"Wrote {target}:\n\n{text}")
    if not certain:
        print("The file does not show which design is yours. Choose one before you run it.")
    if problem:
        print(f"It needs an edit before it will run. {problem}")
    return 0


def _lines(keys: dict[str, Any], mark: str) -> list[str]:
    fields = kinds.kind_named(kinds.DEFAULT).settings.model_fields
    texts = {key: printable(json.dumps(value, ensure_ascii=False)) for key, value in keys.items()}
    return [f"    {mark}{key}: {text}  # {fields[key].description}" for key, text in texts.items()]


def _fitting(
    guess: Guess, keys: dict[str, Any], roles: Design
) -> tuple[list[Design], bool, str | None]:
    """The designs that the reader accepts, whether there is but one, and what it stopped at."""
    found = list(guess.designs(roles.get("response"), roles.get("subject")))
    if roles.keys() & {"between", "within", "wide"}:
        # Of a design that the user has begun, only what it lacks is taken from the file.
        lacking = {"wide", "columns", "response"} if "wide" not in roles else set()
        lacking |= {"subject"} if "within" in roles or "wide" in roles else set()
        found = found or [{"response": name} for name in guess.measures] or [{}]
        found = [{k: v for k, v in design.items() if k in lacking} for design in found]
    designs = list({str(design | roles): design | roles for design in found}.values())

    fitting, problems = [], []
    for design in designs[: 2 * _MAX_CHOICES]:
        data = None
        try:
            settings = kinds.analysis_settings(keys | design, "the config")
            settings.open(data := settings.load())
        except InputError as error:
            problems.append(str(error))
            # A file that cannot be read yet says nothing against a design.
            if data is not None:
                continue
        fitting.append(design)
    if fitting:
        certain = len(fitting) == 1 and len(designs) <= 2 * _MAX_CHOICES
        return fitting, certain, problems[0] if certain and len(designs) == 1 and problems else None
    single = [
        {"response": y, "between": [f]} for y in guess.measures for f in guess.factors if f != y
    ]
    return single, False, next(iter(problems), None)

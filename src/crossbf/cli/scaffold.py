"""`crossbf init`: a short, commented config with a first guess at a file's design."""

import json
import re
import shlex
from pathlib import Path
from typing import Any

from crossbf.data.reading.guess import guess_design
from crossbf.errors import InputError
from crossbf.kinds import load_data, make_case
from crossbf.present.wording import printable
from crossbf.study.config import resolve_analysis

_HELP = {
    "data": "relative to the folder in which you run crossbf",
    "response": "the column of measurements",
    "wide": "a column for each level",
    "columns": "the columns that are levels",
    "between": "factors on which subjects differ",
    "within": "factors that vary within a subject",
    "subject": "the column that says whose row it is",
}
_TEMPLATE = """\
# Check the design below: it is a guess from the file. Then: crossbf run {config}
# The file's columns: {columns}
seeds: 50  # each is a fresh fit in Stan, to audit the exact value
analyses:
  "{name}":  # results go to results/{name}
    test: anova  # or ttest, with group in place of between and within
{design}
    # scale: wide  # of the prior: medium (the default), wide, ultrawide or a number
    # routes: [exact]  # leave out the audits, for a report in seconds
"""


def write_config(data: str, output: str | None = None, **flags: Any) -> int:
    name = re.sub(r"[^\w-]+", "_", Path(data).stem).strip("_-")[:80] or "analysis"
    target = Path(output or f"{name}.yaml")
    if target.exists():
        raise InputError(f"{target} exists already. Name another file with --output.")
    columns, design = guess_design(data, flags)
    given = {"data": data, **design}
    lines = [
        f"    {key}: {json.dumps(value, ensure_ascii=False)}"
        + (f"  # {_HELP[key]}" if key in _HELP else "")
        for key, value in given.items()
    ]
    text = _TEMPLATE.format(
        config=printable(shlex.quote(str(target))),
        columns=printable(", ".join(columns[:40])),
        name=name,
        design="\n".join(lines),
    )
    try:
        target.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from None
    print(f"Wrote {target}:\n\n{text}")
    try:
        settings = resolve_analysis({"test": "anova", **given}, "the config")
        make_case(settings, load_data(settings))
    except InputError as error:
        print(f"It needs an edit before it will run. {error}")
    return 0

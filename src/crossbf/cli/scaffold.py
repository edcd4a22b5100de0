"""`crossbf init`: a short, commented config with a first guess at a file's design."""

import json
import re
import shlex
from pathlib import Path
from typing import Any

from crossbf import kinds
from crossbf.data.reading.guess import guess_design
from crossbf.data.source import File
from crossbf.errors import InputError
from crossbf.kinds.base import TableSettings
from crossbf.present.wording import printable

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
    kind = kinds.kind_named(kinds.DEFAULT).settings
    file = File.checked({k: v for k, v in flags.items() if k in File.model_fields}, "the command")
    columns, design = guess_design(file.model_copy(update={"data": data}), flags)
    given = {"data": data, **design}
    lines = [
        f"    {key}: {json.dumps(value, ensure_ascii=False)}"
        + f"  # {kind.model_fields[key].description}"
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
        settings = kind.checked(given, "the config")
        assert isinstance(settings, TableSettings)
        settings.open(settings.load())
    except InputError as error:
        print(f"It needs an edit before it will run. {error}")
    return 0

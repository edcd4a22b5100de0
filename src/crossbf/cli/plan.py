"""`crossbf plan`."""

import re
from pathlib import Path

from crossbf.errors import InputError
from crossbf.planning.functions import make_plan
from crossbf.planning.settings import PlanSettings
from crossbf.report import figures
from crossbf.report.terminal import Terminal
from crossbf.study.store.files import strict_json


def plan(json: bool = False, figure: str | None = None, **flags: object) -> int:
    """Print the plan that the flags describe, and write its figure if one is named."""
    settings = PlanSettings.checked(flags, "the command")
    stem = re.sub(r"\.(png|pdf)$", "", figure or "")
    files = [Path(f"{stem}.png"), Path(f"{stem}.pdf")] if figure else []
    for file in files:
        if file.exists():
            raise InputError(f"{file} exists. Delete it, or name another figure.")
    study = make_plan(settings)
    if files:
        try:
            figures.save(study.plot(), files[0])
        except OSError as error:
            raise InputError(f"Cannot write {files[0]}: {error.strerror}.") from None
    if json:
        print(strict_json(study.as_json()))
        return 0
    terminal = Terminal()
    for line in study.summary().splitlines():
        terminal.line(line)
    terminal.table(study.table)
    return 0

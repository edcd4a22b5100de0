"""Make sure that Snakemake's Slurm plugin will see its jobs end.

The plugin waits up to 180 s between polls, and for ever for a job that a poll no longer lists.
`squeue` forgets a job after MinJobAge, unless that is 0. `sacct` lists none without accounting.
"""

import math
import re
import shutil
import subprocess
import sys
from typing import Any

from crossbf.errors import ToolError

_LONGEST_WAIT = 200


def settle_polling(settings: Any, configuration: str | None = None) -> None:
    """Change the plugin's `settings` only where they cannot work on this cluster.

    `configuration` is what `scontrol show config` prints. Without it, nothing is changed.
    """
    if configuration is None and shutil.which("scontrol"):
        command = ["scontrol", "show", "config"]
        configuration = subprocess.run(command, capture_output=True, text=True).stdout
    match = re.search(r"^MinJobAge\s*=\s*(\d+)", configuration or "", re.MULTILINE)
    if match is None:
        return
    age, has_accounts = int(match[1]), "accounting_storage/slurmdbd" in match.string
    if not has_accounts and 0 < age < _LONGEST_WAIT:
        raise ToolError(
            f"This Slurm forgets a finished job after {age} s and keeps no accounts, so the run "
            f"could wait for ever. Ask for a MinJobAge of {_LONGEST_WAIT} or more, or submit the "
            "command itself as one job, without the profile."
        )
    if not has_accounts:
        settings.status_command = "squeue"
    if age == 0:
        # The plugin takes 0 for "at once", and would then ask sacct whatever it was told.
        plugin: Any = sys.modules[type(settings).__module__]
        plugin.get_min_job_age = lambda: math.inf

"""How Snakemake's Slurm plugin should ask whether a job has ended.

The plugin waits up to 180 s between polls, and for ever for a job that a poll no longer lists.
`squeue` forgets a job after MinJobAge. `sacct` does not, but lists none without accounting.
"""

import re
import subprocess

from crossbf.errors import ToolError

_LONGEST_WAIT = 200


def status_command(configuration: str | None = None) -> str:
    """`configuration` is what `scontrol show config` prints."""
    if configuration is None:
        command = ["scontrol", "show", "config"]
        configuration = subprocess.run(command, capture_output=True, text=True).stdout
    age = re.search(r"^MinJobAge\s*=\s*(\d+)", configuration, re.MULTILINE)
    if age is None or not 0 < int(age[1]) < _LONGEST_WAIT:
        return "squeue"
    if "accounting_storage/slurmdbd" in configuration:
        return "sacct"
    raise ToolError(
        f"This Slurm forgets a finished job after {age[1]} s and keeps no accounts, so the run "
        f"could wait for ever. Ask for a MinJobAge of {_LONGEST_WAIT} or more, or submit the "
        "command itself as one job, without the profile."
    )

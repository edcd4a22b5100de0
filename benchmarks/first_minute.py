"""What a newcomer waits for: the demo in a fresh clone."""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import ROOT, show, watch


def fresh_clone() -> list[dict]:
    """The package manager's own downloads are reused, and no compiled program is."""
    with TemporaryDirectory() as name:
        clone = Path(name, "crossbf")
        subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
        os.environ["CROSSBF_CACHE"] = str(Path(name, "cache"))
        steps = {"installing": ["./run", "exec", "true"], "compiling, and the demo": ["./run"]}
        usages = {step: watch(command, clone) for step, command in steps.items()}
    return [{"": step, "CPU s": usage.cpu, "wall s": usage.wall} for step, usage in usages.items()]


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    show("The first minute", fresh_clone())

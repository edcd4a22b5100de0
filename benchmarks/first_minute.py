"""What a newcomer waits for: three small reports, and the demo in a fresh clone."""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from measure import CROSSBF, ROOT, show, watch


def three_reports() -> dict:
    exact = {"test": "ttest", "routes": ["exact"]}
    analyses = {
        f"t{i}": exact | {"simulate": {"effect": 0.5, "n": 24, "seed": i}} for i in range(3)
    }
    with TemporaryDirectory() as name:
        Path(name, "config.yaml").write_text(yaml.safe_dump({"analyses": analyses}))
        usage = watch([*CROSSBF, "run", "config.yaml"], Path(name))
    return {"": "three exact-only t-tests", "CPU s": usage.cpu, "wall s": usage.wall}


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
    three_reports()  # fills Python's own caches
    runs = sorted((three_reports() for _ in range(7)), key=lambda run: run["CPU s"])
    show("The first minute", [runs[len(runs) // 2], *fresh_clone()])

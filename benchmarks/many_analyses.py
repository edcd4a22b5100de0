"""One config with many small exact analyses: its cost, and the size of its first page."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from measure import CROSSBF, beside_commit, show, watch


def run(count: int) -> dict:
    analyses = {
        f"a{i}": {
            "test": "ttest",
            "routes": ["exact"],
            "simulate": {"n": 20, "effect": 0.5, "seed": i},
        }
        for i in range(count)
    }
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "config.yaml").write_text(yaml.safe_dump({"analyses": analyses}))
        usage = watch([*CROSSBF, "run", "config.yaml"], folder)
        page = (folder / "results/report.html").stat().st_size / 1e6
    row = {"analyses": count, "CPU s": usage.cpu, "wall s": usage.wall, "MB": usage.megabytes}
    return row | {"largest job, MB": usage.job_megabytes, "first page, MB": page}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--analyses", type=int, default=200)
    parser.add_argument("--beside", metavar="COMMIT", help="run an earlier commit too")
    given = parser.parse_args()
    show("Many analyses", beside_commit(given.beside, lambda: run(given.analyses)))

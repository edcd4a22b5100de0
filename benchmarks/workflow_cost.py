"""What the workflow itself costs, beside earlier commits: a sweep's seeds, and small reports."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import yaml
from measure import CROSSBF, checkouts, show, using, watch
from sweep import run_workflow


def sweep(seeds: int) -> dict[str, float]:
    usage, estimates, _ = run_workflow(seeds)
    return {"CPU s": usage.cpu, "wall s": usage.wall, "SD of log BF": estimates["log_bf10"].std()}


def reports(count: int) -> dict[str, float]:
    exact = {"test": "ttest", "routes": ["exact"]}
    analyses = {
        f"t{i}": exact | {"simulate": {"effect": 0.5, "n": 24, "seed": i}} for i in range(count)
    }
    with TemporaryDirectory() as name:
        Path(name, "config.yaml").write_text(yaml.safe_dump({"analyses": analyses}))
        usage = watch([*CROSSBF, "run", "config.yaml"], Path(name))
    return {"CPU s": usage.cpu, "wall s": usage.wall}


def compare(work: Callable[[], dict], sources: dict[str, Path], repeats: int) -> list[dict]:
    """Each checkout's medians. They take turns, since a machine's speed drifts."""
    rounds = [{name: using(path, work) for name, path in sources.items()} for _ in range(repeats)]
    rows = [
        {"": name} | {column: median(one[name][column] for one in rounds) for column in first}
        for name, first in rounds[0].items()
    ]
    return [row | {"times this checkout's CPU": row["CPU s"] / rows[-1]["CPU s"]} for row in rows]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commits", nargs="*")
    parser.add_argument("--seeds", type=int, nargs="*", default=[50, 500])
    parser.add_argument("--reports", type=int, nargs="*", default=[3, 20])
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    cases = {f"A sweep of {n} seeds": partial(sweep, n) for n in given.seeds}
    cases |= {f"{n} exact-only reports": partial(reports, n) for n in given.reports}
    with checkouts(given.commits) as sources:
        # A first run compiles the program, and fills Python's own caches.
        compare(partial(sweep if given.seeds else reports, 1), sources, 1)
        for title, work in cases.items():
            show(title, compare(work, sources, given.repeats))

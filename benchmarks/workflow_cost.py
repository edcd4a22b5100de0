"""What the workflow itself costs, beside an earlier commit: a sweep's seeds, and three reports."""

import argparse
import statistics

from first_minute import three_reports
from measure import beside_commit, show
from sweep import run_workflow


def costs() -> dict:
    run_workflow(1)  # compiles the program, and fills Python's own caches
    found = {f"a seed of {n}": run_workflow(n)[0].cpu / n for n in (50, 500)}
    reports = statistics.median(three_reports()["CPU s"] for _ in range(3))
    return found | {"three exact-only reports": reports}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    show("CPU seconds", beside_commit(parser.parse_args().commit, costs))

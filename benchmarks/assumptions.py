"""How the default settings fare on simulated studies whose truth is known, and what they cost."""

import argparse
import math
import time
import zlib
from functools import partial
from itertools import product

import numpy as np
import skewed
import studies

STRONG, MODERATE = math.log(10), math.log(3)
SETS = {"first": studies.FIRST, "second": studies.SECOND}
SETS |= {"skewed": skewed.SKEWED, "clean": skewed.CLEAN}


def one_study(row, study):
    """What is counted of one study, under the default and under the classical model."""
    result = study()
    classical = result.classical or result
    counted = {"kept": result.classical is None, "error": result.tests["error"].max()}
    if row.goal == "interval":
        lower, upper = row.interval(result)
        return counted | {"covered": lower < row.truth < upper}
    log_bf = row.log_bf_in(result)
    sound = row.sound(study) > STRONG if callable(row.sound) else row.sound or 0
    found = {"found": log_bf > STRONG, "classical": row.log_bf_in(classical) > STRONG}
    return counted | found | {"denied": log_bf < -MODERATE, "sound": sound}


def verdict(row, share):
    """Whether a row meets its target, and the figures that decide it."""
    goal = row.goal
    if goal == "interval":
        return 0.92 <= share["covered"] <= 0.98, f"covered {share['covered']:.1%}"
    text = f"BF10 > 10 in {share['found']:.1%} (classical {share['classical']:.1%})"
    if goal == "no effect":
        return share["found"] <= (row.allowed or (0.02,))[0], text
    if goal == "skew":
        return share["found"] <= share["classical"], text
    if goal.startswith("clean"):
        least = 0.85 if goal == "clean" else 0.93
        return share["kept"] >= least and abs(share["found"] - share["classical"]) <= 0.05, text
    if row.allowed:
        found, denied = row.allowed
        text += f"; BF01 > 3 in {share['denied']:.1%}"
        return share["found"] >= found - 0.05 and share["denied"] <= denied + 0.05, text
    text += f", sound {share['sound']:.1%}; BF01 > 3 in {share['denied']:.1%}"
    return share["found"] >= 0.8 * share["sound"] and share["denied"] <= 0.1, text


def rates(name, count, only):
    for row in (row for row in SETS[name] if only in row.name):
        seed = zlib.crc32(f"{name} {row.goal} {row.name}".encode())
        each = [one_study(row, row.study(np.random.default_rng([seed, i]))) for i in range(count)]
        share = {key: np.mean([own[key] for own in each]) for key in each[0]}
        met, text = verdict(row, share)
        text += f"; classical kept in {share['kept']:.1%}"
        text += f"; largest error {max(own['error'] for own in each):.3f}"
        print(
            f"{'met   ' if met else 'MISSED'} {row.goal}: {row.name}: {text}",
            flush=True,
        )


def seconds(study, errors, with_findings=False):
    start = time.process_time()
    result = study(errors=errors)
    _ = result.findings if with_findings else None
    return time.process_time() - start


def times():
    rng = np.random.default_rng(0)
    print("Clean data: median CPU ms for errors classical and auto, and then with their findings")
    for row in (row for row in studies.FIRST + skewed.CLEAN if row.goal == "clean"):
        ways = list(product((False, True), ("classical", "auto")))
        drawn = [row.study(rng) for _ in range(21)]
        each = [[seconds(own, errors, worded) for worded, errors in ways] for own in drawn]
        print(f"  {row.name}: {', '.join(f'{own:.1f}' for own in 1000 * np.median(each, axis=0))}")
    print("What robust errors add: CPU seconds for 2,000, 20,000 and 200,000 subjects")
    designs = {
        "Two samples": lambda n: studies.two_samples(rng, n // 2, 0.5, wild=15),
        "Regression": partial(studies.fan, rng, log_sd=0.7, test="regression"),
        "Six visits": partial(studies.random_walk, rng, visits=6),
        "2 x 4 mixed": lambda n: studies.levels(rng, n, studies.UNEVEN, sizes=(n // 2, n // 2)),
        "Four visits, with dropout": partial(studies.dropout, rng, sds=studies.UNEVEN, share=0.3),
    }
    for name, study in designs.items():
        each = (study(n) for n in (2000, 20_000, 200_000))
        added = (seconds(own, "auto") - seconds(own, "classical") for own in each)
        print(f"  {name}: {', '.join(f'{own:.3f}' for own in added)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=[*SETS, "times"])
    parser.add_argument("--studies", type=int, default=500, help="in each row")
    parser.add_argument("--only", default="", help="the rows whose names hold this text")
    arguments = parser.parse_args()
    if arguments.part == "times":
        times()
    else:
        rates(arguments.part, arguments.studies, arguments.only)

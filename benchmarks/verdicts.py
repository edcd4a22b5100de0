"""The audits' verdicts on ordinary analyses, and on the same with an error of 30% planted."""

import argparse
import io
import math
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
from measure import show

# isort: split
import audits
from audits import analysis_of, pooled

from crossbf.audits.verdicts import judge

T = {"test": "ttest"}
FROM_R = [
    ("sleep", "extra", T | {"group": "group", "subject": "ID"}),
    ("sleep", "extra", T | {"group": "group", "alternative": "greater"}),
    ("PlantGrowth", "weight", T),
    ("PlantGrowth", "weight", T | {"mu": 5, "null_interval": [-0.2, 0.2]}),
    ("ToothGrowth", "len", T | {"group": "supp", "alternative": "less"}),
    ("mtcars", "mpg", T | {"group": "am"}),
    ("mtcars", "hp", T | {"group": "vs", "null_interval": [-0.1, 0.1]}),
    ("morley", "Speed", T | {"mu": 792.458}),
    ("CO2", "uptake", T | {"group": "Type", "subject": "Plant"}),
    ("PlantGrowth", "weight", {"between": "group"}),
    ("chickwts", "weight", {"between": "feed"}),
    ("InsectSprays", "count", {"between": "spray"}),
    ("iris", "Sepal.Width", {"between": "Species"}),
    ("iris", "Petal.Length", {"between": "Species"}),
    ("morley", "Speed", {"between": "Expt"}),
    ("airquality", "Ozone", {"between": "Month"}),
    ("ToothGrowth", "len", {"between": ["supp", "dose"]}),
    ("warpbreaks", "breaks", {"between": ["wool", "tension"]}),
    ("mtcars", "mpg", {"between": ["cyl", "am"]}),
    ("npk", "yield", {"between": ["N", "P", "K"]}),
    ("Indometh", "conc", {"within": "time", "subject": "Subject"}),
    ("CO2", "uptake", {"between": "Type", "within": "conc", "subject": "Plant"}),
]


def analyses(rng: np.random.Generator) -> Iterator[tuple[str, pd.DataFrame, dict]]:
    for name, response, settings in FROM_R:
        command = ["Rscript", "-e", f"write.csv({name})"]
        frame = pd.read_csv(io.BytesIO(subprocess.check_output(command)), dtype=str)
        roles = [settings.get(key, []) for key in ("group", "between", "within", "subject")]
        labels = frame[list(np.hstack(roles))]
        yield name, labels.assign(y=frame[response].astype(float)), settings
    while True:
        kind = rng.choice(
            ["one", "paired", "two", "one-way", "2 x 2", "mixed"], p=[0.2] * 4 + [0.1] * 2
        )
        n = round(math.exp(rng.uniform(math.log(5), math.log(40 if kind == "mixed" else 200_000))))
        effect = rng.choice([0, 2 / n**0.5, 4 / n**0.5, 0.2, 0.5, 1, 3]) * rng.choice([-1, 1])
        levels = {"one": 1, "one-way": rng.integers(3, 6)}.get(kind, 2)
        n = max(n // levels, 5) if kind in ("two", "one-way", "2 x 2") else n
        g, s = np.divmod(np.arange(levels * n), n)
        y = effect * (g == 0) + rng.normal(size=g.size)
        frame = pd.DataFrame({"g": g, "s": s, "b": s % 2}).astype(str).assign(y=y)
        if kind in ("two", "one-way") and rng.random() < 0.5:
            frame = frame[(g > 0) | (s < max(n // 3, 3))]
        settings = {
            "one": T,
            "paired": T | {"group": "g", "subject": "s"},
            "two": T | {"group": "g"},
            "one-way": {"between": "g"},
            "2 x 2": {"between": ["g", "b"]},
            "mixed": {"between": "b", "within": "g", "subject": "s"},
        }[kind]
        if "test" in settings:
            settings = settings | {"alternative": str(rng.choice(["two-sided", "greater", "less"]))}
            if rng.random() < 0.35:
                settings["null_interval"] = [-(width := rng.choice([0.05, 0.1, 0.2])), width]
        yield f"{kind}, n = {n}, effect {effect:.2g}", frame, settings


def audited(frame: pd.DataFrame, given: dict, seeds: range) -> Iterator[tuple]:
    """Each audit's route, its estimate and the exact one. Both are None if it is not run."""
    analysis = analysis_of(frame, **given)
    exact, beyond = (
        {row.names: row for row in audits.exact(analysis)},
        dict(audits.declined(analysis)),
    )
    sampled = [route.name for route in analysis.settings.applicable if route.sampled]
    yield from ((route, None, None) for route in sampled if route in beyond)
    found = pooled(analysis, seeds, [route for route in sampled if route not in beyond])
    found += [("bayesfactor", row) for row in audits.in_r(analysis)]
    yield from ((route, row, exact[row.names]) for route, row in found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--analyses", type=int, default=300)
    parser.add_argument("--seeds", type=int, default=3)
    asked = parser.parse_args()
    counts: dict[str, Counter] = {}
    agreed = doubted = 0
    for name, frame, settings in islice(analyses(np.random.default_rng(1)), asked.analyses):
        verdicts = set()
        for route, row, exact in audited(frame, settings, range(1, asked.seeds + 1)):
            verdict, note = judge(row, exact) if row else ("not run", "")
            verdicts.add(verdict)
            counts.setdefault(route, Counter())[verdict] += 1
            for factor in (0.7, 1 / 1.3, 1.3) if row else ():
                wrong = replace(exact, log_bf10=exact.log_bf10 + math.log(factor))
                counts[route]["planted errors missed"] += judge(row, wrong)[0] == "agrees"
            if verdict in ("disagrees", "unreliable"):
                print(f"{name} {settings}: {route} {verdict}. {note}", flush=True)
        agreed += "agrees" in verdicts
        doubted += "unreliable" in verdicts
    columns = ("agrees", "not run", "unreliable", "disagrees", "planted errors missed")
    show(
        f"Of {asked.analyses} analyses: {agreed} with an audit that agrees, {doubted} unreliable",
        [{"route": route, **{c: seen[c] for c in columns}} for route, seen in counts.items()],
    )


if __name__ == "__main__":
    main()

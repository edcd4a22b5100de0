"""How far R's BayesFactor misses the exact value, inside and outside the region that it audits."""

import logging
import math

import numpy as np
import pandas as pd
from measure import show

# isort: split
import audits
from audits import analysis_of

from crossbf import ToolError

CASES = {"t-test": 2500, "one-way": 300, "several terms": 40}


def between(low: float, high: float, rng: np.random.Generator) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def draw(kind: str, rng: np.random.Generator) -> tuple[pd.DataFrame, dict]:
    n = round(between(3, {"t-test": 200_000, "one-way": 3000, "several terms": 12}[kind], rng))
    shape = {"t-test": (rng.integers(1, 3), 1), "one-way": (round(between(2, 150, rng)), 1)}
    g, b, s = np.indices((*shape.get(kind, (rng.integers(2, 4), 2)), n)).reshape(3, -1)
    y = between(0.1, 100, rng) * rng.choice([-1, 1]) / n**0.5 * (g % 2 == 0)
    frame = pd.DataFrame({"g": g, "b": b, "s": s}).astype(str).assign(y=y + rng.normal(size=g.size))
    settings: dict = {"scale": between(0.02, 15, rng)} if rng.random() < 0.3 else {}
    if kind == "t-test":
        settings |= {"test": "ttest", "alternative": str(rng.choice(["two-sided", "greater"]))}
        settings |= {"group": "g"} if g.any() else {}
        if rng.random() < 0.4:
            settings["null_interval"] = [-(width := between(0.01, 0.5, rng)), width]
    elif kind == "one-way":
        settings |= {"between": "g"}
    else:
        designs = [{"between": ["g", "b"]}, {"within": ["g", "b"], "subject": "s"}]
        settings |= designs[rng.integers(2)]
    return frame, settings


def main() -> None:
    logging.disable(logging.WARNING)  # R announces each approximation
    rng, rows = np.random.default_rng(1), []
    for kind, count in CASES.items():
        for _ in range(count):
            frame, given = draw(kind, rng)
            case = analysis_of(frame, **given)
            exact = {(row.model, row.against): row.log_bf10 for row in audits.exact(case)}
            try:
                found = audits.in_r(case, required=True)
            except ToolError as error:
                print(f"{given}, {len(frame)} rows: {error}")
                continue
            for row in found:
                miss = np.nan_to_num(abs(row.log_bf10 - exact[row.model, row.against]), nan=np.inf)
                inside = row.doubt is None or "no finite" in row.doubt
                rows.append(
                    (kind, "inside" if inside else "outside", miss, float(miss) / row.allowance)
                )
    table = pd.DataFrame(rows, columns=["kind", "region", "miss", "share"])
    worst = table.groupby(["kind", "region"], sort=False).agg(
        **{"values": ("miss", "size"), "largest miss": ("miss", "max")},
        **{"over its allowance": ("share", "max")},
    )
    show("Misses on the log scale", worst.reset_index().to_dict("records"))


if __name__ == "__main__":
    main()

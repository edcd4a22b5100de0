"""Hierarchical models of 100 to 1,000 parameters: our bridge beside R's, on the same draws.

With --defaults, the two crossed models go through crossbf.marginal_likelihood instead.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measure import HERE, rstan, show, timed
from scipy.special import expit

import crossbf
from crossbf.backends.stan.compile import compile_program
from crossbf.backends.stan.fit import StanPosterior, read_draws
from crossbf.backends.stan.model import StanModel
from crossbf.bridge import sampler as bridge

WARMUP, DRAWS = 400, 1000


def nested(n_groups, size, family, is_centred=0):
    rng = np.random.default_rng(n_groups)
    group = np.repeat(np.arange(n_groups), size)
    x = rng.normal(size=group.size)
    eta = 0.7 + 0.3 * x + rng.normal(0, 0.7, n_groups)[group]
    count = rng.poisson(np.exp(eta)) if family == 2 else rng.binomial(20, expit(eta))
    data = {"n": group.size, "n_groups": n_groups, "family": family, "is_centred": is_centred}
    data |= {"x": x, "measured": rng.normal(eta), "group": group + 1, "count": count}
    return HERE / "programs/nested.stan", data


def crossed(n_subjects, n_items, k_subject, k_item):
    rng = np.random.default_rng(n_subjects)
    subject, item = np.indices((n_subjects, n_items)).reshape(2, -1)
    a, b = (subject + item) % 2 - 0.5, (subject + item) // 2 % 2 - 0.5
    x = np.column_stack([np.ones(a.size), a, b, 2 * a * b])[:, :k_subject]
    eta = x @ [1.2, 0.4, 0, 0][:k_subject]
    for codes, k in ((subject, k_subject), (item, k_item)):
        own = rng.normal(0, [0.7, 0.4, 0.3, 0.3][:k], (codes.max() + 1, k))
        eta += (x[:, :k] * own[codes]).sum(axis=1)
    data = {"n": a.size, "n_fixed": k_subject, "n_subjects": n_subjects, "n_items": n_items}
    data |= {"k_subject": k_subject, "k_item": k_item, "x": x, "subject": subject + 1}
    return HERE / "programs/crossed.stan", data | {
        "item": item + 1,
        "y": rng.binomial(1, expit(eta)),
    }


MODELS = {
    "normal, 96 groups": nested(96, 5, family=1),
    "logistic, 60 subjects by 20 items": crossed(60, 20, 3, 2),
    "logistic, maximal 2 x 2": crossed(40, 32, 4, 4),
    "Poisson, 497 groups, centred": nested(497, 4, family=2, is_centred=1),
    "binomial, 997 groups": nested(997, 1, family=3),
}


def beside_r(name: str, seeds: list[int], folder: Path) -> pd.DataFrame:
    """Return a row for each seed and method. R's fits are kept in the folder, and used again."""
    program, data = MODELS[name]
    data = {key: np.asarray(value).tolist() for key, value in data.items()}
    folder.mkdir(parents=True, exist_ok=True)
    if not (stored := folder / "r.json").exists():
        job = {"seeds": seeds, "warmup": WARMUP, "draws": DRAWS, "keep": str(folder)}
        rstan(program, data, **job, methods=["normal", "warp3"]).to_json(
            stored, double_precision=15
        )
    posterior = StanPosterior(
        compile_program(program), StanModel(program, data), 0, folder / "ours"
    )
    rows = []
    for seed in seeds:
        draws = read_draws(sorted(folder.glob(f"{seed}_?.csv")), DRAWS)

        # rstan rounds its draws, so the densities at them are evaluated again, as R does.
        def run(draws=draws, seed=seed):
            rng = np.random.default_rng(seed)
            return bridge.estimate(
                draws.unconstrained, posterior.log_density, rng, "fitted", gradients=draws.gradients
            )

        seconds, found = timed(run)
        row = {"method": "crossbf", "log_ml": found.log_ml, "mcse": found.mcse}
        rows.append(row | {"bridge_seconds": seconds, "size": draws.unconstrained.shape[2]})
    return pd.concat([pd.DataFrame(rows), pd.read_json(stored, precise_float=True)])


def summed_up(name: str, runs: pd.DataFrame) -> dict:
    ours, by_method = runs[runs["method"] == "crossbf"], runs.groupby("method")
    spread, seconds = by_method["log_ml"].std(), by_method["bridge_seconds"].median()
    better = spread[["normal", "warp3"]].fillna(np.inf).idxmin()
    # A seed is compared with the mean of the others.
    gaps = (ours["log_ml"] - ours["log_ml"].mean()) / np.sqrt(1 - 1 / len(ours))
    row = {"model": name, "parameters": int(ours["size"].iloc[0]), "SD": spread["crossbf"]}
    row |= {"median MCSE": ours["mcse"].median()}
    row |= {"within 2 MCSE": f"{(gaps.abs() < 2 * ours['mcse']).sum()} of {len(ours)}"}
    row |= {"R normal": spread["normal"], "R Warp-III": spread["warp3"]}
    row |= {"R's errors": int(runs["log_ml"].isna().sum())}
    row |= {"ours over R's better": spread["crossbf"] / spread[better]}
    return row | {"CPU s": seconds["crossbf"], "R's": seconds[better]}


def at_the_defaults(name: str) -> dict:
    compile_program(MODELS[name][0])
    seconds, found = timed(lambda: crossbf.marginal_likelihood(*MODELS[name], seed=1))
    return {"model": name, "MCSE": found.mcse, "reliable": found.reliable, "CPU s": seconds}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=16)
    parser.add_argument("--keep", help="a folder for R's fits, which a later run uses again")
    parser.add_argument("--defaults", action="store_true")
    arguments = parser.parse_args()
    if arguments.defaults:
        show("At the defaults", [at_the_defaults(name) for name in MODELS if "logistic" in name])
    else:
        with TemporaryDirectory() as scratch:
            top, seeds = Path(arguments.keep or scratch), list(range(1, arguments.seeds + 1))
            rows = [
                summed_up(name, beside_r(name, seeds, top / str(place)))
                for place, name in enumerate(MODELS)
            ]
        show(f"{arguments.seeds} seeds of 4 x {DRAWS:,} draws", rows)

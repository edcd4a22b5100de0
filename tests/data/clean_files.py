"""Files with nothing wrong in them, for counting how often the reader's guards stop one."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from crossbf import InputError
from crossbf.analyses import analysis_settings

# Each kind of response draws its own parameters, and takes each row's effect in SDs.


def proportions(rng, effect):
    trials = rng.choice([6, 10, 12, 20, 24, 36, 48, 100])
    logits = rng.uniform(-1, 3) + rng.uniform(0.3, 1) * (effect + rng.normal(size=effect.shape))
    values = rng.binomial(trials, 1 / (1 + np.exp(-logits))) / trials
    return (values * rng.choice([1, 1, 100])).round(rng.choice([2, 3, 15, 15]))


def ratings(rng, effect):
    low, high = [(1, 5), (1, 7), (0, 4), (1, 9), (0, 10), (-3, 3), (0, 100)][rng.integers(7)]
    latent = rng.uniform(0.2, 0.8) + rng.uniform(0.1, 0.3) * (
        effect + rng.normal(size=effect.shape)
    )
    return (low + (high - low) * latent.clip(0, 1)).round()


def thirds(rng, effect):
    means = ratings(rng, np.stack([effect] * 3)).mean(axis=0)
    return means.round(rng.choice([2, 15]))


def counts(rng, effect):
    mean = np.exp(rng.uniform(-0.5, 4) + 0.3 * effect)
    shape = rng.choice([1, 3, 1000])
    return rng.poisson(mean * rng.gamma(shape, 1 / shape, effect.shape)).astype(float)


def rounded(rng, effect):
    scales = [(0, 1), (0, 10), (5, 2), (10, 3), (25, 8), (50, 10), (75, 12), (100, 15), (900, 80)]
    mean, sd = scales[rng.integers(len(scales))]
    return (mean + sd * (effect + rng.normal(size=effect.shape))).round(rng.choice([0, 0, 1, 2, 6]))


def tied(rng, effect):
    """Self-reports, which heap at round numbers."""
    values = np.exp(rng.uniform(1.5, 4) + 0.6 * (effect / 2 + rng.normal(size=effect.shape)))
    unit = np.select([values < 10, values < 60], [1, 5], 30)
    return (values / unit).round() * unit


def times(rng, effect):
    spread = rng.uniform(0.2, 0.8)
    tail = np.exp(rng.uniform(5, 6.5) + spread * (effect / 2 + rng.normal(size=effect.shape)))
    values = (rng.uniform(100, 300) + tail).round(rng.choice([0, 0, 1]))
    return values if rng.random() < 0.6 else (values / 1000).round(4)


KINDS = [proportions, thirds, ratings, counts, rounded, tied, times]


def _responses(rng, kind, n, levels):
    """A row a subject, and a column a level."""
    effects = rng.choice([0, 0.3, 0.8, 1.5]) * rng.normal(size=levels)
    return kind(rng, np.tile(effects, (n, 1)))


def _size(rng):
    return int(np.exp(rng.uniform(np.log(6), np.log(150))))


def groups(rng, kind):
    values = _responses(rng, kind, _size(rng), rng.integers(2, 5))
    frame = pd.DataFrame(values).add_prefix("g").melt(var_name="g", value_name="y")
    return frame, {"response": "y", "between": "g"}


def with_covariate(rng, kind):
    frame, keys = groups(rng, kind)
    frame["x"] = KINDS[rng.integers(len(KINDS))](rng, np.zeros(len(frame)))
    frame["comment"] = rng.choice(["", "", "", "fine", "I mean it was long"], len(frame))
    return frame, keys | {"covariates": "x"}


def trials(rng, kind):
    n, repeats = rng.integers(6, 30), rng.integers(2, 20)
    values = _responses(rng, kind, n * repeats, 2)
    frame = pd.DataFrame(values, columns=["a", "b"]).assign(s=np.repeat(np.arange(n) + 1, repeats))
    frame = frame.melt("s", var_name="g", value_name="y").sort_values("s", kind="stable")
    frame["age"] = (18 + rng.lognormal(1.2, 0.9, n)).round()[frame["s"] - 1]
    return frame, {"response": "y", "within": "g", "subject": "s", "covariates": "age"}


def wide_groups(rng, kind):
    values = _responses(rng, kind, _size(rng), rng.integers(2, 5))
    return pd.DataFrame(values).add_prefix("g"), {"wide": True}


def wide_subjects(rng, kind):
    frame, keys = wide_groups(rng, kind)
    frame.insert(0, "s", np.arange(len(frame)) + 1)
    return frame, keys | {"subject": "s"}


LAYOUTS = [groups, with_covariate, trials, wide_groups, wide_subjects]


def clean_file(rng, kind):
    """A file's text, and the keys of its analysis. Some are sorted, and some have empty cells."""
    frame, keys = LAYOUTS[rng.integers(len(LAYOUTS))](rng, kind)
    response = "y" if "y" in frame else "g0"
    order = rng.choice(["as made", "shuffled", "by response", "by group and response"])
    if order == "shuffled":
        frame = frame.sample(frac=1, random_state=rng)
    elif order != "as made":
        columns = ["g", "y"] if order != "by response" and "g" in frame else [response]
        frame = frame.sort_values(columns, ascending=bool(rng.random() < 0.7))
    if rng.random() < 0.2:
        frame[response] = frame[response].mask(rng.random(len(frame)) < 0.05)
    if frame.filter(regex=r"^(y|g\d)$").melt()["value"].nunique() == 2:
        keys |= {"errors": "classical"}  # by default, two values are meant to stop
    text = frame.to_csv(index=False, float_format="%.16g")
    if rng.random() < 0.1:
        text = text.replace("\ng1,", "\n\ng1,", order == "as made")
    return text, keys


def _table(rng):
    """Counts of 2 to 5 groups and outcomes, with 5 to 300 cases a group."""
    rows, columns = rng.integers(2, 6, 2)
    sizes = np.exp(rng.uniform(np.log(5), np.log(300))) * rng.choice([1, 1, 1, 2], rows)
    shares = rng.dirichlet(rng.dirichlet([3] * columns) * 30, rows)
    table = pd.DataFrame(rng.multinomial(sizes.astype(int), shares)).add_prefix("c")
    return table.rename(index="g{}".format).rename_axis("g").reset_index()


def finished(rng):
    return _table(rng), {"test": "contingency", "wide": True}


def cells(rng):
    frame = _table(rng).melt("g", var_name="y", value_name="n")
    return frame, {"test": "contingency", "rows": "g", "columns": "y", "counts": "n"}


def cases_beside_n(rng):
    """Single cases, with an unused column that is named like frequencies."""
    frame, keys = groups(rng, KINDS[rng.integers(len(KINDS))])
    frame["n"], frame["sex"] = rng.poisson(3, len(frame)), rng.choice(["f", "m"], len(frame))
    return frame, keys | {"errors": "classical"}


def studies(rng):
    size = rng.integers(3, 30)
    errors = 2 / np.sqrt(rng.lognormal(4.3, 0.8, size))
    effects = rng.normal(0.3, np.hypot(errors, rng.choice([0, 0.1, 0.3])))
    frame = pd.DataFrame({"d": effects, "se": errors}).round(rng.choice([2, 2, 3]))
    return frame, {"test": "meta-analysis", "effects": "d", "errors": "se"}


TABLES = [finished, cells, cases_beside_n, studies]


def clean_table(rng, kind):
    frame, keys = kind(rng)
    return frame.to_csv(index=False), keys


def stops(path, files, seed, kinds=KINDS, make=clean_file):
    """How often each message stops so many clean files, by kind of response or of table."""
    found = Counter()
    for number in range(files):
        kind = kinds[number % len(kinds)]
        text, keys = make(np.random.default_rng([seed, number]), kind)
        path.write_text(text)
        settings = analysis_settings({"data": str(path)} | keys, "the test")
        try:
            settings.load()
        except InputError as error:
            message = re.sub(r"-?\d[\d.,]*|'.*?'", "_", str(error).removeprefix(f"{path}: "))
            found[kind.__name__, message[:90]] += 1
    return found

"""One battery over every entry point and every broken assumption, through public names alone.

A fault makes the data of a design, in which the classical test of the effect `x` is wrong. Every
entry point that can take that design must put it right.
"""

from functools import partial
from operator import methodcaller

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import crossbf

STRONG, AGAINST = np.log(10), -np.log(3)


def noise(n, seed=0):
    """Normal values with exactly the mean 0, in a random order."""
    return np.random.default_rng(seed).permutation(stats.norm.ppf((np.arange(n) + 0.5) / n))


def groups(first, second):
    labels = np.repeat(["a", "b"], [len(first), len(second)])
    frame = pd.DataFrame({"y": np.concatenate([first, second]), "x": labels})
    return frame.assign(z=noise(len(frame), 9), other=np.resize(["p", "q"], len(frame)))


def samples(frame):
    return [own.to_numpy() for _, own in frame.groupby("x")["y"]]


def coded(frame):
    return frame.assign(x=(frame["x"] == "a").astype(float))


def of_summaries(frame):
    described = frame.groupby("x")["y"].agg(["mean", "std", "size"])
    return crossbf.ttest_from_summary(*(own.tolist() for _, own in described.items()))


def with_trials(frame):
    """Each row becomes a subject with two trials."""
    both = frame.assign(id=range(len(frame))).loc[frame.index.repeat(2)]
    return both.assign(y=both["y"] + 0.3 * noise(len(both), 5), t=np.resize(["u", "v"], len(both)))


def line(x, y):
    return pd.DataFrame({"x": x, "y": y, "z": np.append(0, noise(len(x) - 1, 9))})


def within(cells):
    n, width = cells.shape
    labels = {"id": np.arange(n).repeat(width), "x": np.tile(list("abcdefg")[:width], n)}
    frame = pd.DataFrame({**labels, "y": (cells + noise(n, 7)[:, None]).ravel()})
    frame["item"] = (frame["id"] + np.tile(np.arange(width), n)) % 8
    return frame.assign(z=noise(n, 9).repeat(width), group=np.resize(["p", "q"], n).repeat(width))


def anova(frame, **keys):
    return crossbf.anova(frame, "y", **keys)


def glm(formula, prepare=lambda frame: frame, **keys):
    return lambda frame: crossbf.glm(prepare(frame), formula, independent=True, **keys)


OF_GROUPS = {
    "ttest": lambda frame: crossbf.ttest(*samples(frame)),
    "ttest of a frame": lambda frame: crossbf.ttest(frame, "y", group="x"),
    "one-sided": lambda frame: crossbf.ttest(*samples(frame), alternative="greater"),
    "interval null": lambda frame: crossbf.ttest(*samples(frame), null_interval=(-0.05, 0.05)),
    "informed": lambda frame: crossbf.ttest(*samples(frame), prior_location=0.8, prior_df=3),
    "replication": lambda frame: crossbf.ttest(*samples(frame), original=(3, 20, 20)),
    "anova": partial(anova, between="x"),
    "factorial": partial(anova, between=["x", "other"]),
    "ancova": partial(anova, between="x", covariates="z"),
    "mixed anova": lambda frame: anova(with_trials(frame), between="x", within="t", subject="id"),
    "several responses": lambda frame: crossbf.anova(frame, ["y", "z"], between="x").results["y"],
    "regression": lambda frame: crossbf.regression(coded(frame), "y", ["x", "z"]),
    "formula": glm("y ~ x"),
    "formula with a prior": glm("y ~ x + z", priors={"x[a]": "normal(1, 1) > 0"}),
    "mixed formula": glm("y ~ x + (1 | id)", with_trials),
    "nested formula": glm(
        "y ~ x + (1 | site / id)",
        lambda frame: with_trials(frame.assign(site=frame.index % (len(frame) // 2))),
    ),
}
OF_LINES = {
    "regression": lambda frame: crossbf.regression(frame, "y", "x"),
    "two predictors": lambda frame: crossbf.regression(frame, "y", ["x", "z"]),
    "held": lambda frame: crossbf.regression(frame, "y", "x", held="z"),
    "moderation": lambda frame: crossbf.regression(frame, "y", ["x", "z"], interactions="x:z"),
    "formula": glm("y ~ x"),
    "formula with a prior": glm("y ~ x", priors={"x": "normal(0, 1)"}),
    "mixed formula": glm("y ~ x + (1 | id)", with_trials),
    "correlation": lambda frame: crossbf.correlation(frame["x"], frame["y"]),
    "correlation, turned": lambda frame: crossbf.correlation(frame["y"], frame["x"]),
    "correlations": lambda frame: crossbf.correlations(frame, ["x", "y", "z"]),
    "partial correlation": lambda frame: crossbf.correlations(frame, ["x", "y"], controls="z"),
}
REPEATED = {"within": "x", "subject": "id"}
OF_SUBJECTS = {
    "anova": partial(anova, **REPEATED),
    "mixed anova": partial(anova, between="group", **REPEATED),
    "ancova": partial(anova, covariates="z", **REPEATED),
    "missing cells": lambda frame: anova(frame.drop(index=[13, 22]), **REPEATED),
    "formula": glm("y ~ x + (1 | id)"),
}
WITH_ITEMS = {
    "anova with items": partial(anova, item="item", **REPEATED),
    "crossed formula": glm("y ~ x + (1 | id) + (1 | item)"),
}
OF_PAIRS = {
    "paired ttest": lambda frame: crossbf.ttest(frame, "y", group="x", subject="id"),
    "one sample": lambda frame: crossbf.ttest(np.subtract(*samples(frame))),
}
OF_TABLES = {
    "table": crossbf.contingency,
    "total fixed": partial(crossbf.contingency, fixed="total"),
    "frame of cells": lambda table: crossbf.contingency(
        pd.DataFrame(table).melt(ignore_index=False).reset_index(),
        rows="index",
        columns="variable",
        counts="value",
    ),
}


def small_noisy_group():
    return groups(2.1 + 4 * noise(10), noise(60))


def slip(values, by):
    return np.append(values[0] + by, values[1:])


def slip_in_pairs():
    return within(np.column_stack([slip(1 + noise(40), -40), noise(40, 1)]))


def fan():
    x = np.exp(0.8 * noise(80))
    return line(
        x, x * (0.42 + np.resize([1, -1.2, 0.3, -0.3], 80)[np.argsort(np.argsort(-x))]) / 1.5
    )


def counts_with_a_slip():
    counts = np.random.default_rng(0).poisson([[8], [4]], (2, 30))
    return groups(counts[0], slip(counts[1], 400))


def unequal_dispersions():
    shares = [(np.arange(n) + 0.5) / n for n in (20, 200)]
    return groups(stats.nbinom.ppf(shares[0], 0.7, 0.08), stats.poisson.ppf(shares[1], 5))


def counted(family):
    return {family: glm("y ~ x", family=family)}


FALSE_EVIDENCE = {
    "a small group varies more": (small_noisy_group, OF_GROUPS | {"summaries": of_summaries}),
    "the spread grows with x": (fan, OF_LINES),
    "one remote row": (lambda: line(slip(noise(50), 9), slip(noise(50, 3), 9)), OF_LINES),
    "no sphericity": (
        lambda: within(
            np.column_stack([*(0.2 * noise(30, i) for i in range(5)), 1.1 + 3 * noise(30)])
        ),
        OF_SUBJECTS,
    ),
    "unequal dispersions": (unequal_dispersions, counted("negative_binomial") | counted("poisson")),
    "a sparse table": (
        lambda: np.random.default_rng(5).multinomial(60, np.full(100, 0.01)).reshape(10, 10),
        OF_TABLES,
    ),
}
SLIPS = {
    "a slip in a group": (lambda: groups(1 + noise(40), slip(noise(40), 40)), OF_GROUPS),
    "a slip on a line": (
        lambda: line(noise(60), slip(0.7 * noise(60) + noise(60, 1), -70)),
        OF_LINES,
    ),
    "a slip within a subject": (slip_in_pairs, OF_SUBJECTS | OF_PAIRS),
    "a slip among items": (
        lambda: slip_in_trials(),
        WITH_ITEMS | {"formula": glm("y ~ x + (1 | id)"), "anova": partial(anova, **REPEATED)},
    ),
    "a slip in counts": (counts_with_a_slip, counted("negative_binomial") | counted("poisson")),
}
HIDDEN_EFFECT = SLIPS | {
    "one noisy level": (
        lambda: within(
            np.column_stack([0.2 * noise(30, 1), 0.4 + 0.2 * noise(30, 2), 3 * noise(30)])
        ),
        OF_SUBJECTS,
    ),
    "rare events": (lambda: np.array([[34, 14966], [11, 14989]]), OF_TABLES),
}


def slip_in_trials():
    person, item = np.indices((24, 8)).reshape(2, -1)
    is_high = (person + item) % 2
    y = noise(24)[person] + 0.3 * noise(8)[item] + is_high + noise(192)
    return pd.DataFrame(
        {"id": person, "item": item, "x": np.array(["a", "b"])[is_high], "y": slip(y, 90)}
    )


def cases(faults):
    return [
        pytest.param(make, analyse, id=f"{fault}: {name}")
        for fault, (make, entries) in faults.items()
        for name, analyse in entries.items()
    ]


def place_of_x(result):
    effects = result.tests["effect"].tolist()
    return effects.index("x") if "x" in effects else 0


def checked_test_of_x(result):
    """Return the test's row, once the result has been seen to say what it did."""
    row = result.tests.iloc[place_of_x(result)]
    assert row["log_bf10"] == pytest.approx(row["log_bf10_robust"], abs=1e-9)
    assert row["log_bf10_classical"] == result.classical.tests["log_bf10"].iloc[place_of_x(result)]
    assert "errors to classical" in repr(result)
    assert (
        result.summary().count("so we report the robust results")
        + result.summary().count("as it was written")
        >= 1
    )
    return row


@pytest.mark.parametrize(("make", "analyse"), cases(FALSE_EVIDENCE))
def test_a_broken_assumption_gives_no_false_evidence(make, analyse):
    row = checked_test_of_x(analyse(make()))
    assert row["log_bf10"] < np.log(3) < STRONG < row["log_bf10_classical"]


@pytest.mark.parametrize(("make", "analyse"), cases(HIDDEN_EFFECT))
def test_a_broken_assumption_hides_no_effect(make, analyse):
    row = checked_test_of_x(analyse(make()))
    assert row["log_bf10"] > STRONG
    assert row["log_bf10"] > min(row["log_bf10_classical"], np.log(3)) + 2


@pytest.mark.parametrize(("make", "analyse"), cases(SLIPS))
def test_a_finding_that_a_row_decides_names_it(make, analyse):
    result = analyse(make())
    for text in (result.findings[place_of_x(result)], result.summary()):
        assert ", without " in text
        assert "(with all the data, BF" in text


def skewed(n, log_sd):
    values = np.exp(log_sd * noise(n))
    return values / values.mean()


def ranks_differ():
    return groups(skewed(200, 0.3), skewed(200, 1.1))


RANKS = {
    "skewed groups": (
        ranks_differ,
        {name: own for name, own in OF_GROUPS.items() if "prior" not in name},
    ),
    "a skewed response": (
        lambda: line(np.repeat([1.0, 0.0], 200) + noise(400, 2) / 9, ranks_differ()["y"]),
        {name: own for name, own in OF_LINES.items() if "prior" not in name},
    ),
}


@pytest.mark.parametrize(("make", "analyse"), cases(RANKS))
def test_equal_means_stay_equal_under_skew_and_the_ranks_are_told(make, analyse):
    result = analyse(make())
    assert result.tests["log_bf10"].iloc[place_of_x(result)] < AGAINST
    assert "the ranks, however, gave" in result.findings[place_of_x(result)]
    assert "the ranks, however, gave" in result.summary()


CLEAN = {
    "groups": (
        lambda: groups(1 + noise(40), noise(40, 1)),
        OF_GROUPS | {"summaries": of_summaries},
    ),
    "a line": (lambda: line(noise(60), 0.7 * noise(60) + noise(60, 1)), OF_LINES),
    "subjects": (
        lambda: within(np.column_stack([1.5 + noise(40), noise(40, 1)])),
        OF_SUBJECTS | OF_PAIRS,
    ),
    "a table": (lambda: np.array([[30, 10], [15, 25]]), OF_TABLES),
}


@pytest.mark.parametrize(("make", "analyse"), cases(CLEAN))
def test_clean_data_keep_the_classical_number_and_the_paragraph_says_that_it_held(make, analyse):
    result = analyse(make())
    assert result.classical is None
    assert result.tests["log_bf10"].tolist() == result.tests["log_bf10_classical"].tolist()
    assert np.isfinite(result.tests["log_bf10_robust"]).all()
    assert "ranks" not in " ".join(result.findings)
    method, references = result.summary().split("References")
    assert any(own in method for own in ("conclusions held with", "than threefold"))
    assert any(own in references for own in ("McCaffrey", "Efron", "Johnson"))


@pytest.mark.parametrize(
    ("clean", "broken", "analyse"),
    [
        pytest.param(CLEAN[kind][0], SLIPS[fault][0], analyse, id=f"{kind}: {name}")
        for kind, fault in [
            ("groups", "a slip in a group"),
            ("a line", "a slip on a line"),
            ("subjects", "a slip within a subject"),
        ]
        for name, analyse in SLIPS[fault][1].items()
    ],
)
def test_the_data_never_decide_what_a_result_is(clean, broken, analyse):
    def shape(result):
        content = result.as_json()
        content.pop("classical", None)
        tables = {name: own for name, own in content.items() if own and isinstance(own, list)}
        columns = {name: list(own[0]) for name, own in tables.items() if isinstance(own[0], dict)}
        return type(result), list(content), columns, result.tests["effect"].tolist()

    assert shape(analyse(clean())) == shape(analyse(broken()))


WITH_FOLLOW_UPS = ["anova", "factorial", "ancova", "mixed anova", "formula", "mixed formula"]


@pytest.mark.parametrize("name", WITH_FOLLOW_UPS)
def test_follow_ups_are_guarded_too(name):
    frame = small_noisy_group()
    result = OF_GROUPS[name](frame)
    (pair,), equal, order = (
        result.posthoc("x").itertuples(),
        *map(result.hypothesis, ["a = b", "a > b"]),
    )
    assert pair.errors == equal.errors == order.errors == "robust"
    assert (
        max(pair.log_bf10, -equal.log_bf_full)
        < np.log(3)
        < result.classical.posthoc("x")["log_bf10"][0]
    )
    assert (
        order.log_bf_complement
        < np.log(20)
        < np.log(50)
        < result.classical.hypothesis("a > b").log_bf_complement
    )
    assert order.log_bf_rival < np.log(3) < result.classical.hypothesis("a > b").log_bf_rival
    welch = stats.ttest_ind(*samples(frame), equal_var=False).confidence_interval()
    assert (pair.lower, pair.upper) == pytest.approx(welch, abs=0.15 * np.ptp(welch))
    small = result.means("x").iloc[0]
    assert small["upper"] - small["lower"] == pytest.approx(np.ptp(welch), rel=0.2)


@pytest.mark.parametrize("analyse", [OF_GROUPS["factorial"], glm("y ~ x * other")])
def test_simple_effects_are_guarded_too(analyse):
    result = analyse(groups(3.2 + 4 * noise(12), noise(80)))
    robust, classical = (own.simple_effects("x", by="other") for own in (result, result.classical))
    assert robust["log_bf10"].max() < STRONG < classical["log_bf10"].max()


@pytest.mark.parametrize(
    "analyse",
    [
        partial(anova, between=["x", "other"]),
        lambda frame, **keys: crossbf.glm(frame, "y ~ x * other", **keys),
    ],
)
@pytest.mark.parametrize(("factor", "by"), [("x", "other"), ("other", "x")])
def test_follow_ups_are_those_of_the_data_without_the_wild_row(analyse, factor, by):
    frame = SLIPS["a slip in a group"][0]()
    found, expected = analyse(frame), analyse(frame.drop(index=40), errors="robust")
    for ask in (methodcaller("posthoc", factor), methodcaller("simple_effects", factor, by=by)):
        columns = ask(found).columns.intersection(["log_bf10", "n"])
        assert ask(found)[columns].values == pytest.approx(ask(expected)[columns].values, abs=0.1)


@pytest.mark.parametrize("name", WITH_ITEMS)
def test_follow_ups_with_items_leave_out_the_same_rows(name):
    result = WITH_ITEMS[name](slip_in_trials())
    (pair,) = result.posthoc("x").itertuples()
    assert pair.bf10 > 10 > result.classical.posthoc("x")["bf10"][0]
    assert pair.lower < -1 < pair.upper < 0


def test_a_test_of_equivalence_is_guarded_too():
    frame = groups(6 * noise(8), noise(300))
    result = crossbf.ttest(*samples(frame), equivalence=(-1.2, 1.2))
    margins = anova(frame, between="x")
    assert result.bf01 < result.classical.bf01 / 3
    assert margins.hypothesis("-1.2 < a - b < 1.2").log_bf_rival == pytest.approx(
        -result.log_bf10, abs=1e-3
    )


def test_a_stack_of_tables_is_guarded_as_each_one_is():
    tables = [[[34, 14966], [11, 14989]], [[30, 10], [15, 25]]]
    expected = [crossbf.contingency(own).log_bf10 for own in tables]
    assert crossbf.contingency(tables).log_bf10 == pytest.approx(expected)


@pytest.mark.parametrize(
    ("make", "analyse"),
    [
        (SLIPS["a slip in a group"][0], OF_GROUPS["ttest"]),
        (small_noisy_group, OF_GROUPS["anova"]),
        (small_noisy_group, OF_GROUPS["formula"]),
        (slip_in_pairs, OF_SUBJECTS["anova"]),
        (fan, OF_LINES["regression"]),
        (fan, OF_LINES["correlation"]),
    ],
)
def test_the_curves_pass_through_the_reported_value(make, analyse):
    result = analyse(make())
    for own in (result, result.classical):
        for name in ("prior_scale", "sequential"):
            heights = np.concatenate([line.get_ydata() for line in own.plot(name).axes[0].lines])
            assert np.isclose(heights, own.log_bf10, atol=1e-3).any()


def test_ranks_take_robust_errors_and_leave_out_no_row():
    fewer = groups(3 + 4 * noise(10), noise(60))
    for analyse in (partial(crossbf.ttest, group="x"), partial(crossbf.anova, between="x")):
        row = checked_test_of_x(analyse(fewer, "y", transform="rank"))
        assert row["log_bf10"] < np.log(3) < STRONG < row["log_bf10_classical"]
        result = analyse(SLIPS["a slip in a group"][0](), "y", transform="rank")
        assert result.log_bf10 > STRONG
        assert "far from the rest" not in result.summary()


@pytest.mark.parametrize("entry", ["moderation", "mixed formula"])
def test_questions_about_slopes_are_guarded(entry):
    assert OF_LINES[entry](fan()).hypothesis("x > 0").log_bf_rival < STRONG
    assert OF_LINES[entry](fan()).classical.hypothesis("x > 0").log_bf_rival > STRONG


def test_simple_slopes_and_pairs_of_cells_are_guarded():
    for result, ask in (
        (OF_LINES["moderation"](fan()), methodcaller("simple_effects", "x", "z", at=0)),
        (OF_GROUPS["factorial"](small_noisy_group()), methodcaller("posthoc", "x:other")),
    ):
        assert ask(result)["log_bf10"].max() < STRONG < ask(result.classical)["log_bf10"].max()
        assert set(ask(result)["errors"]) == {"robust"}

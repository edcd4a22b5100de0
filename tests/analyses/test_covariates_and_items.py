import numpy as np
import pandas as pd
import pytest
from audits import analysis_of
from datasets import crossed, factorial, from_r, long
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from crossbf import InputError, anova
from crossbf.engines.cells.mixed_model import CellLikelihood, MixedModel

seeds = st.integers(0, 2**32 - 1)


def test_ancova_references():
    frame = from_r("anorexia", "MASS")
    result = anova(frame, "Postwt", between="Treat", covariates="Prewt", errors="classical")
    assert result.log_bf10 == pytest.approx(3.7001563, abs=1e-6)
    expected = [7.46762, 3.07223, 11.92637]
    assert list(result.hypothesis("FT > Cont").estimate) == pytest.approx(expected, abs=1e-3)
    assert (
        "ANCOVA, with the factor Treat (Cont, CBT, FT). The sample had N = 72" in result.summary()
    )
    assert "adjusted means" in result.summary(means="Treat")
    for row in result.slopes.itertuples():
        own = frame[frame["Treat"] == row.group]
        fit = stats.linregress(own["Prewt"], own["Postwt"])
        upper = fit.slope + fit.stderr * stats.t.ppf(0.975, len(own) - 2)
        assert (row.slope, row.upper) == pytest.approx((fit.slope, upper))
    cars = anova(
        from_r("mtcars"), "mpg", between="cyl", covariates=["wt", "hp"], errors="classical"
    )
    assert cars.log_bf10 == pytest.approx(0.8106766, abs=1e-6)


def test_the_reference_with_items():
    k = np.arange(1, 121)
    i, j = (k - 1) // 12 + 1, (k - 1) % 12 + 1
    s = (i + j) % 2 - 0.5
    y = 2 * np.sin(i) + 1.5 * np.cos(2 * j) + np.sin(k**2)
    y += s * (0.6 + 0.4 * np.sin(3 * i) + 0.5 * np.cos(5 * j))
    frame = pd.DataFrame({"y": y, "i": i, "j": j, "s": s})
    result = anova(frame, "y", within="s", subject="i", item="j")
    assert result.error < 0.001
    assert result.log_bf10 == pytest.approx(1.14133, abs=4 * result.error)
    assert "random intercept for items and random slopes for s" in result.summary()


def by_brute_force(frame, g):
    """The log likelihood from the rows' whole covariance. The covariates are u and v."""
    n, covariance = len(frame), np.eye(len(frame))
    for term, value in g.items():
        part = np.ones((n, n))
        if term == ("u", "v"):
            x = (frame[["u", "v"]] - frame[["u", "v"]].mean()).to_numpy()
            part = n * x @ np.linalg.solve(x.T @ x, x.T)
        else:
            for name in term:
                same = np.equal.outer(*[frame[name].to_numpy()] * 2)
                part = part * (same - (name not in "si") / frame[name].nunique())
        covariance += value * part
    columns = np.column_stack([np.ones(n), frame["y"]])
    gram = columns.T @ np.linalg.solve(covariance, columns)
    left = np.linalg.det(gram) / gram[0, 0]
    return -(np.linalg.slogdet(covariance)[1] + np.log(gram[0, 0]) + (n - 1) * np.log(left)) / 2


@settings(max_examples=25)
@given(seeds, st.sampled_from(["one-way", "between", "mixed", "trials", "items", "nested"]))
def test_the_likelihood_is_that_of_the_rows_whole_covariance(seed, kind):
    rng = np.random.default_rng(seed)
    if kind in ("items", "nested"):
        frame = crossed(rng, *rng.integers(5, 10, 2), keep=0.9)
        frame = frame.assign(b=frame["s"] % 3, n=frame["i"] // 2 % 2)
        roles = {"within": ["c"], "subject": "s", "item": "i"}
        roles |= {"within": ["n"], "between": ["b"]} if kind == "nested" else {}
    else:
        shape = {"one-way": ((3,), ()), "between": ((2, 3), ())}.get(kind, ((2,), (3,)))
        frame, roles = factorial(rng, *shape, trials=1 + (kind == "trials"), keep=0.8)
        roles["trials"] = "keep"
    frame = frame.assign(u=rng.normal(frame["y"]), v=rng.normal(size=99)[frame["s"]])
    design = analysis_of(frame, **roles, covariates=["u", "v"]).design
    mixed, found, expected = MixedModel(design), [], []
    for model in (design.terms, design.terms[:1], ()):
        likelihood = CellLikelihood(mixed, model)
        log_g = rng.normal(0, 2, len(likelihood.terms))
        found += list(likelihood(log_g[None]))
        expected.append(
            by_brute_force(frame, dict(zip(likelihood.terms, np.exp(log_g), strict=True)))
        )
    assert np.diff(found) == pytest.approx(np.diff(expected), abs=1e-7)


def test_a_covariate_is_read_from_long_and_wide_files(cli):
    rng = np.random.default_rng(0)
    frame, roles = factorial(rng, between=(2,), within=(2,))
    frame["age"] = np.append(np.nan, rng.integers(20, 60, 11))[frame["s"]]
    frame["y"] += 10
    expected = anova(frame.assign(y=np.log(frame["y"])), "y", **roles, covariates="age")
    assert expected.n_dropped == 2
    assert "Of 12 subjects, we left out 1 for missing values" in expected.summary()
    frame.to_csv("long.csv", sep=";", decimal=",", index=False)
    wide = frame.pivot(index=["s", "B0", "age"], columns="W0", values="y")
    wide.add_prefix("t").to_csv("wide.csv")
    flags = "--between B0 --within W0 --subject s --covariates age --transform log --json"
    for source in ("long.csv --response y", "wide.csv --wide"):
        found = cli(f"anova {source} {flags}")
        assert found["log_bf10"] == pytest.approx(expected.log_bf10, abs=4 * expected.error)
        assert len(found["slopes"]) == 4


def test_follow_ups_with_items_keep_the_free_check():
    frame = crossed(np.random.default_rng(0), 8, 6, keep=0.9)
    result = anova(frame.astype({"c": str}), "y", within="c", subject="s", item="i")
    found = result.hypothesis("c[-0.5] = c[0.5]")
    assert abs(found.log_bf_null) < 4 * found.error_null
    (pair,) = result.posthoc("c")["log_bf10"]
    assert pair == pytest.approx(result.log_bf10, abs=1e-6)


@pytest.mark.parametrize(
    ("covariates", "message"),
    [
        (["x", "z", "total"], "'total' is collinear with 'x' and 'z'"),
        (["code"], "'code' is collinear with the factors"),
        (["one"], "'one' is constant"),
        (["copy"], "explain 'y' exactly"),
        (["y"], "named twice"),
        (["label"], "'label' holds labels"),
    ],
)
def test_a_covariate_that_cannot_serve_is_named(covariates, message):
    rng = np.random.default_rng(0)
    frame = long(rng.normal(size=(3, 5))).assign(x=rng.normal(size=15), z=rng.normal(size=15))
    frame = frame.eval("total = x + z\ncopy = 2 * y\none = 1")
    frame = frame.assign(code=frame["g"].factorize()[0], label=frame["g"])
    with pytest.raises(InputError, match=message):
        anova(frame, "y", between="g", covariates=covariates)


def test_items_given_as_a_factor_point_to_item():
    frame = crossed(np.random.default_rng(0), 4, 6).eval("c = i % 2")
    with pytest.raises(InputError, match="name it as item"):
        anova(frame, "y", within=["c", "i"], subject="s")


def test_slopes_that_differ_are_told_in_the_paragraph():
    frame = from_r("anorexia", "MASS")
    result = anova(frame, "Postwt", between="Treat", covariates="Prewt", errors="classical")
    (remark,) = [text for text in result.remarks if "its own slope" in text]
    assert remark in result.summary()
    # R's anova() of the two fits leaves 3311.26 and 2844.78, on 68 and 66 degrees of freedom.
    scale = 2**0.5 / 4
    expected = integrate.quad(
        lambda g: (
            stats.invgamma.pdf(g, 0.5, scale=69 * scale**2 / 2)
            * (1 + g) ** (66 / 2)
            / (1 + g * 2844.78 / 3311.26) ** (68 / 2)
        ),
        0,
        np.inf,
    )[0]
    assert float(remark.split()[3]) == pytest.approx(expected, abs=0.006)  # it has two decimals

    # Repeating each subject's row adds no evidence.
    twice = pd.concat(
        [frame.assign(T=t, Postwt=frame["Postwt"] + t * np.sin(range(72))) for t in (-1, 1)]
    )
    mixed = anova(
        twice.reset_index(),
        "Postwt",
        between="Treat",
        within="T",
        subject="index",
        covariates="Prewt",
        errors="classical",
    )
    assert remark in mixed.remarks
    assert (
        "own slope" not in anova(from_r("mtcars"), "mpg", between="am", covariates="hp").summary()
    )

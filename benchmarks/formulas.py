"""Models by formula: speed beside brms, honest errors, large designs, and false evidence.

Usage: python benchmarks/formulas.py peer|errors|large|false|growth|calibration|anova [studies]
"""

import math
import resource
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from measure import run_r, show, timed
from scipy import stats
from scipy.special import expit

import crossbf
from crossbf.analyses.glm.settings import GlmSettings
from crossbf.engines.calibration import CalibrationScores
from crossbf.engines.sampled.fit import PRECISE, ROUGH, SampledFit, refine
from crossbf.model.families import FAMILIES
from crossbf.model.formula_parser import parse_formula
from crossbf.model.from_formula import design_of_formula
from crossbf.model.terms import fixed_terms

ACCURACY = "y ~ a + (a | subject) + (a | item)"
MAXIMAL = "y ~ a * b + (a * b | subject) + (a * b | item)"


def crossed(rng, n_subjects, n_items, effect=0.0, family="binomial", repeats=1, with_b=False):
    """Each subject sees each item, in conditions that a Latin square assigns."""
    subject, item = np.tile(np.indices((n_subjects, n_items)).reshape(2, -1), repeats)
    a, b = (subject + item) % 2, (subject + item) // 2 % 2
    columns = [np.ones(a.size), a - 0.5]
    if with_b:
        columns += [b - 0.5, (a - 0.5) * (b - 0.5)]
    eta = 1.3 + effect * (a - 0.5)
    for codes, intercept_sd, slope_sd in ((subject, 0.7, 0.4), (item, 0.5, 0.3)):
        for column, sd in zip(columns, [intercept_sd, *[slope_sd] * 3], strict=False):
            eta = eta + column * rng.normal(0, sd, codes.max() + 1)[codes]
    if family == "binomial":
        y = (rng.random(eta.size) < expit(eta)).astype(int)
    else:
        y = eta + rng.normal(0, 2, eta.size)
    levels = {"a": np.array(["a1", "a2"])[a], "b": np.array(["b1", "b2"])[b]}
    return pd.DataFrame({"subject": subject, "item": item, **levels, "y": y})


def term_tests(frame, formula, tolerances=PRECISE, seed=0, family=None, **options):
    design = design_of_formula(
        frame, parse_formula(formula), family=FAMILIES.get(family), **options
    )
    fit = SampledFit(design, seed)
    dropped = [[term] for term in fixed_terms(fit.design.model)]
    return refine(fit.log_bayes_factors(dropped), tolerances)


def peer():
    """Without an effect, and with the first data set whose BF10 is within twice 1,000."""
    studies = (crossed(np.random.default_rng(seed), 40, 32, 0.9) for seed in range(100))
    strong = next(
        frame for frame in studies if abs(term_tests(frame, ACCURACY, ROUGH)[0].value - 6.9) < 0.7
    )
    frames = [crossed(np.random.default_rng(0), 40, 32), strong]
    # brms gets the same contrast, so that the slope's prior is the same.
    coded = [own.assign(a=np.where(own["a"] == "a2", 1, -1) / math.sqrt(2)) for own in frames]
    data = [own.to_dict("list") for own in coded]
    theirs, rows = run_r("brms_bridge.R", data=data, warmup=1000, draws=9000), []
    for frame, other in zip(frames, theirs.itertuples(), strict=True):
        seconds, ours = timed(lambda frame=frame: crossbf.glm(frame, ACCURACY), 3)
        rows.append(
            {"BF10": ours.bf10, "error": ours.error, "seconds": seconds}
            | {"brms's BF10": math.exp(other.log_bf10), "its error": other.error}
            | {"its seconds": other.seconds, "to compile": other.compile_seconds}
            | {"times faster": other.seconds / seconds}
        )
    show("40 subjects by 32 items, beside brms with bridge sampling", rows)


def errors(studies=50):
    """Independent runs of each data set should differ as their stated errors say.

    The default seed's misses are alike from study to study, so two other seeds are compared too.
    """
    rows = []
    for study, effect in enumerate(np.linspace(0, 1.1, studies)):
        frame = crossed(np.random.default_rng([1, study]), 40, 32, effect)
        seconds, (first,) = timed(lambda frame=frame: term_tests(frame, ACCURACY))
        (second,), (third,) = (term_tests(frame, ACCURACY, seed=n + study) for n in (1, 1001))
        z, of_others = (
            (one.value - second.value) / math.hypot(one.error, second.error)
            for one in (first, third)
        )
        row = {"log_bf": first.value, "error": first.error, "seconds": seconds}
        rows.append(row | {"z": z, "of others": of_others})
    table = pd.DataFrame(rows)
    row = {"studies": studies, "BF10 from": math.exp(table["log_bf"].min())}
    row |= {"to": math.exp(table["log_bf"].max()), "largest error": table["error"].max()}
    row |= {"RMS of z": math.sqrt((table["z"] ** 2).mean()), "largest z": table["z"].abs().max()}
    row |= {"between other seeds": math.sqrt((table["of others"] ** 2).mean())}
    row |= {"median seconds": table["seconds"].median(), "most": table["seconds"].max()}
    show("The stated errors", [row])


def _one_large(family, n_subjects, repeats):
    frame = crossed(np.random.default_rng(2), n_subjects, 120, 0.3, family, repeats, with_b=True)
    seconds, result = timed(lambda: crossbf.glm(frame, MAXIMAL))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    row = {"family": family, "subjects": n_subjects, "rows": len(frame), "seconds": seconds}
    return row | {"MB": megabytes, "largest error": result.tests["error"].max()}


def large():
    for n_subjects, repeats in ((60, 1), (60, 10), (600, 1)):
        rows = []
        for family in ("gaussian", "binomial"):
            with ProcessPoolExecutor(1) as fresh:  # so that each has its own peak of memory
                rows.append(fresh.submit(_one_large, family, n_subjects, repeats).result())
        show("The maximal 2 x 2 model, with 120 items", rows)


def _within(rng, n_trials, slope_sd):
    subject, a, _ = np.indices((30, 2, n_trials)).reshape(3, -1)
    eta = rng.normal(0, 0.7, 30)[subject] + (a - 0.5) * rng.normal(0, slope_sd, 30)[subject]
    return pd.DataFrame({"subject": subject, "a": np.array(["a1", "a2"])[a]}), eta


def _times(rng):
    frame, eta = _within(rng, 40, 0.4)
    return frame.assign(y=500 + 100 * eta + rng.normal(0, 150, eta.size))


def _answers(rng):
    frame, eta = _within(rng, 40, 0.8)
    return frame.assign(y=rng.random(eta.size) < expit(1 + eta))


def _counts(rng):
    """The variance is about six times the mean."""
    return pd.DataFrame({"a": ["a1", "a2"] * 40, "y": rng.poisson(rng.gamma(2, 5, 80))})


def _successes(rng):
    chances = rng.beta(4, 2, 80)
    return pd.DataFrame({"a": ["a1", "a2"] * 40, "y": rng.binomial(30, chances), "n": 30})


def _ceiling(rng):
    """From 82% to 99% correct, and additive in logits."""
    subject, a, _ = np.indices((60, 2, 60)).reshape(3, -1)
    b = subject % 2
    eta = 1.5 + 1.5 * a + 1.5 * b + rng.normal(0, 0.5, 60)[subject]
    levels = {"a": np.array(["hard", "easy"])[a], "b": np.array(["old", "young"])[b]}
    return pd.DataFrame({"subject": subject, **levels, "y": rng.random(eta.size) < expit(eta)})


def _patients(rng):
    """Eight patients differ three times as much as 32 controls do."""
    subject = np.arange(40).repeat(20)
    eta = rng.normal(0, np.where(np.arange(40) < 8, 1.8, 0.6))[subject]
    frame = pd.DataFrame({"subject": subject, "a": np.where(subject < 8, "patient", "control")})
    return frame.assign(y=rng.normal(eta), correct=rng.random(eta.size) < expit(eta))


# The last term of each formula has no effect.
WITHOUT_EFFECT = [
    ("times, slopes vary", _times, "y ~ a + (a | subject)", {}),
    ("times, slopes vary", _times, "y ~ a + (1 | subject)", {}),
    ("accuracy, slopes vary", _answers, "y ~ a + (a | subject)", {}),
    ("accuracy, slopes vary", _answers, "y ~ a + (1 | subject)", {}),
    ("overdispersed counts", _counts, "y ~ a", {"family": "poisson"}),
    ("overdispersed successes", _successes, "y ~ a", {"out_of": "n"}),
    ("additive near a ceiling", _ceiling, "y ~ a * b + (1 | subject)", {}),
    ("a small group varies more", _patients, "y ~ a + (1 | subject)", {}),
    ("a small group varies more", _patients, "correct ~ a + (1 | subject)", {}),
]


def false(studies=300):
    """The default analysis, with its Bayes factors computed to about 5%."""
    for name, simulate, formula, options in WITHOUT_EFFECT:
        keys, found = GlmSettings.for_frame({"formula": formula, **options}), []
        for study in range(studies):
            frame = simulate(np.random.default_rng([3, study]))
            roles = keys.roles_in_frame(frame)
            analysis = keys.analysis(roles, keys.load_frame(frame, roles))
            both = (analysis, analysis.classical)
            found.append([own.roughly_tested()[-1].log_bf10 for own in both])
        followed, as_written = (np.array(found) > math.log(10)).mean(axis=0)
        row = {"data": name, "formula": formula, "studies": studies}
        row |= {"BF10 > 10, %": 100 * followed, "as written, %": 100 * as_written}
        show("No effect", [row])


def growth(studies=100):
    """Two groups of 20 whose slopes differ by d SDs, beside the t-test of their own slopes."""
    group, time = np.repeat([0, 1], 20), stats.zscore(np.arange(6))
    labels = {"id": np.arange(40).repeat(6), "g": np.array(["a", "b"])[group].repeat(6)}
    for slope_sd, d in ((0.3, 0.8), (1, 0.8), (2, 0.8), (5, 0.8), (2, 0)):
        truth, rows = d * math.hypot(slope_sd, 6**-0.5), []
        for study in range(studies):
            rng = np.random.default_rng([5, study])
            slopes = 1 + truth * group + rng.normal(0, slope_sd, 40)
            y = rng.normal(0, 2, (40, 1)) + np.outer(slopes, time) + rng.normal(size=(40, 6))
            frame = pd.DataFrame({**labels, "time": np.tile(time, 40), "y": y.ravel()})
            result = crossbf.glm(frame, "y ~ time * g + (time | id)")
            estimate, (of_a, of_b) = result.coefficients.iloc[-1], np.split(y @ time / 6, 2)
            lower, upper = stats.ttest_ind(of_b, of_a).confidence_interval()
            bfs = result.tests["bf10"].iloc[-1], crossbf.ttest(of_b, of_a).bf10
            covered = estimate["lower"] < truth < estimate["upper"], lower < truth < upper
            rows.append((*bfs, *covered))
        ours, of_peer, covered, by_peer = np.transpose(rows)
        row = {"slope SD": slope_sd, "d": d, "median BF10": np.median(ours)}
        row |= {"t-test": np.median(of_peer), "BF10 > 10, %": 100 * (ours > 10).mean()}
        row |= {"covered, %": 100 * covered.mean(), "by t's, %": 100 * by_peer.mean()}
        show("Growth curves", [row])


def _from_priors(rng, family, has_effect):
    """Twelve subjects with six rows at each of two levels, as docs/methods.md states the model."""
    subject, a, _ = np.indices((12, 2, 6)).reshape(3, -1)
    contrast, m = (2 * a - 1) / math.sqrt(2), 6
    covariance = stats.invwishart.rvs(2, np.eye(2) / m, random_state=rng)
    own = rng.multivariate_normal([0, 0], covariance, 12)[subject]
    scale = 0.5 / math.sqrt(m) if family == "gaussian" else 0.5
    effect = scale * rng.standard_cauchy() if has_effect else 0
    eta = own[:, 0] + (effect + own[:, 1]) * contrast
    if family == "gaussian":
        y = eta + rng.normal(size=eta.size)
    elif family in ("binomial", "ordinal"):
        thresholds = np.sort(rng.normal(0, 3, 1 if family == "binomial" else 3))
        y = np.searchsorted(thresholds, eta + rng.logistic(size=eta.size))
        if np.unique(y).size <= thresholds.size:
            return None
    else:
        mean = np.exp(np.minimum(rng.normal(0, 10) + eta, 30))
        if family == "negative_binomial":
            shape = rng.exponential() ** -2
            mean *= rng.gamma(shape, 1 / shape, eta.size)
        y = rng.poisson(mean)
        if not 0 < y.max() < 1e6:
            return None
    return pd.DataFrame({"subject": subject, "a": np.array(["a1", "a2"])[a], "y": y})


def calibration(studies=200):
    """Data sets with an unused category, or with no counts or huge ones, are drawn again."""
    rows = []
    for family in FAMILIES:
        rng, log_bfs, truths, tried = np.random.default_rng(4), [], [], np.zeros(2)
        while len(truths) < studies:
            has_effect = bool(rng.integers(2))
            tried[int(has_effect)] += 1
            if (frame := _from_priors(rng, family, has_effect)) is not None:
                (found,) = term_tests(frame, "y ~ a + (a | subject)", ROUGH, family=family)
                log_bfs.append(found.value)
                truths.append(has_effect)
        # A Bayes factor among the data sets that are kept has each model's chance of those in it.
        kept = np.bincount(truths) / tried
        found = CalibrationScores.of(
            np.array(log_bfs) - math.log(kept[1] / kept[0]), np.array(truths)
        )
        row = {"family": family, "data sets": studies, "bias": found.bias, "error": found.error}
        rows.append(row | {"z": found.confidence})
    show("Data sets from each model's priors", rows)


def anova():
    """What the ANOVA's covariates and items would cost as formulas."""
    rng, rows = np.random.default_rng(5), []
    people = pd.DataFrame({"a": ["a1", "a2", "a3"] * 40, "x": rng.normal(size=120)})
    people["y"] = people["x"] + rng.normal(size=120)
    items = {"within": "a", "subject": "subject", "item": "item"}
    independent = "y ~ a + (a || subject) + (a || item)"
    designs = [("a covariate, 120 rows", people, {"between": "a", "covariates": "x"}, "y ~ a + x")]
    for shape in ((40, 32), (60, 120)):
        frame = crossed(rng, *shape, 0.3, "gaussian")
        designs.append(("{} subjects by {} items".format(*shape), frame, items, independent))
    for name, frame, roles, formula in designs:
        calls = {
            "anova": lambda f=frame, r=roles: crossbf.anova(f, "y", **r, errors="classical"),
            "glm": lambda f=frame, text=formula: crossbf.glm(f, text, errors="classical"),
        }
        row = {"design": name}
        for function, call in calls.items():
            call()  # loads its modules
            seconds, result = timed(call)
            row |= {f"{function}, seconds": seconds, f"{function}'s error": result.error}
        rows.append(row)
    show("The ANOVA beside the same design as a formula", rows)


if __name__ == "__main__":
    parts = (peer, errors, large, false, growth, calibration, anova)
    {part.__name__: part for part in parts}[sys.argv[1]](*map(int, sys.argv[2:]))

"""Every distribution that PyMC exports has a mass of one by quadrature, or is not trusted.

Nothing is compiled or sampled here. PyMC's density is evaluated on a grid, all at once.
"""

import inspect
import re
from contextlib import suppress
from itertools import product

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.special import logsumexp

from crossbf import InputError

pytestmark = [
    pytest.mark.pymc,
    pytest.mark.xdist_group("pymc"),
    pytest.mark.filterwarnings("ignore:::pymc", "ignore:::pytensor", "ignore:DensityDist"),
]

with suppress(ImportError):  # the marker then leaves these tests out, or fails them
    import pymc as pm
    import pytensor
    import pytensor.tensor as pt
    from pymc.pytensorf import join_nonshared_inputs
    from pytensor.graph.replace import vectorize_graph

    from crossbf.programs.pymc.priors import review

COV = np.array([[1.5, 0.4], [0.4, 0.8]])
PAIR, PATH = np.array([[0, 1], [1, 0]]), np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])

# Each distribution's arguments. None is 0 or 1, where a missing term would vanish.
SCALARS = {
    "AsymmetricLaplace": {"kappa": 1.5, "mu": 0.3, "b": 2},
    "Beta": {"alpha": 2.5, "beta": 3},
    "Cauchy": {"alpha": 0.3, "beta": 2},
    "ChiSquared": {"nu": 3},
    "ExGaussian": {"mu": 0.3, "sigma": 2, "nu": 1.5},
    "Exponential": {"lam": 0.7},
    "Gamma": {"alpha": 2.5, "beta": 3},
    "Gumbel": {"mu": 0.3, "beta": 2},
    "HalfCauchy": {"beta": 2},
    "HalfNormal": {"sigma": 2},
    "HalfStudentT": {"nu": 3, "sigma": 2},
    "Interpolated": {"x_points": np.array([-1.0, 0.5, 3]), "pdf_points": np.array([1.0, 4, 2])},
    "InverseGamma": {"alpha": 2.5, "beta": 3},
    "Kumaraswamy": {"a": 2.5, "b": 3},
    "Laplace": {"mu": 0.3, "b": 2},
    "LogNormal": {"mu": 0.3, "sigma": 0.7},
    "Lognormal": {"mu": 0.3, "sigma": 0.7},
    "Logistic": {"mu": 0.3, "s": 2},
    "LogitNormal": {"mu": 0.3, "sigma": 0.7},
    "Moyal": {"mu": 0.3, "sigma": 2},
    "Normal": {"mu": 0.3, "sigma": 2},
    "NormalMixture": {"w": [0.3, 0.7], "mu": [-1, 2], "sigma": [0.5, 2]},
    "Pareto": {"alpha": 2.5, "m": 1.5},
    "Rice": {"nu": 1.5, "sigma": 2},
    "SkewNormal": {"mu": 0.3, "sigma": 2, "alpha": 3},
    "SkewStudentT": {"a": 2.5, "b": 3, "mu": 0.3, "sigma": 2},
    "StudentT": {"nu": 3, "mu": 0.3, "sigma": 2},
    "Triangular": {"lower": -1, "c": 0.3, "upper": 2},
    "TruncatedNormal": {"mu": 0.3, "sigma": 2, "lower": -1, "upper": 2},
    "Uniform": {"lower": -1, "upper": 2},
    "VonMises": {"mu": 0.3, "kappa": 2},
    "Wald": {"mu": 1.5, "lam": 2, "alpha": 0.1},
    "Weibull": {"alpha": 2.5, "beta": 3},
}


def normal(**more):
    return pm.Normal.dist(0.3, 0.7, **more)


def mv_normal():
    return pm.MvNormal.dist([0.3, 0], COV)


def ordered(name, **given):
    order = pm.distributions.transforms.ordered
    return getattr(pm, name)("x", **given, shape=2, transform=order, initval=[0.2, 0.6])


def lkj(sd_dist, n=2):
    return pm.LKJCholeskyCov("x", n=n, eta=2.5, sd_dist=sd_dist, compute_corr=False)


def walk(name, **given):
    start = pm.MvNormal.dist([0.3], [[0.7]])
    return getattr(pm, name)("x", mu=[0.3], **given, init_dist=start, steps=1)


# The first word of each name is a distribution.
STRUCTURES = {
    "AR": lambda: pm.AR("x", [0.3, 0.6], 0.7, constant=True, init_dist=normal(), steps=1),
    "CAR": lambda: pm.CAR("x", np.full(3, 0.3), PATH, alpha=0.6, tau=2),
    "Dirichlet": lambda: pm.Dirichlet("x", np.array([2.5, 3, 4])),
    "EulerMaruyama": lambda: pm.EulerMaruyama(
        "x", 0.5, lambda x, k: (-k * x, 2), (0.3,), init_dist=normal(), steps=1
    ),
    "GARCH11": lambda: pm.GARCH11("x", 0.5, 0.3, 0.2, initial_vol=0.7, steps=1),
    "GaussianRandomWalk": lambda: pm.GaussianRandomWalk("x", 0.3, 2, init_dist=normal(), steps=1),
    "ICAR": lambda: pm.ICAR("x", PATH, sigma=0.7, zero_sum_stdev=0.4),
    "KroneckerNormal": lambda: pm.KroneckerNormal(
        "x", np.full(2, 0.3), covs=[COV, np.array([[2.0]])], sigma=0.7
    ),
    "LKJCholeskyCov": lambda: lkj(pm.LogNormal.dist(0.3, 0.4)),
    "LKJCorr": lambda: pm.LKJCorr("x", n=3, eta=2.5),
    "LKJCorr uniform": lambda: pm.LKJCorr("x", n=2, eta=1),
    "MatrixNormal": lambda: pm.MatrixNormal(
        "x", np.full((2, 1), 0.3), rowcov=COV, colcov=np.array([[2.0]])
    ),
    "Mixture of simplexes": lambda: pm.Mixture(
        "x", [0.3, 0.7], [pm.Dirichlet.dist([2, 3]), pm.Dirichlet.dist([5, 2])]
    ),
    "Mixture of ranges": lambda: pm.Mixture("x", [0.3, 0.7], [normal(), pm.Gamma.dist(3, 2)]),
    "Mixture of one range": lambda: pm.Mixture(
        "x", [0.3, 0.7], [pm.Uniform.dist(-1, 2), pm.Uniform.dist(-1, 2)]
    ),
    "MvGaussianRandomWalk": lambda: walk("MvGaussianRandomWalk", cov=np.array([[2.0]])),
    "MvNormal": lambda: pm.MvNormal("x", [0.3, 0], COV),
    "MvNormal by its precision": lambda: pm.MvNormal("x", [0.3, 0], tau=COV),
    "MvStudentT": lambda: pm.MvStudentT("x", 7, mu=[0.3, 0], scale=COV),
    "MvStudentTRandomWalk": lambda: walk("MvStudentTRandomWalk", nu=7, scale=np.array([[2.0]])),
    "RandomWalk": lambda: pm.RandomWalk(
        "x", init_dist=normal(), innovation_dist=pm.Logistic.dist(0.3, 0.7), steps=1
    ),
    "StickBreakingWeights": lambda: pm.StickBreakingWeights("x", alpha=2.5, K=2),
    "Truncated": lambda: pm.Truncated("x", pm.Gamma.dist(2.5, 3), lower=0.5),
    "Wishart": lambda: pm.Wishart("x", nu=5, V=COV / 5),
    "ZeroSumNormal": lambda: pm.ZeroSumNormal("x", 2, shape=3),
    "ZeroSumNormal on two axes": lambda: pm.ZeroSumNormal("x", 2, shape=(2, 3), n_zerosum_axes=2),
    "Normal in order": lambda: ordered("Normal", mu=np.full(2, 0.3), sigma=2),
    "Gamma in order": lambda: ordered("Gamma", alpha=2.5, beta=3),
}


def by_hand(value):
    return -(value**2)


def from_a_later_pymc():
    class LaterRV(pm.Normal.rv_type):
        pass

    pm.modelcontext(None).register_rv(LaterRV()(0.3, 2), "x")


STOPS = {
    "Censored": (lambda: pm.Censored("x", normal(), lower=0, upper=None), "point mass"),
    "HurdleGamma": (lambda: pm.HurdleGamma("x", psi=0.6, alpha=2, beta=3), "point mass"),
    "HurdleLogNormal": (lambda: pm.HurdleLogNormal("x", psi=0.6, sigma=2), "point mass"),
    "Mixture with a spike": (
        lambda: pm.Mixture("x", [0.3, 0.7], [pm.DiracDelta.dist(0.0), normal()]),
        "point mass",
    ),
    "ICAR with a scale": (lambda: pm.ICAR("x", PATH, pm.HalfNormal("s")), "multiply a pm.ICAR"),
}
DOUBTS = {
    "CustomDist": (lambda: pm.CustomDist("x", logp=by_hand, class_name="Mine"), "by hand"),
    "CustomDist that clips": (
        lambda: pm.CustomDist("x", dist=lambda size: pt.clip(normal(size=size), 0, 1)),
        "by hand",
    ),
    "CustomDist of observations": (
        lambda: pm.CustomDist("x", logp=by_hand, observed=[1.0, 2]),
        "likelihood that is written by hand",
    ),
    "DensityDist": (lambda: pm.DensityDist("x", logp=by_hand), "by hand"),
    "Flat": (lambda: pm.Flat("x"), "improper"),
    "HalfFlat": (lambda: pm.HalfFlat("x"), "improper"),
    "ICAR with an island": (lambda: pm.ICAR("x", np.pad(PAIR, (0, 1))), "do not touch"),
    "AR from anywhere": (lambda: pm.AR("x", [0.6], init_dist=pm.Flat.dist(), steps=1), "improper"),
    "Dirichlet without its transform": (
        lambda: pm.Dirichlet("x", [2, 3], default_transform=None),
        "transform",
    ),
    "LKJCholeskyCov with negative SDs": (lambda: lkj(normal()), "may be negative"),
    "LKJCholeskyCov from below zero": (lambda: lkj(pm.Uniform.dist(-1, 2)), "may be negative"),
    "Normal in order, unlike": (lambda: ordered("Normal", mu=[-1, 1]), "may cut"),
    "VonMises in order": (lambda: ordered("VonMises", mu=0.3, kappa=2), "may cut"),
    "PolyaGamma": (lambda: pm.PolyaGamma("x"), "PolyaGamma, that crossbf has not shown"),
    "Simulator": (lambda: pm.Simulator("x", lambda rng, size: rng.normal(size=size)), "not shown"),
    "Normal as a later PyMC extends it": (from_a_later_pymc, "Later, that crossbf has not shown"),
}
COUNTS = {
    "Bernoulli": {"p": 0.3},
    "BetaBinomial": {"n": 5, "alpha": 2.5, "beta": 3},
    "Binomial": {"n": 5, "p": 0.3},
    "Categorical": {"p": [0.2, 0.3, 0.5]},
    "DiracDelta": {"c": 2},
    "DirichletMultinomial": {"n": 5, "a": [2.5, 3]},
    "DiscreteUniform": {"lower": 2, "upper": 5},
    "DiscreteWeibull": {"q": 0.6, "beta": 1.5},
    "Geometric": {"p": 0.3},
    "HurdleNegativeBinomial": {"psi": 0.6, "mu": 2.5, "alpha": 3},
    "HurdlePoisson": {"psi": 0.6, "mu": 2.5},
    "HyperGeometric": {"N": 9, "k": 4, "n": 5},
    "Multinomial": {"n": 5, "p": [0.3, 0.7]},
    "NegativeBinomial": {"mu": 2.5, "alpha": 3},
    "OrderedLogistic": {"eta": 0.3, "cutpoints": [-1, 2]},
    "OrderedMultinomial": {"eta": 0.3, "cutpoints": [0.7], "n": 5},
    "OrderedProbit": {"eta": 0.3, "cutpoints": [-1, 2]},
    "Poisson": {"mu": 2.5},
    "ZeroInflatedBinomial": {"psi": 0.6, "n": 5, "p": 0.3},
    "ZeroInflatedNegativeBinomial": {"psi": 0.6, "mu": 2.5, "alpha": 3},
    "ZeroInflatedPoisson": {"psi": 0.6, "mu": 2.5},
}


@pytest.fixture(autouse=True)
def without_compiling():
    with pytensor.config.change_flags(mode="FAST_COMPILE", cxx=""), np.errstate(all="ignore"):
        yield


def modelled(state):
    with pm.Model() as model:
        state()
    return model


def line(n, reach):
    """The midpoint rule for the whole line, through sinh: its points and their log weights."""
    steps = (np.arange(n) + 0.5) * 2 * reach / n - reach
    return np.sinh(steps), np.log(np.cosh(steps) * 2 * reach / n)


def log_total(terms):
    """Far out, PyMC's arithmetic overflows. The bridge too takes that for no density."""
    return logsumexp(terms[np.isfinite(terms)])


def trusted_constant(model):
    found = review(model, [])
    assert not found.doubts
    return found.log_constant


def log_mass_of_scalar(state):
    """`state` takes a shape, and gets one element for each point of the grid."""
    (value,) = modelled(lambda: state(1)).value_vars
    # Without a transform that smooths them, edges and tails need a finer and a longer grid.
    points, weights = line(16_000, 9) if value.name in ("x", "x_circular__") else line(6000, 5)
    model = modelled(lambda: state(len(points)))
    if value.name == "x_circular__":  # test_pymc.py shows that the bridge takes one turn
        weights[np.abs(points) > np.pi] = -np.inf
    densities = pm.compile(model.value_vars, model.logp(sum=False)[0])(points)
    return log_total(densities + weights) + trusted_constant(model)


def test_the_cases_cover_all_that_pymc_exports():
    exported = {
        name
        for name in pm.distributions.__all__
        if inspect.isclass(kind := getattr(pm.distributions, name)) and hasattr(kind, "dist")
    }
    covered = {name.split()[0] for name in SCALARS | STRUCTURES | STOPS | DOUBTS | COUNTS}
    assert exported - covered == {"Distribution", "Continuous", "Discrete"}


@pytest.mark.parametrize("name", SCALARS)
def test_a_scalar_prior_has_a_mass_of_one_also_without_its_transform_and_truncated(name):
    kind, given = getattr(pm, name), SCALARS[name]
    forms = [
        lambda n: kind("x", **given, shape=n),
        lambda n: kind("x", **given, shape=n, default_transform=None),
    ]
    with suppress(NotImplementedError):  # PyMC cannot truncate a mixture, or without a cdf
        pm.Truncated.dist(kind.dist(**given), 0.4)
        pm.logcdf(kind.dist(**given), 0.5)
        forms += [
            lambda n, ends=ends: pm.Truncated("x", kind.dist(**given), *ends, shape=n)
            for ends in [(0.4, 1.9), (0.4, None), (None, 1.9)]
        ]
    assert list(map(log_mass_of_scalar, forms)) == pytest.approx([0] * len(forms), abs=2e-3)


@pytest.mark.parametrize("name", STRUCTURES)
def test_a_structured_prior_has_a_mass_of_one(name):
    model = modelled(STRUCTURES[name])
    start = model.initial_point()
    (logp,), point = join_nonshared_inputs(start, [model.logp()], model.value_vars)
    dimensions = sum(value.size for value in start.values())
    steps, weights = line(*{1: (200, 4), 2: (36, 3.3), 3: (16, 2.4)}[dimensions])
    grid, points = np.array(list(product(range(len(steps)), repeat=dimensions))), pt.matrix()
    densities = pm.compile([points], vectorize_graph(logp, {point: points}))(steps[grid])
    mass = log_total(densities + weights[grid].sum(axis=1)) + trusted_constant(model)
    assert mass == pytest.approx(0, abs=5e-3)


@pytest.mark.parametrize("name", STOPS)
def test_a_prior_that_is_surely_wrong_stops_until_the_author_vouches(name):
    state, cause = STOPS[name]
    with pytest.raises(InputError, match=f"(?s){cause}.*vouch"):
        review(model := modelled(state), [])
    assert not review(model, ["x"]).doubts


@pytest.mark.parametrize("name", DOUBTS)
def test_any_other_density_is_not_trusted(name):
    state, cause = DOUBTS[name]
    assert cause in review(modelled(state), []).doubts["x"].problems[0]


@pytest.mark.parametrize("name", COUNTS)
def test_a_likelihood_of_counts_sums_to_one(name):
    counts = np.column_stack([range(6), range(5, -1, -1)]) if "Multi" in name else np.arange(80)
    model = modelled(lambda: getattr(pm, name)("y", **COUNTS[name], observed=counts))
    mass = log_total(model.compile_logp(sum=False)({})[0]) + trusted_constant(model)
    assert mass == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    "state",
    [
        lambda y: pm.Censored("y", normal(), lower=0, upper=None, observed=y),
        lambda y: pm.HurdleGamma("y", psi=0.6, alpha=2, beta=3, observed=y),
    ],
)
def test_observations_may_fall_on_a_point_mass(state):
    points, weights = (half[1000:] for half in line(2000, 4))
    model = modelled(lambda: state(np.append(points, 0)))
    terms = model.compile_logp(sum=False)({})[0] + np.append(weights, 0)
    assert log_total(terms) + trusted_constant(model) == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("stored", [np.array, sparse.csr_matrix])
def test_observations_with_a_car_get_its_constant_for_each_row(stored):
    y = np.random.default_rng(0).normal(size=(4, 3))
    model = modelled(lambda: pm.CAR("y", np.zeros(3), stored(1.0 * PATH), 0.6, 2, observed=y))
    covariance = np.linalg.inv(2 * (np.diag([1, 2, 1]) - 0.6 * PATH))
    expected = stats.multivariate_normal.logpdf(y, cov=covariance).sum()
    assert model.compile_logp()({}) + trusted_constant(model) == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore:Data in y contains missing values")
def test_a_missing_observation_is_integrated_out():
    model = modelled(lambda: pm.MvNormal("y", [0.3, 0], COV, observed=[np.nan, 0.7]))
    logp, (points, weights) = model.compile_logp(), line(60, 3.3)
    terms = np.array([logp({"y_unobserved": [point]}) for point in points]) + weights
    expected = stats.norm.logpdf(0.7, 0, np.sqrt(COV[1, 1]))
    assert log_total(terms) + trusted_constant(model) == pytest.approx(expected, abs=1e-4)


def with_sd(sd):
    return pm.Normal("y", 0, sd, observed=[0.3, 2])


@pytest.mark.parametrize(
    ("state", "lost"),
    [
        (lambda: with_sd(pm.Normal("x", 1, 2)), stats.norm.cdf(-0.5)),
        (lambda: with_sd(pm.HalfNormal("s", pm.Cauchy("x", 0, 1))), 0.5),
        (lambda: pm.Binomial("y", 9, 0.5 + pm.Uniform("x", -1, 1) / 1.5, observed=3), 0.25),
        (lambda: with_sd(pt.sqrt(pm.Normal("x"))), 0.5),
    ],
    ids=["a normal SD", "a hyperparameter", "a linear probability", "a root"],
)
def test_a_prior_that_another_distribution_cuts_stops(state, lost):
    with pytest.raises(InputError, match="of the prior of x") as stop:
        review(model := modelled(state), [])
    share = int(re.search(r"about (\d+)%", str(stop.value))[1]) / 100
    assert share == pytest.approx(lost, abs=0.08)
    assert not review(model, ["x"]).doubts


@pytest.mark.parametrize(
    "state",
    [
        lambda: with_sd(pm.Normal("x", 10, 2)),
        lambda: with_sd(pt.exp(pm.Normal("x", 0, 1000))),
        lambda: with_sd(pm.Gamma("x", 0.001, 0.001) ** -0.5),
        lambda: pm.OrderedLogistic("y", 0, ordered("Normal"), observed=[0, 2]),
    ],
    ids=["far from zero", "underflow", "a vague precision", "cutpoints"],
)
def test_a_prior_that_stays_in_range_is_not_taken_for_cut(state):
    assert not review(modelled(state), []).doubts

"""The distributions of PyMC whose densities are known to be complete, or what they lack.

A class belongs here only if tests/backends/test_pymc_distributions.py integrates it. Any other is
not trusted, nor is a subclass.
"""

import math
import warnings
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions import mixture, multivariate, transforms
from pymc.distributions.custom import CustomDistRV, CustomSymbolicDistRV
from pymc.distributions.distribution import PartialObservedRV, SymbolicRandomVariable
from pytensor.graph.traversal import ancestors
from pytensor.tensor.random.op import RandomVariable
from scipy.sparse import csgraph, issparse

from crossbf.numerics.arrays import LOG_2PI


def _classes(names: str) -> set[type]:
    return {getattr(pm, name).rv_type for name in names.split()}


_CONTINUOUS = _classes(
    """AsymmetricLaplace Beta Cauchy ExGaussian Exponential Gamma Gumbel HalfCauchy HalfNormal
    HalfStudentT Interpolated InverseGamma Kumaraswamy Laplace LogNormal Logistic Moyal Normal
    Pareto Rice SkewNormal SkewStudentT StudentT Triangular TruncatedNormal Uniform VonMises Wald
    Weibull Dirichlet GARCH11 KroneckerNormal LKJCorr MatrixNormal MvNormal MvStudentT
    StickBreakingWeights Wishart ZeroSumNormal"""
)
_DISCRETE = _classes(
    """Bernoulli BetaBinomial Binomial Categorical DiracDelta DirichletMultinomial DiscreteUniform
    DiscreteWeibull Geometric HyperGeometric Multinomial NegativeBinomial Poisson"""
)
# Observations may fall on their point masses, but no sampler takes a parameter there.
_WITH_POINT_MASS = {pm.Censored.rv_type, mixture._HurdleRV, pm.DiracDelta.rv_type}
_IMPROPER = _classes("Flat HalfFlat")
_SPATIAL = _classes("CAR ICAR")
# These are complete if their parts are, which stand at these places among their inputs.
_PARTS = {
    pm.Mixture.rv_type: slice(2, None),
    mixture._HurdleRV: slice(2, None),
    pm.Censored.rv_type: slice(0, 1),
    pm.RandomWalk.rv_type: slice(0, 2),
    pm.AR.rv_type: slice(2, 3),
    pm.EulerMaruyama.rv_type: slice(0, 1),
    multivariate._LKJCholeskyCovRV: slice(3, 4),
    PartialObservedRV: slice(0, 1),
}
_MAY_BE_CUT = "has a transform that may cut its prior. To cut a prior, use pm.Truncated"


class NotShown(Exception):
    """A density is not shown to integrate to one. The text follows the variable's name.

    If it `is_fault`, more than a constant is wrong, which no other model can cancel.
    """

    def __init__(self, problem: str, is_fault: bool = False) -> None:
        super().__init__(problem)
        self.is_fault = is_fault


def lacking_constant(variable: Any, transform: Any, is_observed: bool = False) -> float:
    """Give the log constant that completes a variable's density, or raise `NotShown`."""
    is_spatial = type(variable.owner.op) in _SPATIAL
    if not is_spatial:
        _check_density(variable, is_observed)
    if not is_observed and not _keeps_the_mass(variable, transform):
        raise NotShown(_MAY_BE_CUT)
    return _spatial_constant(variable) if is_spatial else 0.0


def evaluated(expression: Any) -> Any:
    """Compute an expression without compiling it."""
    return expression.eval(mode="FAST_COMPILE")


def unconstrained(model: pm.Model, variable: Any) -> Any:
    """Give the expression for a free variable on the unconstrained scale."""
    transform = model.rvs_to_transforms[variable]
    return transform.forward(variable, *variable.owner.inputs) if transform else variable


def operations_in(*expressions: Any) -> list[Any]:
    """List all the operations by which some expressions are computed."""
    return [ancestor.owner for ancestor in ancestors(expressions) if ancestor.owner]


def _check_density(variable: Any, is_observed: bool) -> None:
    """Look at a distribution and at its unnamed parts, such as a random walk's start."""
    op, role = variable.owner.op, "likelihood" if is_observed else "prior"
    kind = type(op)
    if kind in _IMPROPER:
        raise NotShown(f"has an improper {role}")
    if kind in _WITH_POINT_MASS and not is_observed:
        raise NotShown(
            "has a prior with a point mass, which no sampler visits. To cut a prior, use "
            "pm.Truncated. To allow an exact value, fit that as a model of its own",
            is_fault=True,
        )
    parts = _parts(variable)
    if not parts and kind not in _CONTINUOUS | _DISCRETE:
        if isinstance(op, CustomDistRV | CustomSymbolicDistRV):
            raise NotShown(f"has a {role} that is written by hand, and may lack a constant")
        name = kind.__name__.removesuffix("RV")
        raise NotShown(f"has a {role}, {name}, that crossbf has not shown to integrate to one")
    for part in parts:
        _check_density(part, is_observed)
        if kind is not pm.Mixture.rv_type and not (is_observed or _keeps_the_mass(part, None)):
            raise NotShown("has a prior with a part that lacks the transform which it needs")
    if kind is multivariate._LKJCholeskyCovRV and not _is_positive(*parts):
        raise NotShown(
            "has an sd_dist that may be negative, and loses its mass there. Use one for positive "
            "numbers, such as pm.HalfNormal"
        )


def _parts(variable: Any) -> list[Any]:
    """List the distributions that a known kind of compound is made of, and none for any other."""
    op, inputs = variable.owner.op, variable.owner.inputs
    if type(op) is pm.Truncated.rv_type:
        return [op.base_rv_op.make_node(*inputs[:-2]).default_output()]
    if isinstance(op, CustomSymbolicDistRV) and op.inline_logprob:
        inner = op.inner_outputs[0].owner
        # This is how PyMC states its LogitNormal.
        is_logit = inner.op == pt.sigmoid and inner.inputs[0].owner
        return inner.inputs if is_logit else []
    return inputs[_PARTS.get(type(op), slice(0))]


def default_transform(variable: Any) -> Any:
    """Give the transform that PyMC chooses for a distribution."""
    with warnings.catch_warnings(action="ignore"):  # of a mixture that has none
        return transforms._default_transform(variable.owner.op, variable)


def _keeps_the_mass(variable: Any, transform: Any) -> bool:
    """Whether a transform reaches all the values of a distribution, and no others have density."""
    op, default = variable.owner.op, default_transform(variable)
    if transform is None:
        # A density of single numbers is zero outside its range. That of a simplex has no volume.
        return op.ndim_supp == 0 or (
            default is None and all(_keeps_the_mass(part, None) for part in _parts(variable))
        )
    if type(transform) is not type(default):
        return False
    if not isinstance(transform, transforms.IntervalTransform):
        return True
    if type(op) is pm.Mixture.rv_type and len(_parts(variable)) == 1:
        return False  # PyMC does not compare the bounds of components that are given as one
    # A distribution's own bounds all come from one function, and a user's from another.
    return transform.args_fn.__code__ is default.args_fn.__code__


def _is_positive(variable: Any) -> bool:
    """Whether a distribution has no mass below zero."""
    transform = default_transform(variable)
    if not isinstance(transform, transforms.IntervalTransform):
        return transform in (transforms.log, transforms.logodds, transforms.simplex)
    lower, _ = transform.args_fn(*variable.owner.inputs)
    return lower is not None and _is_fixed(lower) and bool(np.all(evaluated(lower) >= 0))


def _is_fixed(expression: Any) -> bool:
    """Whether no random variable goes into an expression."""
    ops = (node.op for node in operations_in(expression))
    return not any(isinstance(op, RandomVariable | SymbolicRandomVariable) for op in ops)


def _spatial_constant(variable: Any) -> float:
    """Give what a CAR or an ICAR lacks. Both are normal, so their height at the centre is known."""
    given = variable.owner.op.dist_params(variable.owner)
    is_intrinsic = type(variable.owner.op) is pm.ICAR.rv_type
    if not all(map(_is_fixed, given if is_intrinsic else given[1:2])):
        raise NotShown(
            "has a density that PyMC leaves without a term in its parameters. Keep W fixed, and "
            "multiply a pm.ICAR by its scale in place of giving it sigma",
            is_fault=True,
        )
    adjacency = evaluated(given[0 if is_intrinsic else 1])
    adjacency = np.squeeze(adjacency.toarray() if issparse(adjacency) else adjacency)
    centre, precision = np.zeros(len(adjacency)), np.diag(adjacency.sum(axis=0))
    if is_intrinsic:
        if csgraph.connected_components(adjacency)[0] > 1:
            raise NotShown("has an improper prior, as its map has parts that do not touch")
        sigma, spread = (evaluated(number).item() for number in given[1:])
        plain = pm.ICAR.dist(adjacency, sigma, spread)
        precision = (precision - adjacency) / sigma**2 + (spread * len(centre)) ** -2
    else:  # what it lacks is the same for every alpha and tau
        plain = pm.CAR.dist(centre, adjacency, alpha=0.0, tau=1.0)
    height = (np.linalg.slogdet(precision)[1] - len(centre) * LOG_2PI) / 2
    copies = math.prod(shape_of(variable)[:-1])
    return copies * (height - evaluated(pm.logp(plain, centre)).item())


def shape_of(variable: Any) -> tuple[int, ...]:
    """Give the shape of a random variable."""
    return tuple(map(int, evaluated(variable.shape)))

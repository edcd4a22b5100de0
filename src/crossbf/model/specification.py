"""What a model assumes, and which models are compared. Nothing here says how to compute them."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import TYPE_CHECKING, Self

from crossbf.model.priors import Region

if TYPE_CHECKING:
    from crossbf.model.families import Family


@dataclass(frozen=True)
class Prior:
    """The prior of a term's standardised coefficients.

    It is a t distribution with this `location`, `scale` and `df`, cut to `regions`. One degree of
    freedom gives the default Cauchy prior, and infinitely many give a normal one. A family whose
    parameter is bounded, such as a correlation's, states the shape that `scale` sets.
    """

    scale: float
    regions: tuple[Region, ...] = (Region(),)
    location: float = 0.0
    df: float = 1.0

    @property
    def side(self) -> int:
        """+1 if it is cut to all positive values, -1 if to all negative ones, and otherwise 0."""
        return self.regions[0].side if len(self.regions) == 1 else 0


@dataclass(frozen=True)
class Term:
    """A set of coefficients that share a prior: a main effect, an interaction, or some slopes.

    `columns` names the table's columns that it is built from. With a `grouping` column, such as the
    subject's, it is a random effect: each level of that column has coefficients of its own.
    """

    name: str
    columns: tuple[str, ...]
    prior: Prior
    grouping: str | None = None

    def with_scale(self, scale: float) -> Self:
        """The same term, with another scale for its prior."""
        return replace(self, prior=replace(self.prior, scale=scale))


class Variances(Enum):
    """Whether the residuals of all groups have one variance."""

    EQUAL = auto()
    UNEQUAL = auto()


@dataclass(frozen=True)
class Model:
    """A named set of assumptions about a response.

    Attributes
    ----------
    family
        The response's distribution, given the sum of the terms. It is None where an analysis has a
        likelihood of its own, as a correlation does.
    constraints
        A hypothesis about the means, such as "low < high", to which the prior is cut.
    random_factors
        Whether a factor's levels each have an effect of their own, where fixed ones sum to zero.
    unit
        The unit in which the default priors measure an effect, in residual SDs. Where single trials
        are analysed, it is the noise of a subject's mean.
    """

    name: str
    response: str = ""
    terms: tuple[Term, ...] = ()
    family: "Family | None" = None
    variances: Variances = Variances.EQUAL
    constraints: str = ""
    random_factors: bool = False
    unit: float = 1.0

    def without(self, *dropped: Term, name: str) -> "Model":
        """The same model with these terms' coefficients fixed at zero."""
        kept = tuple(term for term in self.terms if term not in dropped)
        return replace(self, name=name, terms=kept)


@dataclass(frozen=True)
class Comparison:
    """A question that one Bayes factor answers: `model` against another.

    `name` says what is asked about, such as an effect, a hypothesis or an assumption.
    """

    name: str
    model: Model
    against: Model

    @property
    def names(self) -> tuple[str, str]:
        """The two models' names, by which every route's estimate is filed."""
        return self.model.name, self.against.name

    @property
    def tested_terms(self) -> tuple[Term, ...]:
        """The terms that `model` has and the other lacks."""
        return tuple(term for term in self.model.terms if term not in self.against.terms)


def term_comparison(full: Model, term: Term) -> Comparison:
    """Return the test of a term: the full model against itself without that one term."""
    reduced = full.without(term, name=f"the full model without {term.name}")
    return Comparison(term.name, full, reduced)

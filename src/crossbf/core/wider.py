"""An analysis under the wider model. It stands in for a classical one, and asks what that asks."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from crossbf import apa
from crossbf.backends.stan.model import StanModel
from crossbf.core.analysis import Replicable, TrueEffect
from crossbf.core.assumptions import MOST_ROWS_NAMED, why_wider
from crossbf.core.curves import CURVE_SECONDS, Curves, Evidence, title_of
from crossbf.core.weighing import Weighable
from crossbf.data.descriptives import Groups
from crossbf.errors import InputError
from crossbf.models.linear.terms import effect_of
from crossbf.models.priors import Region
from crossbf.models.specification import Comparison, Model
from crossbf.models.wider.assumptions import Weighing, can_be_fitted
from crossbf.models.wider.evidence import Priors, WiderModel
from crossbf.models.wider.reweighting import TAIL_DF
from crossbf.numerics.arrays import Ints
from crossbf.routes import SavageDickey, ShareOfDraws
from crossbf.routes.bayesfactor import Renamed
from crossbf.routes.exact import Integral
from crossbf.routes.route import DirectRoute, Route, Unavailable
from crossbf.routes.sampled import Bridge, Programs

if TYPE_CHECKING:
    from crossbf.data.simulate import Population
    from crossbf.models.wider.posterior import Posterior

CITED = "Lange et al., 1989"
_CURVE_TOLERANCE = 0.05  # finer than a plot can show
_ONLY_CLASSICAL = (
    "This route has only the classical model, and the results come from a wider one. "
    "To run it, set errors to classical."
)


def robust(comparison: Comparison) -> Comparison:
    """Return the same comparison, with the wider model's errors in both models."""
    model, against = (
        replace(own, errors="robust") for own in (comparison.model, comparison.against)
    )
    return Comparison(comparison.name, model, against)


def _as_classical(comparison: Comparison) -> Comparison:
    """Name the model so that its rows stay apart from the wider model's."""
    model = replace(comparison.model, name=f"{comparison.model.name} (classical)")
    return replace(comparison, model=model)


class WiderAnalysis(Replicable):
    """What all kinds share under the wider model: its tests, its words, its curves and its audits.

    A kind adds its `result` and its `plots`. Stan audits the wider model, and R the classical one.
    """

    def __init__(self, classical: Weighable, weighing: Weighing) -> None:
        self.classical, self.weighing, self.data = classical, weighing, classical.data
        self.model = WiderModel(weighing.wider)

    @property
    def groups(self) -> Groups | None:
        return self.classical.groups

    @cached_property
    def headline(self) -> Comparison:
        return robust(self.classical.headline)

    @property
    def tests(self) -> list[Comparison]:
        """The comparisons behind the findings."""
        return [self.headline]

    def priors_of(self, model: Model) -> Priors:
        """Return the prior of each tested term that a model holds."""
        return {effect_of(term): term.prior for term in model.terms}

    def log_bf(self, comparison: Comparison) -> tuple[float, float]:
        """Return a comparison's log Bayes factor under the wider model, and its error."""
        return self.model.log_bf(*map(self.priors_of, (comparison.model, comparison.against)))

    @cached_property
    def posterior(self) -> "Posterior":
        """That of the headline's model, with no restriction on an effect's sign or size."""
        from crossbf.models.wider.posterior import Posterior

        priors = self.priors_of(self.headline.model).items()
        uncut = {term: replace(prior, regions=(Region(),)) for term, prior in priors}
        return Posterior(self.model, uncut)

    # Words

    def shared_fields(self, remarks: Iterable[str]) -> dict[str, Any]:
        """Return the fields of the result that say how it stands to the classical one."""
        classical, weighed = self.classical.result, self.classical.weighed
        tests = [(test.effect, test.log_bf10) for test in classical.tested]
        # Only the effects' own tests are named, and not a regression's overall one before them.
        tests = tests[-len(self.tests) :]
        discounted = self.weighing.discounted
        named = list(map(self.classical.name_subject, discounted[:MOST_ROWS_NAMED]))
        return {
            "remarks": (why_wider(weighed, tests, named, len(discounted) - len(named)), *remarks),
            "weighed": weighed,
            "classical": classical,
            "analysis": self,
        }

    def restated(self, remarks: Iterable[str]) -> dict[str, Any]:
        """Return all fields of a result with one test: the classical ones, but for the evidence."""
        classical, (log_bf10, error) = self.classical.result, self.log_bf(self.headline)
        own = {field.name: getattr(classical, field.name) for field in fields(classical)}
        return own | self.shared_fields(remarks) | {"log_bf10": log_bf10, "error": error}

    def with_method(self, passage: apa.Passage) -> apa.Passage:
        """Add to a passage why the wider model was used, and what it is."""
        cited = [CITED] if self.has_heavy_tails else []
        sentences = apa.with_description(passage.remarks[0], self.method)
        return replace(passage, on_assumptions=sentences, cited=[*passage.cited, *cited])

    @property
    def method(self) -> str:
        """The sentence for a paper on what the wider model allows."""
        scores, allowed = self.model.scores, []
        if len(scores.strata) > 1:
            free = any(own.width > 1 and own.free_covariance for own in scores.strata)
            covariance = " covariance matrix" if free else ""
            allowed.append(f"gave each within-subjects effect its own error{covariance}")
        if len(scores.strata) > 1 and scores.strata[0].covariates:
            allowed.append("let the covariates' slopes differ between and within subjects")
        if scores.has_own_slopes:
            allowed.append("gave each group its own slopes")
        if any(own.unequal_spreads for own in scores.strata):
            follows = ["groups"] if scores.groups.any() else []
            if scores.spread_columns.shape[1] > scores.groups.max():
                n_predictors = scores.spread_columns.shape[1] - scores.groups.max()
                follows.append("predictor" if n_predictors == 1 else "predictors")
            allowed.append(f"let the errors' SD vary with the {' and '.join(follows)}")
        if any(own.term is None and own.prior is None for own in scores.strata[0].columns[1:]):
            allowed.append("set aside each outlier whose predictors were also extreme")
        if not self.has_heavy_tails:
            return f"This model {apa.joined([*allowed, 'had normal errors'])}."
        allowed.append(f"had Student t errors with {TAIL_DF:g} degrees of freedom ({CITED})")
        return (
            f"This model {apa.joined(allowed)}. Its estimates therefore describe typical "
            "values, which outliers hardly move."
        )

    @property
    def has_heavy_tails(self) -> bool:
        return any(stratum.heavy_tails for stratum in self.model.scores.strata)

    # Curves

    @property
    def arrivals(self) -> Ints:
        """The turn at which each subject of the scores came in, from 0."""
        return np.arange(self.model.scores.n)

    @property
    @abstractmethod
    def counted(self) -> str:
        """What the scores' subjects are called on the axis of a curve."""

    def rescaled(self, model: Model, multiple: float) -> Model:
        """Multiply the prior scale of each of a model's terms."""
        terms = (
            replace(term, prior=replace(term.prior, scale=term.prior.scale * multiple))
            for term in model.terms
        )
        return replace(model, terms=tuple(terms))

    def curves(self) -> Curves:
        """Return each test's evidence as the prior widens, and as the subjects come in."""
        scores, arrivals = self.model.scores, self.arrivals

        def evidence(model: WiderModel, multiple: float) -> Evidence:
            def priors(own: Model) -> Priors:
                return self.priors_of(self.rescaled(own, multiple))

            return {t.name: model.log_bf(priors(t.model), priors(t.against))[0] for t in self.tests}

        def at_multiple(multiple: float) -> Evidence:
            if np.isclose(multiple, 1):
                return evidence(self.model, 1)
            return evidence(WiderModel(scores, _CURVE_TOLERANCE), multiple)

        def on_first(size: int) -> Evidence:
            if size > arrivals.max():
                return evidence(self.model, 1)
            if not can_be_fitted(part := scores.of_subjects(arrivals < size)):
                raise InputError("These subjects are too few for the wider model.")
            return evidence(WiderModel(part, _CURVE_TOLERANCE), 1)

        tested = self.priors_of(self.headline.model)
        # The tested terms come first, and the axis shows their scale as the user gave it.
        scales = {term.prior.scale for term in self.headline.model.terms[: len(tested)]}
        seconds = (len(self.tests) + 1) * self.model.seconds
        n_points = int(CURVE_SECONDS / seconds)
        n_scales, n_sizes = 9 if n_points >= 9 else 3, int(np.clip(n_points, 4, 40))
        each = "Each effect: the full model against the full model without it"
        return Curves(
            title=each if len(self.tests) > 1 else title_of(self.headline),
            at_multiple=at_multiple,
            scale=scales.pop() if len(scales) == 1 else None,
            on_first=on_first,
            first=3,
            last=int(arrivals.max()) + 1,
            counted=self.counted,
            n_scales=n_scales,
            n_sizes=n_sizes,
        )

    # Routes

    @cached_property
    def _of_classical(self) -> dict[Comparison, Comparison]:
        return {_as_classical(own): own for own in self.classical.comparisons}

    @property
    def _audited(self) -> list[Comparison]:
        return list(dict.fromkeys([self.headline, *self.tests]))

    @property
    def comparisons(self) -> list[Comparison]:
        return [*self._audited, *self._of_classical]

    def integrate(self, comparison: Comparison) -> Integral:
        if comparison in self._of_classical:
            return self.classical.integrate(self._of_classical[comparison])
        return Integral(*self.log_bf(comparison), "Integrated under the wider model.")

    def in_stan(self) -> list[Route]:
        from crossbf.backends.stan.wider import wider_cost, wider_program

        def program(model: Model) -> StanModel:
            return wider_program(self.model, self.priors_of(model))

        seconds, size = wider_cost(self.model.scores)
        programs = Programs(program, seconds * (len(self._audited) + 1), size)
        others = [
            Unavailable(own, self.headline, _ONLY_CLASSICAL) for own in (SavageDickey, ShareOfDraws)
        ]
        return [Bridge(programs, self._audited), *others]

    def in_r(self) -> list[DirectRoute]:
        return [Renamed(route, _as_classical) for route in self.classical.in_r()]

    def truths_in(self, population: "Population") -> list[TrueEffect]:
        assert isinstance(self.classical, Replicable)
        return self.classical.truths_in(population)

    def exact_cost(self) -> float:
        assert isinstance(self.classical, Replicable)
        return self.classical.exact_cost()

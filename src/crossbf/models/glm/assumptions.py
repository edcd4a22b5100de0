"""The usual mistakes in a formula: a slope that it omits, and counts that vary more than it allows.

Either makes the rows seem more independent than they are, and so gives false evidence.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from crossbf.errors import InputError
from crossbf.models.glm.design import Design
from crossbf.models.glm.evidence import ROUGH, Fit, refine
from crossbf.models.glm.formula import INTERCEPT, written
from crossbf.models.glm.terms import EACH_ROW, GroupTerm, group_terms

NO_OVERDISPERSION = "no overdispersion"


@dataclass(frozen=True)
class Widening:
    """One way to relax a model: a further group term or, without one, the negative binomial."""

    term: GroupTerm | None

    @property
    def assumption(self) -> str:
        """What the narrower model takes for granted."""
        if self.term is None or self.term.by == EACH_ROW:
            return NO_OVERDISPERSION
        return f"the same effect of {written(self.term.columns)} for every {self.term.grouping}"

    def applied_to(self, design: Design) -> Design:
        model = design.model
        if self.term is None:
            return design.with_model(replace(model, family="negative_binomial"))
        return design.with_terms([*model.terms, self.term])


@dataclass(frozen=True)
class Weighed:
    """The evidence for a widening, and so against its assumption."""

    widening: Widening
    log_bf: float
    error: float


def widenings(design: Design) -> list[Widening]:
    """All that the design allows, in an order that does not depend on the formula's."""
    return [*_for_overdispersion(design), *map(Widening, design.omitted_slopes())]


def _for_overdispersion(design: Design) -> Iterator[Widening]:
    if any(design.n_levels(term.by) == design.n for term in group_terms(design.model)):
        return  # each row has an effect of its own already
    if design.model.family == "poisson":
        yield Widening(None)
    elif design.response.trials.max() > 1:
        yield Widening(design.group_term(INTERCEPT, EACH_ROW))


def weigh(fit: Fit, tick: Callable[[], object]) -> tuple[list[Weighed], Fit]:
    """Weigh each widening in turn, and keep it for the next if the data favour it.

    The second result is the fit with all that were kept, which is `fit` itself if none was.
    """
    weighed, evidence = [], None
    for widening in widenings(fit.design):
        evidence = evidence or fit.log_evidence()[0]
        try:
            wider = Fit(widening.applied_to(fit.design), fit.seed)
            (of_wider,) = wider.log_evidence()
        except InputError as error:
            raise InputError(
                f"The formula assumes {widening.assumption}, and a model without that assumption "
                f"failed: {error} To fit the formula unchecked, set errors to classical."
            ) from None
        (found,) = refine([of_wider - evidence], ROUGH)
        weighed.append(Weighed(widening, found.value, found.error))
        tick()
        if found.value > 0:
            fit, evidence = wider, of_wider
    return weighed, fit

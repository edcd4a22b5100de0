"""The keys that say which ANOVA is meant."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Literal

from crossbf.analyses.keys.common import ContinuousKey, ErrorsKey, VariancesKey, variance_conflicts
from crossbf.data.source import Roles
from crossbf.model.covariates import MAX_COLUMNS
from crossbf.questions.keys import Questions
from crossbf.settings import (
    BY_SHAPE,
    Distinct,
    Flag,
    Keyed,
    KeysOf,
    Listed,
    Name,
    One,
    Scale,
    Settings,
    key,
)

EffectsKey = Annotated[
    Literal["fixed", "random"],
    key("fixed", "random widens the default scale from 0.5 to 1", Flag("fixed|random")),
]
TermScalesKey = Annotated[
    Annotated[One[Scale] | Keyed[dict[Name, Scale]], BY_SHAPE] | None,
    key(None, "the priors' width, or by term: A=0.5 A:B=wide", Flag("R", "+", pairs=str)),
]


class AnovaOptions(Settings):
    """The prior, the factors, what is done with trials and incomplete subjects, and follow-ups."""

    effects: EffectsKey
    scale: TermScalesKey
    errors: ErrorsKey
    variances: VariancesKey
    questions: KeysOf[Questions]
    between: Listed[Name] = key([], "factors on which subjects differ", Flag("A", "+"))
    within: Listed[Name] = key([], "factors that vary within a subject", Flag("C", "+"))
    covariates: Distinct[Name] = key(
        [], "measurements to adjust for", Flag("X", "+"), max_length=MAX_COLUMNS
    )
    item: Name | None = key(None, "the column of stimuli, such as words", Flag("I"))
    x_axis: Name | None = key(None, "the factor along the interaction plot's x axis")
    slopes: bool = key(True, "false gives anovaBF's model", Flag())
    inclusion: bool = key(False, "give JASP's tables and covariates' tests, even if slow", Flag())
    categorical: Listed[Name] = key([], "factors that look like measurements", Flag("A", "+"))
    incomplete: Literal["keep", "drop"] = key(
        "keep", "what to do with subjects who lack a cell; JASP drops them", Flag("keep|drop")
    )
    trials: Literal["average", "keep"] = key(
        "average", "what to do with several rows in a subject's cell", Flag("average|keep")
    )
    continuous: ContinuousKey

    def conflicts(self) -> Iterator[str]:
        return variance_conflicts(self.errors, self.variances)

    def extended(self, roles: Roles) -> Roles:
        """Add the covariates and the item to the roles."""
        labelled = [*roles.columns_with_labels, *filter(None, [self.item])]
        return replace(
            roles, covariates=self.covariates, item=self.item, columns_with_labels=labelled
        )

    def design_conflicts(self, roles: Roles) -> Iterator[str]:
        """Say what these keys cannot do with these roles."""
        if not 1 <= len(roles.factors) <= 5:
            yield f"between and within must name one to five factors; got {len(roles.factors)}."
        if self.x_axis is not None and self.x_axis not in roles.factors:
            yield f"x_axis must be one of the factors: {', '.join(roles.factors)}."
        if self.item and roles.subject is None:
            yield "item needs subject: the column that says whose row it is."
        if self.errors == "robust" and not self.slopes:
            yield "errors: robust needs slopes."
        if self.variances == "unequal" and not is_one_way(roles):
            yield "unequal variances take one between factor, with no covariates or items."


def is_one_way(roles: Roles) -> bool:
    """Say whether the design has one between factor, and nothing else."""
    return len(roles.between) == 1 and not (roles.within or roles.covariates or roles.item)

"""The keys that say which regression is meant."""

from collections.abc import Iterator
from itertools import combinations

from crossbf.analyses.keys.common import ContinuousKey, ErrorsKey, ScaleKey, SubjectKey
from crossbf.data.source import Roles
from crossbf.engines.subsets import ModelPrior, PriorOverModels
from crossbf.errors import InputError
from crossbf.model.covariates import MAX_COLUMNS
from crossbf.model.effects import Effect, Effects
from crossbf.questions.keys import SlopeQuestions
from crossbf.settings import Distinct, Flag, KeysOf, Name, Settings, key


class RegressionOptions(Settings):
    """The columns, their interactions and the prior."""

    errors: ErrorsKey
    response: Name = key(..., "the column of measurements", Flag("Y"))
    predictors: Distinct[Name] = key(
        ..., "columns of numbers", Flag("X", "+"), min_length=1, max_length=MAX_COLUMNS
    )
    interactions: Distinct[Name] = key([], "products of predictors", Flag("X:Z", "+"))
    held: Distinct[Name] = key([], "predictors that every model holds", Flag("X", "+"))
    model_prior: PriorOverModels = key(
        "uniform", "the prior over the subsets of predictors", Flag("uniform|beta-binomial")
    )
    subject: SubjectKey
    scale: ScaleKey
    continuous: ContinuousKey
    questions: KeysOf[SlopeQuestions]

    @property
    def roles(self) -> Roles:
        predictors = list(dict.fromkeys([*self.predictors, *self.held]))
        return Roles.of_numbers([self.response], predictors, self.subject)

    @property
    def prior_over_models(self) -> ModelPrior:
        return ModelPrior(self.model_prior, tuple(map(self.roles.covariates.index, self.held)))

    @property
    def products(self) -> Effects:
        """The interactions, with the lower ones that they contain, in rising order."""
        terms = (
            lower
            for term in map(self._product, self.interactions)
            for order in range(2, len(term) + 1)
            for lower in combinations(term, order)
        )
        return tuple(sorted(dict.fromkeys(terms), key=len))

    def _product(self, text: str) -> Effect:
        """Find the predictors that the text joins by colons. Their names may hold colons too."""
        rest, names = f"{text}:", []
        longest_first = sorted(self.predictors, key=len, reverse=True)
        while name := next((name for name in longest_first if rest.startswith(f"{name}:")), None):
            names.append(name)
            rest = rest.removeprefix(f"{name}:")
        if rest or not 2 <= len(names) <= 3:
            raise InputError(
                f"An interaction joins two or three of the predictors by colons, as in x:z; got "
                f"{text!r}. The predictors are {', '.join(self.predictors)}."
            )
        return tuple(sorted(names, key=self.predictors.index))

    def conflicts(self) -> Iterator[str]:
        if set(self.predictors) <= set(self.held):
            yield "held leaves no predictor to test."
        if self.interactions and (self.held or self.model_prior != "uniform"):
            yield (
                "with interactions, each term is tested with all the others held, so there is no "
                "need for held or model_prior. List every column under predictors."
            )
        if len(self.roles.covariates) + len(self.products) > MAX_COLUMNS:
            yield f"predictors and interactions can be up to {MAX_COLUMNS} terms in all."

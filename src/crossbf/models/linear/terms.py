"""ANOVA terms and the models that they form."""

from collections.abc import Sequence
from itertools import combinations

Term = tuple[str, ...]
Model = tuple[Term, ...]
NULL_NAME = "null"


def all_terms(factors: Sequence[str]) -> Model:
    """Main effects first, then interactions of rising order."""
    return tuple(
        term for order in range(1, len(factors) + 1) for term in combinations(factors, order)
    )


def marginal_models(terms: Model) -> list[Model]:
    """Every model whose interactions come with all their lower terms: null first, full last."""
    models: list[Model] = [()]
    for term in terms:
        needed = set(combinations(term, len(term) - 1)) - {()}
        models += [(*model, term) for model in models if needed.issubset(model)]
    return sorted(models, key=len)


def contains(higher: Term, term: Term) -> bool:
    return set(term) < set(higher)


def term_name(term: Term) -> str:
    return ":".join(term)


def model_name(model: Model) -> str:
    return " + ".join(map(term_name, model)) or NULL_NAME

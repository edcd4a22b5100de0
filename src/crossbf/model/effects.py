"""Effects, and the models that they form.

The algebra refers to a term by its `Effect`: the names of its columns, such as ("A", "B") for an
interaction. A random term's starts with its grouping, such as ("id", "A") for a subject's slope.
"""

from collections.abc import Sequence
from itertools import combinations

Effect = tuple[str, ...]
Effects = tuple[Effect, ...]
NULL_NAME = "null"
MAX_FACTORS = 5


def all_terms(factors: Sequence[str]) -> Effects:
    """Every term that the factors form: main effects first, then interactions of rising order."""
    return tuple(
        term for order in range(1, len(factors) + 1) for term in combinations(factors, order)
    )


def marginal_models(terms: Effects) -> list[Effects]:
    """Every model whose interactions come with all their lower terms: null first, full last."""
    models: list[Effects] = [()]
    for term in terms:
        needed = set(combinations(term, len(term) - 1)) - {()}
        models += [(*model, term) for model in models if needed.issubset(model)]
    return sorted(models, key=len)


def count_marginal_models(n_factors: int) -> int:
    """The number of `marginal_models` for up to five factors: Dedekind's numbers, less one."""
    return (1, 2, 5, 19, 167, 7580)[n_factors]


def without(model: Effects, term: Effect) -> Effects:
    """The model that a term is tested against. The term's interactions stay in it."""
    return tuple(other for other in model if other != term)


def tested_models(terms: Effects) -> list[Effects]:
    """The null, the full model without each term in turn, and the full model."""
    return list(dict.fromkeys([(), *(without(terms, term) for term in terms), terms]))


def contains(higher: Effect, term: Effect) -> bool:
    """Whether `higher` is an interaction that involves all of the term's factors, and more."""
    return set(term) < set(higher)


def quoted(name: str) -> str:
    """A user's name, in backticks if it would read as the null, an interaction or a sum."""
    if name == NULL_NAME or ":" in name or "`" in name or "+" in name.split(" "):
        return "`{}`".format(name.replace("`", "``"))
    return name


def term_name(term: Effect) -> str:
    """A term as users write it, such as "dose:time"."""
    return ":".join(map(quoted, term))


def model_name(model: Effects) -> str:
    """A model as users read it, such as "dose + time", or "null"."""
    return " + ".join(map(term_name, model)) or NULL_NAME

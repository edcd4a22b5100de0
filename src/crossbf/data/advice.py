"""The commands that fit a column which cannot have the part that it was given."""

import shlex
from collections.abc import Collection

from crossbf.data.source import Roles
from crossbf.model.effects import Effects


def as_factor(name: str, roles: Roles) -> str:
    """Advise the analysis in which one of the `roles`' covariates is a factor."""
    if not roles.factors:
        formula = by_formula(roles, tuple((own,) for own in roles.covariates), factors=[name])
        return f"Make it a factor: {formula}"
    flags = ["--response", *roles.measures, "--between", *roles.between, name]
    if roles.subject and not roles.across_columns:
        flags += ["--subject", roles.subject]
        flags += ["--within", *roles.within] if roles.within else []
    if others := [other for other in roles.covariates if other != name]:
        flags += ["--covariates", *others]
    return (
        f"Make it a factor of an ANOVA: crossbf anova with {shlex.join(flags)} (the same in a "
        "config or Python)."
    )


def by_formula(roles: Roles, effects: Effects, factors: Collection[str] = ()) -> str:
    """Advise the formula with these effects, for the `roles`' response and any subject."""
    from crossbf.model.formula import (
        INTERCEPT,
        Formula,
        Group,  # only a stop needs these
    )

    groups = (Group((roles.subject,), (INTERCEPT,)),) if roles.subject else ()
    formula = Formula(roles.response, effects, groups, frozenset(factors))
    return f"crossbf glm FILE {shlex.quote(formula.text)} (the same in a config or Python)."

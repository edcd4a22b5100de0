"""What a design refuses, and the full model that it states."""

import numpy as np
import pytest
from audits import analysis_of
from datasets import crossed, factorial, long

from crossbf import InputError, anova
from crossbf.model.specification import Prior, Term, Variances
from crossbf.model.terms import GroupTerm, SharedSlopes

MIXED, ROLES = factorial(np.random.default_rng(0), between=(2,), within=(3,))
CROSSED, _ = factorial(np.random.default_rng(0), between=(2, 3))
BOTH = {"between": ["B0", "B1"]}
ONE = {"between": "g"}
ADDITIVE = MIXED.assign(y=0.1 * MIXED["s"] + 0.7 * MIXED["W0"])


@pytest.mark.parametrize(
    ("frame", "roles", "message"),
    [
        (long([[3, 3], [3, 3]]), ONE, "response 'y' is constant"),
        (long([[1, 2, 3]]), ONE, "only one level"),
        (long([[0.1] * 3, [0.7] * 4]), ONE, "no variance within groups"),
        (ADDITIVE, ROLES, "no variance within groups"),
        (ADDITIVE.iloc[1:], ROLES, "no variance within groups"),
        (long([[1, np.inf], [2, 3]]), ONE, "infinite value"),
        (long([[1], [2], [4]]), ONE, "No residual degrees of freedom"),
        (MIXED[MIXED["s"].isin([0, 6])], ROLES, "No residual degrees of freedom"),
        (MIXED, {"within": "B0", "subject": "s"}, "'B0' never varies within a subject"),
        (MIXED.assign(s=MIXED["s"] % 6), ROLES, "two groups .* IDs may be reused"),
        (MIXED, {"within": "W0"}, "needs subject"),
        (CROSSED.assign(B0=CROSSED["B1"] > 0), BOTH, "'B0' and 'B1' are confounded"),
        (CROSSED.query("B0 != 1 or B1 != 1"), BOTH, "no row has B0 = '1', B1 = '1'"),
        (CROSSED, {"between": list("ABCDEF")}, "one to five factors.* got 6"),
        (CROSSED, {"between": "b00"}, "Did you mean 'B0'"),
        (CROSSED, {"between": ["B0", "B0"]}, "named twice"),
        (CROSSED.assign(B0=CROSSED["B0"].mask(CROSSED.index == 4)), BOTH, "no value in row 4"),
        (CROSSED.assign(y="high"), BOTH, "must hold numbers"),
        (CROSSED, BOTH | {"effects": "mixed"}, "effects must be"),
    ],
)
def test_one_plain_message(frame, roles, message):
    with pytest.raises(InputError, match=message):
        anova(frame, "y", **roles)


def test_an_unbalanced_design_past_the_limit_is_refused():
    frame, roles = factorial(np.random.default_rng(0), within=(3,) * 5, n=30, keep=0.7)
    with pytest.raises(InputError, match=r"too large.* the limit is 30"):
        anova(frame, "y", **roles, effects="random")


def design_with_every_kind_of_term():
    rng = np.random.default_rng(0)
    frame = crossed(rng, subjects=6, items=8)
    frame["x"] = rng.normal(size=len(frame))
    scales = {"c": 0.1, "s": 0.2, "s:c": 0.3, "i": 0.4, "c:i": 0.5, "covariates": 0.6}
    roles = {"within": "c", "subject": "s", "item": "i", "covariates": "x"}
    return analysis_of(frame, **roles, scale=scales).design


def test_the_full_model_states_every_term_with_its_prior():
    model = design_with_every_kind_of_term().model
    assert (model.name, model.response, model.variances) == ("c", "y", Variances.EQUAL)
    assert model.terms == (
        Term("c", ("c",), Prior(0.1)),
        GroupTerm("s", (), Prior(0.2), "s", ("s",)),
        GroupTerm("s:c", ("c",), Prior(0.3), "s", ("s",)),
        GroupTerm("i", (), Prior(0.4), "i", ("i",)),
        GroupTerm("i:c", ("c",), Prior(0.5), "i", ("i",)),
        SharedSlopes("covariates", ("x",), Prior(0.6)),
    )


def test_a_smaller_model_keeps_the_shared_terms_and_the_errors():
    design = design_with_every_kind_of_term().with_variances(Variances.UNEQUAL)
    null = design.model_with(())
    assert (null.name, null.terms, null.variances) == (
        "null",
        design.model.terms[1:],
        Variances.UNEQUAL,
    )
    assert design.effects_of(null) == ()
    assert design.model_with(design.terms) == design.model
    assert design.effects_of(design.model) == (("c",),)


def test_rescaling_changes_only_the_tested_terms():
    design = design_with_every_kind_of_term()
    wider = design.rescaled(2)
    assert wider.model.terms[0].prior == Prior(0.2)
    assert wider.scales == design.scales | {("c",): 0.2}

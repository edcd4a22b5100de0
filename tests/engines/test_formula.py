import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossbf.errors import InputError
from crossbf.model.formula_parser import parse_formula


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("y~a*b", "y ~ a + b + a:b"),
        ("y ~ (a + b + c)^2", "y ~ a + b + c + a:b + a:c + b:c"),
        ("y ~ a*b*c - c:b:a", "y ~ a + b + c + a:b + a:c + b:c"),
        ("y ~ 1 + b:a + a + b + a:b", "y ~ a + b + b:a"),
        ("y ~ x + (x | id)", "y ~ x + (1 + x | id)"),
        ("y ~ x + (x || id)", "y ~ x + (1 + x || id)"),
        ("y ~ x + (1 | id) + (0 + x | id)", "y ~ x + (1 | id) + (0 + x | id)"),
        ("y ~ x + (x - 1 | id)", "y ~ x + (0 + x | id)"),
        ("y ~ x + (1 | school/class)", "y ~ x + (1 | school) + (1 | school:class)"),
        ("`my rt` ~ Größe + resp.key + `a:b`", "`my rt` ~ Größe + resp.key + `a:b`"),
        ("y ~ factor(dose)", "y ~ factor(dose)"),
    ],
)
def test_a_formula_means_what_it_does_in_lme4(typed, meant):
    assert parse_formula(typed).text == meant
    assert parse_formula(meant).text == meant


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("y ~ a b", r"at 'b' \(character 7\): expected \+"),
        ("y ~ a + (1 | id", "at its end: a closing bracket"),
        ("y ~ a + ", "at its end: a column's name"),
        ("y ~ a + 1 | id", r"character 11\): a group term needs brackets"),
        ("y ~ a ~ b", r"character 7\): a formula has only one"),
        ("y ~ a + `b", "character 9.*backticks"),
        ("a + b", "needs a response"),
        ("y ~ 0 + a", "every model has an intercept"),
        ("y ~ poly(x)", "at 'poly.*a degree"),
        ("y ~ log(x", "lacks a closing bracket"),
        ("cbind(hits) ~ a", "the successes and the failures"),
        ("y ~ x^2", "For a square"),
        ("y ~ a + a:b", r"without b. Write a \* b"),
        ("y ~ a + y", "both sides"),
        ("y ~ a * (1 | id)", "expected columns"),
        ("y ~ a + (1 | id) + (a | id)", "intercept vary by id twice"),
        ("y ~ " + "*".join("abcdefghijklmnopqrst"), "more than 100 terms"),
        ("y ~ " + "(" * 900 + "a" + ")" * 900, "too many brackets"),
    ],
)
def test_a_mistake_is_pointed_at(typed, said):
    with pytest.raises(InputError, match=said):
        parse_formula(typed)


def test_a_call_is_never_made(tmp_path):
    target = tmp_path / "made"
    with pytest.raises(InputError, match="no function 'open'"):
        parse_formula(f"y ~ open('{target}', 'w')")
    assert not target.exists()


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.text("ab01 +-*/:^|()[]{}`'~.,=²", max_size=14))
def test_any_text_is_read_or_refused(text):
    try:
        formula = parse_formula(f"y ~ {text}")
    except InputError:
        return
    assert parse_formula(formula.text).fixed == formula.fixed

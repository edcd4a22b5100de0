"""Result records, and how their numbers read."""

import hashlib
import html
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd
import scipy  # which loads scipy.special on first use: many jobs never need it

from crossbf import apa
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats, saturating_exp
from crossbf.numerics.checks import finite_number

# Jeffreys's categories, in the words of Lee and Wagenmakers (2013).
_STRENGTHS = ((100, "extreme"), (30, "very strong"), (10, "strong"), (3, "moderate"))
_MAX_PROBLEMS = 10
# The error of a log marginal likelihood that is asked for by default: about 5%.
USUAL_PRECISION = 0.05
# Under `vouch`, this name says that models have the same observations, whatever their records show.
SAME_DATA = "same_data"
ANOTHER_MODE = (
    "The posterior has separate modes, and chains that stay in one give a wrong value with any "
    "seed. If labels or signs can switch, declare the parameter as ordered or give it a bound. "
    "Otherwise reparameterise the model, or let its priors rule out the modes that you do not mean."
)


def format_bf(log_bf: float, digits: int = 4) -> str:
    """Write a Bayes factor from its log, so that 1e5000 prints too."""
    if math.isnan(log_bf):
        return ""
    if math.log(1e-3) <= log_bf < math.log(10**digits - 1):
        return f"{math.exp(log_bf):#.{digits}g}".rstrip(".")
    exponent, fraction = divmod(log_bf / math.log(10), 1)
    mantissa, carry = f"{10**fraction:.{digits - 1}e}".split("e")
    return f"{mantissa}e{int(exponent) + int(carry):+d}"


def evidence_strength(log_bf: float) -> str:
    """Return the conventional word for a Bayes factor's strength, on whichever side."""
    return next((word for bf, word in _STRENGTHS if abs(log_bf) >= math.log(bf)), "inconclusive")


def is_conclusive(log_bf: float) -> bool:
    """Say whether a Bayes factor is at least moderate evidence, on whichever side."""
    return evidence_strength(log_bf) != "inconclusive"


def is_against(log_bf: float) -> bool:
    """Say whether a Bayes factor is at least moderate evidence against its first model."""
    return log_bf < 0 and is_conclusive(log_bf)


def error_in_words(error: float) -> str:
    """Write an error on the log scale as what it is: a relative error of the Bayes factor."""
    return "below 0.0001%" if error < 1e-6 else f"{float(f'{100 * error:.2g}'):g}%"


def inconclusive(*log_bfs: float) -> list[str]:
    """Return a remark if any of these is too weak to be read as support for either side."""
    if all(map(is_conclusive, log_bfs)):
        return []
    return [apa.INCONCLUSIVE]


class Printable:
    """Prints a record's `_lines` in a terminal and in a notebook."""

    def _lines(self) -> list[str]:
        return []

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _repr_html_(self) -> str:
        text = "".join(f"<p>{html.escape(line)}</p>" for line in self._lines())
        return text + self.to_frame().to_html(index=False, float_format="{:.4g}".format, na_rep="")

    def to_frame(self) -> pd.DataFrame:
        """Return the main table."""
        return pd.DataFrame([{k: v for k, v in vars(self).items() if np.isscalar(v)}])

    def plot(self, name: str) -> Any:
        raise InputError(f"This result has no figure {name!r}.")


@dataclass(frozen=True, repr=False, kw_only=True)
class BayesFactor:
    """The evidence for `model` against `against`. Logs are natural; `error` is on the log scale.

    `remarks` are what a reader must know before quoting it.
    """

    log_bf10: Any
    error: Any
    model: str
    against: str
    reliable: bool = True
    note: str = ""
    remarks: tuple[str, ...] = ()

    @property
    def bf10(self) -> Any:
        return saturating_exp(self.log_bf10)

    @property
    def bf01(self) -> Any:
        return saturating_exp(-self.log_bf10)

    bf_10 = bf10
    bf_01 = bf01

    def is_significant(self, significance_level: float = 10.0) -> Any:
        """Whether BF10 is greater than `significance_level`."""
        if finite_number(significance_level, "significance_level") < 1:
            raise InputError(
                "significance_level is a threshold for BF10, such as 3 or 10, and not a p-value: "
                f"it must be at least 1. A BF10 above {significance_level:g} can still favour M0."
            )
        return self.bf10 > significance_level

    def to_frame(self) -> pd.DataFrame:
        """Return the main table."""
        numbers = {
            name: np.ravel(getattr(self, name)) for name in ("bf10", "bf01", "log_bf10", "error")
        }
        return pd.DataFrame({"model": self.model, "against": self.against, **numbers})


@dataclass(frozen=True, kw_only=True)
class Diagnostics:
    """The worst R-hat and effective sample size over parameters, and what went wrong."""

    rhat: float
    ess: float
    divergences: int
    pareto_k: float
    problems: tuple[str, ...]

    @property
    def reliable(self) -> bool:
        return not self.problems

    @property
    def note(self) -> str:
        return " ".join(self.problems)


@dataclass(frozen=True)
class Doubt:
    """Why a parameter's prior is not shown to integrate to one: a sentence a line of the program.

    Priors with one `form` lack the same constant, and None is like no other. A doubt that
    `is_fault` is surely a mistake, where any other may turn out to be right.
    """

    place: str
    problems: tuple[str, ...]
    is_fault: bool = False
    form: str | None = None


@dataclass(frozen=True)
class ObservedValues:
    """The values that a model's likelihood describes, whatever their order and their `names`.

    If they are known, there is a `count` and a `digest`. `sources` has the digests of any arrays of
    data that they may be taken from, which is all that some Stan programs show.
    """

    names: tuple[str, ...]
    count: int | None = None
    digest: str | None = None
    sources: frozenset[str] = frozenset()

    @classmethod
    def of(
        cls, names: Iterable[str], observed: Sequence[Any] | None, sources: Iterable[Any] = ()
    ) -> "ObservedValues":
        """Record the arrays that are `observed`, or None if those are not known."""
        record = cls(tuple(names), sources=frozenset(map(_digest, sources)))
        if observed is None:
            return record
        values = np.concatenate([[], *map(np.ravel, observed)])
        return replace(record, count=values.size, digest=_digest(values))

    def may_equal(self, other: "ObservedValues") -> bool:
        """Whether all that is known of both allows them to be the same."""
        if self.digest and other.digest:
            return self.digest == other.digest
        return bool({self.digest, *self.sources} & {other.digest, *other.sources} - {None})

    def __str__(self) -> str:
        if self.count is None:
            return f"values from {', '.join(self.names)}"
        noun = "value" if self.count == 1 else "values"
        return f"{self.count:,} {noun} of {', '.join(self.names)}" if self.count else "none"


def _digest(values: Any) -> str:
    """Hash numbers in any order. Single precision forgives the rounding of a file's last digit."""
    with np.errstate(over="ignore"):
        numbers = np.sort(np.asarray(values, dtype=np.float32), axis=None) + np.float32(0)  # no -0
    return hashlib.sha256(numbers.tobytes()).hexdigest()


@dataclass(frozen=True)
class FromDraws:
    """A Bayes factor that one model's draws estimate."""

    log_bf10: float
    mcse: float
    diagnostics: Diagnostics


@dataclass(frozen=True, repr=False, kw_only=True)
class MarginalLikelihood(Printable, Diagnostics):
    """A bridge-sampling estimate of a model's log marginal likelihood.

    `remarks` say what was done about its priors. `doubts` has those that are not shown to be
    proper, by parameter, and is None if nothing checked. It came from so many `chains` of `draws`.
    `observations` is None if nothing is known of them, or if the author vouched for them.
    """

    log_ml: float
    mcse: float
    model: str = "model"
    chains: int = 0
    draws: int = 0
    remarks: tuple[str, ...] = ()
    doubts: Mapping[str, Doubt] | None = None
    observations: ObservedValues | None = None

    @property
    def note(self) -> str:
        return " ".join([*self.problems, *self.remarks])

    def summary(self) -> str:
        """The result in words, for a paper."""
        value = f"{apa.number(self.log_ml, self.mcse)} (MCSE = {apa.number(self.mcse, self.mcse)})"
        text = f"Bridge sampling gave {self.model} a log marginal likelihood of {value}."
        return " ".join([text, *_caveat(self.reliable, self.note)])

    def _lines(self) -> list[str]:
        return [
            f"{self.model}: log marginal likelihood = {self.log_ml:.4f}, MCSE {self.mcse:.2g}",
            f"R-hat {self.rhat:.3f}, ESS {self.ess:.0f}, {self.divergences} divergences, "
            f"Pareto k {self.pareto_k:.2f}",
            *_caveat(self.reliable, self.note),
        ]


def _caveat(reliable: bool, note: str) -> list[str]:
    return [note if reliable else f"UNRELIABLE: {note}"] if note else []


def refuse(reason: str, doubts: Sequence[tuple[str, Doubt]]) -> NoReturn:
    """Stop with each doubt's line and choices."""
    problems = list(dict.fromkeys(line for _, doubt in doubts for line in doubt.problems))
    if len(problems) > _MAX_PROBLEMS:
        problems[_MAX_PROBLEMS:] = [f"There are {len(problems) - _MAX_PROBLEMS} more."]
    names = ", ".join(dict.fromkeys(name for name, _ in doubts))
    raise InputError(
        "\n  ".join([reason, *problems])
        + "\nWhere a line is right as it stands, with all its constants, put its name under the "
        f"key vouch. The names here are: {names}."
    )


def refuse_unshared(*models: Mapping[str, Doubt] | None) -> None:
    """Stop unless all models have the same doubts, so that any constant that they lack cancels."""
    checked = [doubts for doubts in models if doubts is not None]
    unshared = [
        (name, doubt)
        for doubts in checked
        for name, doubt in doubts.items()
        if doubt.form is None
        or not all(name in other and other[name].form == doubt.form for other in checked)
    ]
    if unshared:
        reason = (
            "The Bayes factor could be wrong by any amount. Each prior must integrate to one, or "
            "be the same in all models, on a parameter of one name, size and range."
        )
        refuse(reason, unshared)


def refuse_other_observations(models: Sequence[tuple[str, ObservedValues | None]]) -> None:
    """Stop unless all these named models may describe the same observations."""
    known = [(name, seen) for name, seen in models if seen is not None]
    for (name, seen), (other_name, other) in combinations(known, 2):
        if seen.may_equal(other):
            continue
        if name == other_name:
            name, other_name = "one", "another"
        cause = (
            "Their values differ, as when only one model takes the log of the outcome or "
            "standardises it. Give every model the same rows, on the same scale."
            if seen.count == other.count or None in (seen.count, other.count)
            else "Rows with a missing value may have been dropped for one model alone. Drop those "
            "that any model lacks first, and give every model the same rows."
        )
        raise InputError(
            "These models cannot be compared, as they describe different observations: "
            f"{name} has {seen}, and {other_name} has {other}. {cause} If the observations are "
            "the same and only coded in another way, such as 0 and 1 for 1 and 2, put "
            f"{SAME_DATA} under the key vouch."
        )


def _refuse_incomparable(*models: MarginalLikelihood) -> None:
    refuse_unshared(*(model.doubts for model in models))
    refuse_other_observations([(model.model, model.observations) for model in models])


def log_bayes_factor(m1: MarginalLikelihood, m0: MarginalLikelihood) -> tuple[float, float]:
    """Return the log Bayes factor of two independent estimates, and its error."""
    _refuse_incomparable(m1, m0)
    return m1.log_ml - m0.log_ml, math.hypot(m1.mcse, m0.mcse)


def probability_error(probability: Floats, log_error: Floats) -> Floats:
    """Propagate independent errors in the models' log evidence to their probabilities.

    Both arrays have the shape (models,).
    """
    moved = np.square(probability * log_error)
    others = np.maximum(moved.sum() - moved, 0)
    return probability * np.sqrt(np.square((1 - probability) * log_error) + others)


def posterior_probabilities(*models: MarginalLikelihood, prior: Any = None) -> pd.DataFrame:
    """Return a DataFrame of each model's posterior probability.

    Parameters
    ----------
    *models
        From `marginal_likelihood` or `bridge_sampler`.
    prior
        A weight for each model. By default, all are equally likely.

    Returns
    -------
    pandas.DataFrame
        A row a model, with its `probability` and the `error` of that.

    Examples
    --------
    >>> draws = np.random.default_rng(1).normal(size=(4, 1000, 1))
    >>> model = crossbf.bridge_sampler(draws, lambda x: -0.5 * x**2, rng=1)
    >>> crossbf.posterior_probabilities(model, model, prior=[3, 1])["probability"].round(2).tolist()
    [0.75, 0.25]
    """
    weights = np.ones(len(models)) if prior is None else np.asarray(prior, dtype=float)
    if len(models) < 2:
        raise InputError("Give at least two models to compare.")
    if weights.shape != (len(models),) or not (np.isfinite(weights) & (weights > 0)).all():
        raise InputError(f"prior must be a positive weight for each of the {len(models)} models.")
    _refuse_incomparable(*models)
    probability = scipy.special.softmax(np.log(weights) + [model.log_ml for model in models])
    return pd.DataFrame(
        {
            "model": [model.model for model in models],
            "probability": probability,
            "error": probability_error(probability, np.array([model.mcse for model in models])),
            # One doubtful estimate puts every share in doubt.
            "reliable": all(model.reliable for model in models),
        }
    )


class Integral(NamedTuple):
    """A log Bayes factor with its numerical error, and anything unusual about its model."""

    log_bf10: float
    error: float
    note: str = ""


class Tested(NamedTuple):
    """The numbers behind a finding. `effect` names it in a table, and `claim` in a sentence."""

    effect: str
    claim: str
    log_bf10: Any
    error: Any

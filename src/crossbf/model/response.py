"""A response column, checked and coded for its family."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from crossbf.errors import InputError
from crossbf.model.factors import is_ordered, make_factor, sorted_labels
from crossbf.model.families import BINOMIAL, GAUSSIAN, ORDINAL, Family, Outcome
from crossbf.model.formula import written
from crossbf.numerics.arrays import Floats, standardise
from crossbf.numerics.checks import numeric_sample

_MAX_CATEGORIES = 30
_MAX_COUNT, _MAX_OFFSET = 1e9, 30
# An offset lacks its log if the counts are this much likelier in proportion to the offset itself.
_LOG_RATIO_OF_A_SLIP = 10


@dataclass(frozen=True)
class Response:
    """`values` are standardised, or counts, or successes of `trials`, or codes of `categories`.

    `observed` has each row on the scale of the estimated means: as it was, as a share of successes,
    or as a rate. A measurement is `centre + unit * values`. The second of two categories is the
    success. `out_of` names the column of trials, and `offset` the log of the `exposure` over which
    each count was taken.
    """

    name: str
    values: Floats
    observed: Floats
    trials: Floats
    categories: tuple[str, ...] = ()
    centre: float = 0.0
    unit: float = 1.0
    out_of: str | None = None
    offset: str | None = None
    exposure: Floats | float = 1.0

    @property
    def denominators(self) -> Floats:
        """What each observed share or rate is out of, which is its weight when rows are pooled."""
        return self.trials * self.exposure

    @property
    def typical_exposure(self) -> float:
        """The geometric mean. The model counts in this unit, so no test depends on the file's."""
        return float(np.exp(np.mean(np.log(self.exposure))))

    @property
    def relative_exposure(self) -> Floats:
        return np.broadcast_to(self.exposure / self.typical_exposure, self.values.shape)

    @classmethod
    def of_measurements(cls, name: str, observed: Floats) -> "Response":
        """Standardise a Gaussian response."""
        values, centre, unit = standardise(observed)
        return cls(name, values, observed, np.broadcast_to(1.0, values.shape), (), centre, unit)


def scores_of(categories: Sequence[str]) -> Floats:
    """The categories' own numbers if they rise, and otherwise 1, 2, 3 and so on."""
    numbers = pd.to_numeric(pd.Series(categories), "coerce").to_numpy(float)
    return numbers if (np.diff(numbers) > 0).all() else np.arange(1.0, numbers.size + 1)


def is_numeric(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)


def usual_family(column: pd.Series, has_trials: bool) -> Family:
    """Two values or a number of trials make a response binomial, and otherwise it is Gaussian."""
    return BINOMIAL if has_trials or column.nunique() == 2 else GAUSSIAN


def make_response(column: pd.Series, family: Family, out_of: pd.Series | None) -> Response:
    """Check that a column holds the family's kind of values, and code them."""
    name = str(column.name)
    if out_of is not None:
        if family is not BINOMIAL:
            raise InputError(f"out_of is for the binomial family, but family is {family.name}.")
        return _successes(column, out_of)
    if column.nunique() < 2:
        raise InputError(f"The response {name!r} is constant, so there is nothing to explain.")
    if family.is_bounded:
        return _categories(column, family)
    if family.outcome is Outcome.COUNTS:
        counts = _counts(column, "The response")
        return Response(name, counts, counts, np.ones(counts.size))
    if not is_numeric(column) and pd.to_numeric(column.astype(object), "coerce").isna().all():
        raise InputError(
            f"The response {name!r} holds {column.nunique():,} labels, not numbers. If they have "
            "an order, use family ordinal. Unless the data declare that order, list them from low "
            "to high under levels."
        )
    return Response.of_measurements(name, numeric_sample(column, f"The response {name!r}"))


def with_offset(response: Response, family: Family, offset: pd.Series) -> Response:
    """Make rates of a response's counts. The `offset` is the log of each one's exposure."""
    name, counts = str(offset.name), response.values
    if family.outcome is not Outcome.COUNTS:
        raise InputError(
            "An offset is for counts of events, so set family to poisson. To take a known amount "
            "from a measurement, subtract it before the ~, as in I(after - before)."
        )
    logs = numeric_sample(offset, f"The offset {name!r}")
    if np.abs(logs).max() > _MAX_OFFSET or (
        logs.min() > 0
        and not name.startswith("log(")
        and counts @ (log_softmax(np.log(logs)) - log_softmax(logs)) > _LOG_RATIO_OF_A_SLIP
    ):
        column = written((name,))
        raise InputError(
            f"An offset is the log of an exposure, but {name} seems to be the exposure itself. "
            f"Write offset(log({column})). If it is a log already, write "
            f"offset(log(exp({column})))."
        )
    exposure = np.exp(logs)
    return replace(response, observed=counts / exposure, offset=name, exposure=exposure)


def _counts(column: pd.Series, role: str) -> Floats:
    values = numeric_sample(column, f"{role} {column.name!r}")
    wrong = (values < 0) | (values > _MAX_COUNT) | (values != np.round(values))
    if wrong.any():
        raise InputError(
            f"{role} {column.name!r} must hold counts, which are whole numbers from 0 to 1e9, "
            f"but row {column.index[wrong.argmax()]} has {values[wrong.argmax()]:g}."
        )
    return values


def _successes(column: pd.Series, out_of: pd.Series) -> Response:
    successes, trials = _counts(column, "The response"), _counts(out_of, "The column of trials")
    if (over := successes > trials).any():
        at = over.argmax()
        raise InputError(
            f"Row {column.index[at]} has {successes[at]:g} successes in {column.name!r}, but only "
            f"{trials[at]:g} trials in {out_of.name!r}."
        )
    if successes.sum() in (0, trials.sum()):
        raise InputError(f"Every trial of {column.name!r} has the same outcome.")
    return Response(
        str(column.name), successes, successes / trials, trials, out_of=str(out_of.name)
    )


def _categories(column: pd.Series, family: Family) -> Response:
    # Whole numbers read as 0 and 1, also where a missing value has made them floats.
    labels = column.convert_dtypes() if is_numeric(column) else column
    name, factor = str(column.name), make_factor(str(column.name), labels.array)
    if family is BINOMIAL and len(factor) > 2:
        raise InputError(
            f"The response {name!r} has {len(factor):,} different values, where a binomial one has "
            "two. For counts of successes, name the column of trials as out_of."
        )
    if len(factor) > _MAX_CATEGORIES:
        raise InputError(
            f"The response {name!r} has {len(factor):,} different values, and an ordinal one takes "
            f"up to {_MAX_CATEGORIES}. With so many, use family gaussian."
        )
    categories: Sequence[str] = factor.levels
    if not is_ordered(column):
        if len(factor) > 2 and pd.to_numeric(pd.Series(categories), "coerce").isna().any():
            raise InputError(
                f"The order of the response {name!r} is not known. List its values from low to "
                f"high under levels: {', '.join(categories)}."
            )
        categories = sorted_labels(categories)
    codes = np.array([categories.index(level) for level in factor.levels])[factor.codes]
    values = codes.astype(float)
    observed = scores_of(categories)[codes] if family is ORDINAL else values
    return Response(name, values, observed, np.ones(codes.size), tuple(categories))

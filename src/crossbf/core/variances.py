"""The model of groups with unequal variances, which the key `variances` asks for."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from crossbf import apa
from crossbf.core.assumptions import Errors
from crossbf.core.result import Result
from crossbf.engines.variances import CONCENTRATION, Spreads
from crossbf.errors import InputError
from crossbf.records import format_bf
from crossbf.settings import Flag, key

PRIOR = f"unequal variances, whose precisions have Dirichlet({CONCENTRATION:g}) shares"
UNEQUAL = ", with unequal variances"
CITED = "Maier et al., 2025"


class VarianceKeys(Errors):
    """The keys of the errors' model, for analyses of groups."""

    variances: Literal["equal", "unequal"] = key(
        "equal", "of independent groups", Flag("equal|unequal")
    )

    def conflicts(self) -> Iterator[str]:
        if self.variances == "unequal" and self.errors == "robust":
            yield "errors: robust already allows for unequal spreads. Leave out variances."
        yield from super().conflicts()


@dataclass(frozen=True)
class VarianceEvidence:
    """For unequal against equal variances, given an effect; and the test with equal ones."""

    log_bf: float
    error: float
    log_bf10_if_equal: float

    @property
    def words(self) -> str:
        order = "unequal over equal" if self.log_bf > 0 else "equal over unequal"
        return f"{order} variances by {format_bf(abs(self.log_bf), 3)} to 1"

    @property
    def for_paper(self) -> str:
        return (
            f"The data were {apa.ratio(self.log_bf)} times as likely under unequal as under equal "
            f"variances. With equal variances, the test gave {apa.factor(self.log_bf10_if_equal)}."
        )


@dataclass(frozen=True, repr=False, kw_only=True)
class OfGroups(Result):
    """The result of a test of groups. `variances` is there when they were taken as unequal.

    `condition` ends each finding, where the model is not the plain one.
    """

    variances: VarianceEvidence | None = None
    condition: str = ""

    @property
    def has_unequal_variances(self) -> bool:
        return self.condition == UNEQUAL

    @property
    def facts(self) -> dict[str, str]:
        weighed = {"Spread": f"the data favour {self.variances.words}"} if self.variances else {}
        return super().facts | weighed

    def values(self) -> dict[str, Any]:
        found = self.variances
        own = {"log_bf_variances": found.log_bf, "error_variances": found.error} if found else {}
        return super().values() | own


def require(spreads: Spreads) -> None:
    if spreads.obstacle:
        raise InputError(spreads.obstacle)

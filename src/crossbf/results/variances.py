"""The model of groups with unequal variances, which the key `variances` asks for."""

from dataclasses import dataclass
from typing import Any

from crossbf import apa
from crossbf.engines.variances import CONCENTRATION
from crossbf.records import format_bf
from crossbf.report.wording import UNEQUAL
from crossbf.results.result import Result

PRIOR = f"unequal variances, whose precisions have Dirichlet({CONCENTRATION:g}) shares"
CITED = "Maier et al., 2025"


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
    """The result of a test of groups. `variances` is there when they were taken as unequal."""

    variances: VarianceEvidence | None = None

    @property
    def has_unequal_variances(self) -> bool:
        return self.condition == UNEQUAL

    @property
    def facts(self) -> dict[str, str]:
        weighed = {"Spread": f"the data favour {self.variances.words}"} if self.variances else {}
        return super().facts | weighed

    def values(self) -> dict[str, Any]:
        evidence = self.variances
        numbers = (
            {"log_bf_variances": evidence.log_bf, "error_variances": evidence.error}
            if evidence
            else {}
        )
        return super().values() | numbers

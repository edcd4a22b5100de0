"""The result of one test on many data sets at once, as in a simulation."""

from dataclasses import dataclass

import numpy as np

from crossbf import apa
from crossbf.core.result import Result
from crossbf.errors import InputError
from crossbf.present.report import Report
from crossbf.records import Tested, format_bf


def report_of_arrays(result: Result) -> Report:
    """Show a result whose numbers are arrays. Many tests have no one finding."""
    factors = np.array2string(result.log_bf10, formatter={"float": lambda v: format_bf(float(v))})
    facts = {"M1": result.model, "M0": result.against, "Prior": result.prior}
    return Report(findings=[], factors=f"BF10 = {factors}", facts=facts)


@dataclass(frozen=True, repr=False, kw_only=True)
class Batch(Result):
    """Bayes factors alone. `log_bf10`, `bf10` and `error` have an entry for each data set."""

    @property
    def tested(self) -> list[Tested]:
        return [Tested(self.model, self.model, self.log_bf10, self.error)]

    @property
    def findings(self) -> list[str]:
        return []

    def passage(self) -> apa.Passage:
        raise InputError("A summary needs a single data set, not an array of them.")

    @property
    def report(self) -> Report:
        return report_of_arrays(self)

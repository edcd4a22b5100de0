"""The exact route: numerical integration, which gives the value that the other routes check."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from crossbf.audits.route import DirectRoute, Estimate
from crossbf.model.specification import Comparison
from crossbf.records import Integral

_NOTE = "Integrated numerically: the same on every run."
_ROBUST = "The robust value, which is reported. The audits check the classical one."
_CLASSICAL = "It has classical errors, and is not reported."


@dataclass
class Exact(DirectRoute):
    """Integrates each comparison with the analysis's own mathematics.

    That gives the classical values, which the audits check. Those that are not reported are
    `superseded`, most of them by a robust value.
    """

    name = "exact"
    title = "Exact integral"

    comparisons: Sequence[Comparison]
    integrate: Callable[[Comparison], Integral]
    superseded: Mapping[Comparison, Integral | None] = field(default_factory=dict)

    def declines(self, comparison: Comparison, required: bool) -> None:
        return None  # a design that is too large was refused when it was read

    def estimate(self, comparisons: Sequence[Comparison]) -> list[Estimate]:
        robust, rows = [], []
        for comparison in comparisons:
            log_bf10, error, note = self.integrate(comparison)
            row = Estimate(*comparison.names, float(log_bf10), float(error), note=note or _NOTE)
            if comparison in self.superseded:
                row = replace(row, note=f"{row.note} {_CLASSICAL}", errors="classical")
            if replacement := self.superseded.get(comparison):
                value, error = float(replacement.log_bf10), float(replacement.error)
                robust.append(
                    replace(row, log_bf10=value, error=error, note=_ROBUST, errors="robust")
                )
            rows.append(row)
        return [*robust, *rows]

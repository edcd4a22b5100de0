"""A t-test of published means, SDs and sizes."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from crossbf.analyses.keys.analysis import Published
from crossbf.analyses.keys.summaries import GROUP, RESPONSE, MeansKey, Summaries, without_rows
from crossbf.analyses.ttest.options import TTestOptions
from crossbf.data.source import Roles
from crossbf.settings import KeysOf

if TYPE_CHECKING:
    from crossbf.analyses.ttest.result import TTestResult


class PublishedMeans(Published):
    """The summaries of one sample or of two independent ones, with the prior."""

    options: KeysOf[TTestOptions]
    summaries: KeysOf[Summaries]
    means: MeansKey

    def conflicts(self) -> Iterator[str]:
        if len(self.means) > 2:
            yield "over two means make an ANOVA: use crossbf anova with --group-means."
        if self.options.paired:
            yield "a paired test needs the mean and the SD of the differences, as one sample."
        yield from self.summaries.conflicts_with(self.means)

    def result(self) -> "TTestResult":
        from crossbf.analyses.ttest.equivalence import open_test
        from crossbf.analyses.ttest.observations import from_table

        data, groups = self.summaries.stand_in(self.means), [GROUP] if len(self.means) == 2 else []
        observations = from_table(data, Roles([RESPONSE], between=groups), None, paired=False)
        return without_rows(open_test(self.options, observations).result)


def ttest_from_summary(
    means: float | Sequence[float],
    sds: float | Sequence[float],
    ns: int | Sequence[int],
    *,
    names: Sequence[str] | None = None,
    **options: object,
) -> Any:
    """Compute the Bayes factor from published means, SDs and sample sizes.

    Parameters
    ----------
    means, sds, ns
        Of one sample, which may be paired differences; of two independent groups; or of more, which
        gives a one-way ANOVA.
    names
        The groups' names.
    options
        Those of `ttest` or, with over two groups, `scale`, `errors` and `variances` of `anova`.
        The SDs give robust errors too, as the data themselves would.

    Returns
    -------
    TTestResult
        The result that the data themselves would give.

    Examples
    --------
    >>> round(crossbf.ttest_from_summary([5.1, 4.2], [1.2, 1.3], [20, 24]).bf10, 2)
    2.64
    """
    given = {"sds": sds, "ns": ns, "names": names, **options}
    if np.size(means) <= 2:
        return PublishedMeans.checked({"means": means, **given}, "the call").result()
    from crossbf.analyses.anova.settings import PublishedGroups

    return PublishedGroups.checked({"group_means": means, **given}, "the call").result()

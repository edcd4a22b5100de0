"""A one-way ANOVA of published means, SDs and sizes."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from crossbf.analyses.anova.options import AnovaKeys, AnovaPriorKeys
from crossbf.analyses.keys.analysis import Published
from crossbf.analyses.keys.summaries import GROUP, RESPONSE, Summaries, means_key, without_rows
from crossbf.data.source import Roles
from crossbf.questions.keys import Questions
from crossbf.settings import Finite, Listed

if TYPE_CHECKING:
    from crossbf.analyses.anova.result import AnovaResult


class PublishedGroups(Summaries, Questions, AnovaPriorKeys, Published):
    """The summaries of independent groups, with the prior and any follow-ups."""

    group_means: Listed[Finite] = means_key()

    @property
    def given_means(self) -> list[Finite]:
        return self.group_means

    def conflicts(self) -> Iterator[str]:
        if len(self.group_means) < 2:
            yield "an ANOVA needs at least two groups."

    def result(self) -> "AnovaResult":
        from crossbf.analyses.anova.analysis import Anova

        data, roles = self.stand_in(), Roles([RESPONSE], between=[GROUP])
        options = AnovaKeys.of_call(self.as_dict() | {"categorical": [GROUP]})
        return without_rows(Anova(options, roles, data).result)

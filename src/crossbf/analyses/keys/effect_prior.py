"""The keys of a standardised effect's prior, which a t-test and the plan of one share."""

from dataclasses import replace

from pydantic import field_validator

from crossbf.analyses.keys.common import ScaleKey
from crossbf.engines.ttest.hypotheses import Hypotheses
from crossbf.engines.ttest.informed import Study
from crossbf.errors import InputError
from crossbf.model.priors import Alternative
from crossbf.settings import Finite, Flag, Listed, Number, Pair, Settings, key


class EffectPriorKeys(Settings):
    """What M1 and M0 say about the effect size."""

    alternative: Alternative = key(
        "two-sided", "the sign of the effect under M1", Flag("two-sided|greater|less")
    )
    null_interval: Pair[Number] | None = key(
        None, "an interval null, in SDs", Flag(("LOW", "HIGH"), 2)
    )
    scale: ScaleKey
    prior_location: Finite = key(
        0, "the centre of an informed prior, in SDs", Flag("D"), ge=-100, le=100
    )
    prior_df: Number = key(
        1, "the prior's degrees of freedom: 1 is a Cauchy, inf a normal", Flag("DF"), ge=1
    )
    original: Listed[Finite] | None = key(
        None,
        "the study that this one replicates: T N1 [N2]",
        Flag("NUMBER", "+"),
        min_length=2,
        max_length=3,
    )

    @field_validator("original", mode="before")
    @classmethod
    def _without_second_group(cls, given: object) -> object:
        return given[:2] if isinstance(given, tuple | list) and list(given[2:]) == [None] else given

    @property
    def is_informed(self) -> bool:
        return bool(self.prior_location or self.prior_df != 1 or self.original)

    @property
    def hypotheses(self) -> Hypotheses:
        if self.original and self.null_interval:
            raise InputError("A replication Bayes factor takes a point null, not null_interval.")
        return replace(
            Hypotheses.of(self.alternative, self.scale, self.null_interval),
            location=self.prior_location,
            df=self.prior_df,
            original=Study.of(self.original) if self.original else None,
        )

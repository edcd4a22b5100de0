"""An analysis's long table, with what its source says about it."""

from dataclasses import dataclass

import pandas as pd

from crossbf.models.factors import is_ordered

SIMULATED = "The data are simulated, not observed."


@dataclass(frozen=True)
class Dataset:
    """A factor whose order the user gave is an ordered Categorical."""

    frame: pd.DataFrame
    remarks: tuple[str, ...] = ()

    @property
    def levels(self) -> dict[str, list[str]]:
        ordered = (name for name, column in self.frame.items() if is_ordered(column))
        return {str(name): list(self.frame[name].cat.categories) for name in ordered}

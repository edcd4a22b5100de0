"""The keys that say how the errors are modelled: `errors` and `variances`."""

from collections.abc import Iterator
from typing import Literal

from crossbf.settings import Flag, Settings, key


class ErrorKeys(Settings):
    """The key that chooses between the classical test and the robust one."""

    errors: Literal["auto", "classical", "robust"] = key(
        "auto",
        "auto reports the classical test, unless the robust one differs",
        Flag("auto|classical|robust"),
    )


class VarianceKeys(ErrorKeys):
    """The keys of the errors' model, for analyses of groups."""

    variances: Literal["equal", "unequal"] = key(
        "equal", "of independent groups", Flag("equal|unequal")
    )

    def conflicts(self) -> Iterator[str]:
        if self.variances == "unequal" and self.errors == "robust":
            yield "errors: robust already allows for unequal spreads. Leave out variances."

"""A parameter as it is declared."""

import math
from dataclasses import dataclass

from crossbf.errors import InputError
from crossbf.numerics.arrays import Ints
from crossbf.programs.priors.distributions import OF_CONSTRAINT
from crossbf.programs.priors.tape import Marks, Value, marks_of


@dataclass(frozen=True)
class Parameter:
    """A parameter's declaration.

    `elements` has the ids of its scalars, in its own shape. `constraint` is as Stan's syntax tree
    names it, such as "Lower" or "Simplex". `bound_texts` has each bound's code, or is empty there.
    If it is not `sized`, 2 stands in for a size that is not known.
    """

    name: str
    place: str
    constraint: str
    elements: Ints
    own_axes: int  # those of the vector or matrix, after any of an array
    bounds: tuple[Value, Value]
    bound_texts: list[str]
    sized: bool
    size_marks: Marks

    @property
    def bound_marks(self) -> Marks:
        """The marks of what its bounds are computed from."""
        return marks_of(self.bounds)

    @property
    def is_elementwise(self) -> bool:
        """Whether each element has a range of its own, given those before it."""
        return self.constraint not in (*OF_CONSTRAINT, "SumToZero")

    @property
    def dimensions(self) -> int:
        """The number of its dimensions on the unconstrained scale."""
        inner = self.elements.shape[self.elements.ndim - self.own_axes :]
        rows, columns = (1, 1, *inner)[-2:]
        each = {
            "Simplex": columns - 1,
            "StochasticRow": rows * (columns - 1),
            "StochasticColumn": (rows - 1) * columns,
            "SumToZero": math.prod(size - 1 for size in inner),
            "Correlation": math.comb(rows, 2),
            "CholeskyCorr": math.comb(rows, 2),
            "Covariance": math.comb(rows + 1, 2),
            "CholeskyCov": rows * columns - math.comb(columns, 2),
        }.get(self.constraint, rows * columns)
        return self.elements.size // max(rows * columns, 1) * each

    @property
    def log_mass_of_the_radius(self) -> float:
        """The log of the mass that a unit vector's length adds; 0 for other parameters.

        Stan samples a unit vector with a length, whose density lacks its constant.
        """
        if self.constraint != "UnitVector" or not self.elements.size:
            return 0.0
        if not self.sized:
            raise InputError(f"{self.place}: give the size of {self.name} as data.")
        size = self.elements.shape[-1]
        return self.elements.size // size * ((size / 2 - 1) * math.log(2) + math.lgamma(size / 2))

"""A hypothesis as linear constraints on the cell means, checked for contradictions."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from crossbf.errors import InputError
from crossbf.model.cells import check_cells
from crossbf.model.effects import Effects
from crossbf.model.factors import Factor
from crossbf.model.hypothesis_parser import ZERO, HypothesisParser, Prediction, Relation
from crossbf.model.priors import Region
from crossbf.numerics.arrays import Floats
from crossbf.numerics.orthants import simple_cones

MAX_LENGTH, _MAX_INEQUALITIES = 2000, 20
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_RATIO = re.compile(r"exp\s*\((.*)\)")
_BRACKETED = re.compile(r"\(.*\)|\[.*?\]")


@dataclass(frozen=True)
class Constraints:
    """The hypothesis that `equal @ means = 0` and `greater @ means > 0`.

    Each matrix has a row for each constraint and a column for each cell.

    Attributes
    ----------
    equal
        Its rows are orthonormal.
    cones
        The inequalities once more, given the equalities, as disjoint sets with independent rows.
    contrast
        With a single relation, the weights of its left side minus its right.
    ties
        The rivals in which what it orders is equal, by that equality, such as "a = b".
    """

    text: str
    equal: Floats
    cones: list[Floats]
    greater: Floats
    contrast: Floats | None
    ties: Mapping[str, "Constraints"] = field(default_factory=dict)

    @property
    def difference(self) -> str:
        """The `contrast` in the hypothesis's own words, such as "a minus (b + c) / 2"."""
        left, *others = map(str.strip, re.split("[<>=]+", self.text))
        if len(others) != 1:  # a level's own name has such a sign
            return "the contrast"
        (right,) = others
        if right == "0":
            return left
        return " minus ".join(
            f"({side})" if re.search("[-+\N{MINUS SIGN}]", _BRACKETED.sub("", side)) else side
            for side in (left, right)
        )

    def on(self, to_coefficients: Callable[[Floats], Floats]) -> "Constraints":
        """The same hypothesis, with its rows turned into weights of something else."""
        equal, greater, *cones = map(to_coefficients, (self.equal, self.greater, *self.cones))
        return replace(self, equal=equal, cones=cones, greater=greater)

    @property
    def complement(self) -> list[Floats]:
        """Disjoint cones that cover the rest: in each, another inequality is the first to fail."""
        failing = (np.vstack([self.greater[:i], -row]) for i, row in enumerate(self.greater))
        return [cone for rows in failing for cone in simple_cones(rows)]


def parse(text: str, factors: Sequence[Factor], slopes: Effects = ()) -> Constraints:
    """Read a hypothesis about the levels of these factors, such as "low < medium < high"."""
    if not isinstance(text, str) or len(text) > MAX_LENGTH:
        raise InputError(f"A hypothesis must be text of up to {MAX_LENGTH:,} characters.")
    check_cells(factors)
    text = text.strip()
    parser = HypothesisParser(text, factors, slopes)
    chains = parser.chains()
    relations = [relation for chain in chains for relation in chain.relations]
    # The constraints are checked after each relation, so that an error can point to it.
    for count, (position, _, _) in enumerate(relations, 1):
        if sum(sign != "=" for _, sign, _ in relations[:count]) > _MAX_INEQUALITIES:
            parser.fail(f"it has over {_MAX_INEQUALITIES} inequalities.", position)
        try:
            hypothesis = _constraints(text, relations[:count])
        except InputError as error:
            parser.fail(str(error), position)
        if not hypothesis.cones:
            parser.fail("this contradicts the constraints before it.", position)
    return replace(hypothesis, ties=_ties(chains))


def _constraints(text: str, relations: Sequence[Relation]) -> Constraints:
    """Gather relations into constraints, which have no cone if they contradict each other."""
    equal = greater = np.zeros((0, relations[0].weights.size))
    for _, sign, weights in relations:
        row = weights / np.linalg.norm(weights)
        if sign != "=":
            greater = np.vstack([greater, row if sign == ">" else -row])
        elif np.linalg.norm(new_part := row - row @ equal.T @ equal) > ZERO:
            equal = np.vstack([equal, new_part / np.linalg.norm(new_part)])
    contrast = relations[0].weights if len(relations) == 1 else None
    cones = simple_cones(greater - greater @ equal.T @ equal)
    return Constraints(text, equal, cones, greater, contrast)


def _ties(chains: Sequence[Prediction]) -> dict[str, Constraints]:
    """Make all orders equalities and, if there are several, each one while the others hold.

    Otherwise one true prediction would confirm those that are listed beside it.
    """
    orders = [i for i, chain in enumerate(chains) if any(r.sign != "=" for r in chain.relations)]
    equalities, ties = [" = ".join(chain.sides) for chain in chains], {}
    for tied in [[i] for i in orders] + [orders] * (len(orders) > 1):
        texts = (equalities[i] if i in tied else chain.text for i, chain in enumerate(chains))
        relations = [
            relation._replace(sign="=") if i in tied else relation
            for i, chain in enumerate(chains)
            for relation in chain.relations
        ]
        if (tie := _constraints(", ".join(texts), relations)).cones:
            ties[", ".join(equalities[i] for i in tied)] = tie
    return ties


@dataclass(frozen=True)
class Margins:
    """The hypothesis that `contrast @ means` lies in a `region`.

    `difference` is that contrast, as typed. `ties` has the rival in which it is zero, unless the
    region surrounds zero. Margins `of_ratio` were typed for exp(difference), and the region has
    their logs.
    """

    text: str
    difference: str
    contrast: Floats
    region: Region
    ties: Mapping[str, Constraints]
    of_ratio: bool


def parse_hypothesis(
    text: str, factors: Sequence[Factor], slopes: Effects = ()
) -> Constraints | Margins:
    """Read any hypothesis that a user may state about these factors' levels and these `slopes`."""
    return parse_margins(text, factors, slopes) or parse(text, factors, slopes)


def parse_margins(text: object, factors: Sequence[Factor], slopes: Effects) -> Margins | None:
    """Read a difference that is compared with one or two numbers, not all 0. Otherwise, None."""
    if not isinstance(text, str) or len(text) > MAX_LENGTH:
        return None
    pieces = re.split(r"([<>])=?", text.replace("\N{MINUS SIGN}", "-"))
    sides, signs = [side.strip() for side in pieces[::2]], set(pieces[1::2])
    if signs == {">"}:
        sides.reverse()
    numbers = [float(side) if _NUMBER.fullmatch(side) else None for side in sides]
    match numbers:
        case [float(lower), None, float(upper)]:
            difference = sides[1]
        case [float(lower), None]:
            difference, upper = sides[1], math.inf
        case [None, float(upper)]:
            difference, lower = sides[0], -math.inf
        case _:
            return None
    if ratio := _RATIO.fullmatch(difference):
        difference = ratio[1].strip()
    try:
        order = parse(f"{difference} > 0", factors, slopes)
    except InputError:
        return None  # the parser of other hypotheses says what is wrong with it
    if order.contrast is None or len(signs) > 1 or not any(numbers):
        return None
    if not lower < upper or (math.isinf(lower) and math.isinf(upper)):
        raise InputError(f"In the hypothesis {text.strip()!r}, the margins leave no interval.")
    region = Region(lower, upper)
    if ratio:
        region = logs_of_ratios(Region(0 if lower == -math.inf else lower, upper))
    ties = {} if region.lower < 0 < region.upper else order.ties
    return Margins(text.strip(), difference, order.contrast, region, ties, bool(ratio))


def logs_of_ratios(margins: Region) -> Region:
    """Put the margins of a ratio on the log scale."""
    lower, upper = margins.lower, margins.upper
    if not 0 <= lower < upper or (lower, upper) == (0, math.inf):
        raise InputError(
            "After transform log, margins are ratios such as 0.8 and 1.25, and cannot be negative. "
            "An open side is 0 or inf. For margins in the data's units, leave the transform out."
        )
    return Region(math.log(lower) if lower else -math.inf, math.log(upper))

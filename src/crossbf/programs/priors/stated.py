"""Give each parameter's elements the densities stated for them, and find what those lack."""

from collections.abc import Iterator

import numpy as np

from crossbf.numerics.arrays import Floats, Ints
from crossbf.programs.priors import gaps
from crossbf.programs.priors.distributions import OF_CONSTRAINT, OF_THE_WHOLE_SPACE
from crossbf.programs.priors.gaps import NOT_KNOWN, Gap
from crossbf.programs.priors.parameter import Parameter
from crossbf.programs.priors.probes import N_PROBES, Sections
from crossbf.programs.priors.tape import DATA, LIKELIHOOD, OBSERVED, SETTING
from crossbf.programs.priors.target import SortedTarget, StatedDensity

NORMALISED = "had its prior normalised"


class StatedPriors:
    """The gaps of a target's stated priors.

    `free` marks the elements that have none. `conditions` has pairs of an element, and the id of
    something that its prior depends on.
    """

    def __init__(self, target: SortedTarget) -> None:
        self.target, self.parameters = target, target.parameters
        self.probes, self.tape = target.probes, target.tape
        self.free = np.ones(self.tape.n_elements, dtype=bool)
        self.conditions: list[tuple[Ints, Ints]] = []
        self.gaps: list[Gap] = []
        # For each element with a prior as it stands: which that is, and the place in its variate.
        self._prior, self._position = np.full((2, self.tape.n_elements), -1)
        self._numbers: dict[StatedDensity, list[Floats]] = {}

        for index, prior in enumerate(target.priors):
            self._take_plain(index, prior)
        self.gaps += self._fixed_variates()
        for parameter in self.parameters:
            self.gaps += self._of_parameter(parameter)
        for prior in target.priors:
            if "transformed" in prior.roles:
                self.gaps += self._of_transformed(prior)

    def _take(self, prior: StatedDensity, elements: Ints, positions: Ints) -> None:
        """Note that some elements have this prior, and on which parameters it depends."""
        self.free[elements] = False
        for column in prior.columns[1:]:
            if not column.marks.isdisjoint(self.tape.parameters):
                self.conditions.append((elements, column.ids[positions]))

    def _take_plain(self, index: int, prior: StatedDensity) -> None:
        """Give a prior to the elements that are its variate. A second prior is a fault."""
        if (positions := prior.roles.get("plain")) is None:
            return
        elements = prior.variate[positions]
        once, counts = np.unique(elements, return_counts=True)
        for entry, _ in self.tape.by_entry(once[(counts > 1) | ~self.free[once]]):
            name = entry.name
            problem = (
                f"{name} gets more than one prior, and their product is no density. State one "
                "for each element, outside any loop over the observations."
            )
            self.gaps.append(
                Gap(name, prior.place, problem, NOT_KNOWN, is_fault=True, may_cancel=False)
            )
        self._take(prior, elements, positions)
        self._prior[elements], self._position[elements] = index, positions

    def _fixed_variates(self) -> Iterator[Gap]:
        """Find the densities of what is neither a parameter nor surely an observation."""
        likelihoods = self.target.likelihoods
        # Beside arrays of observations, a single number around a fixed centre may be a setting.
        doubtful = [
            one
            for one in likelihoods
            if one.distribution and one.variate_marks & DATA == {SETTING}
            if one.parameters.isdisjoint((one.density.centre or one).marks)
            if any(OBSERVED in other.variate_marks for other in likelihoods)
        ]
        for one in [*doubtful, *(prior for prior in self.target.priors if "fixed" in prior.roles)]:
            text = one.density.texts[0]
            what = text if len(one.roles) == 1 else f"an element of {text}"
            problem = (
                f"{what} is fixed, and its density counts as if it had been observed. If this is "
                "a prior, keep it only for what is a parameter. If it is an observation, the "
                "line is right."
            )
            yield Gap(
                "target",
                one.place,
                problem,
                NOT_KNOWN,
                is_fault=one not in doubtful,
                summands=[one],
            )

    def _at_probes(
        self, prior: StatedDensity, positions: Ints
    ) -> tuple[list[Floats], list[Floats]]:
        """Evaluate a prior's arguments, and the ends of any truncation.

        Each has the shape (positions, probes), for these positions in the variate.
        """
        if prior not in self._numbers:
            self._numbers[prior] = [self.probes.at(column) for column in prior.columns[1:]]
        numbers = [column[positions] for column in self._numbers[prior]]
        n_arguments = len(prior.density.given) - 1
        return numbers[:n_arguments], numbers[n_arguments:]

    def _of_parameter(self, parameter: Parameter) -> Iterator[Gap]:
        """Find the gaps that a parameter's constraint leaves in its stated priors."""
        elements = parameter.elements.ravel()
        indices = self._prior[elements]
        priors = {
            self.target.priors[i]: elements[indices == i] for i in np.unique(indices) if i >= 0
        }
        is_plain = (indices >= 0).all() and all(
            prior.distribution
            and not prior.density.truncation
            and parameter.name not in prior.condition_marks
            for prior in priors
        )
        if parameter.bound_marks & self.tape.parameters:
            bounds = self.tape.opaque("bounds", parameter.bounds, elements.shape)
            self.conditions.append((elements, bounds.ids))
        if parameter.constraint == "SumToZero" and priors:
            yield self._of_zero_sum(parameter, list(priors), is_plain)
            return
        if "Ordered" in parameter.constraint and is_plain:
            yield self._of_order(parameter, list(priors))
        elif "Ordered" in parameter.constraint:  # each element is then bounded by the one before
            earlier = parameter.elements[..., :-1].ravel()
            later = earlier + 1
            self.probes.lower[later] = self.probes.points[earlier]
            self.conditions.append((later, earlier))
        for prior, covered in priors.items():
            # Among observations, a parameter is one that is missing or censored.
            if "observed" not in prior.roles:
                yield from self._of_plain(parameter, prior, covered)

    def _of_plain(
        self, parameter: Parameter, prior: StatedDensity, elements: Ints
    ) -> Iterator[Gap]:
        """Find the gaps of one density, whose variate is these elements as they stand."""
        name, kind, density = parameter.name, parameter.constraint, prior.density.name
        ends = self.probes.lower[elements], self.probes.upper[elements]
        if kind in OF_CONSTRAINT:
            if density not in OF_CONSTRAINT[kind]:
                usual = " or ".join(OF_CONSTRAINT[kind]) or "no prior, which is uniform"
                problem = (
                    f"{density} does not integrate to one over what {name} can be. Subtract the "
                    f"log of its integral to keep this prior, or choose another: {usual}."
                )
                yield Gap(name, prior.place, problem, NOT_KNOWN, is_fault=True)
        elif density == "von_mises" and not np.allclose(ends[1] - ends[0], 2 * np.pi, atol=1e-4):
            problem = f"von_mises integrates to one only if the bounds of {name} span one turn."
            yield Gap(name, prior.place, problem, NOT_KNOWN, is_fault=True)
        elif prior.distribution is None:
            if np.isfinite(ends).any() or not density.startswith(OF_THE_WHOLE_SPACE):
                problem = (
                    f"crossbf cannot integrate {density} over what {name} can be. If its bounds "
                    "cut a prior, subtract the log of the mass inside them. If it holds censored "
                    "or latent observations, the line is right."
                )
                yield Gap(name, prior.place, problem, NOT_KNOWN)
        elif density != "von_mises" and np.isfinite(ends).any():
            given = self._at_probes(prior, self._position[elements])
            amount, cutting = gaps.of_bounds(prior.distribution, *given, ends)
            if any(cutting):
                yield from self._of_cut(parameter, prior, amount, cutting)

    def _of_cut(
        self, parameter: Parameter, prior: StatedDensity, amount: Floats, cutting: list[bool]
    ) -> Iterator[Gap]:
        """Judge bounds that cut a density: they truncate a prior, or belong to the likelihood.

        `cutting` says whether the lower and the upper bound do.
        """
        name, given = parameter.name, prior.parameters - {parameter.name}
        sides = [side for side in (0, 1) if cutting[side]]
        typed_sides = [side for side in sides if not parameter.bounds[side].marks & DATA]
        is_constant, is_unused = np.isfinite(gaps.constant_in(amount)), self._is_unused(parameter)
        is_like_observations = is_unused and any(
            one.density.name == prior.density.name
            and (one.parameters & given or one.parameters == given)
            for one in self.target.likelihoods
        )
        if is_like_observations and given and (typed_sides != sides or not is_constant):
            return  # these are censored observations, beside those that were seen
        may_be_latent = is_like_observations or (
            is_unused and (not is_constant or self._has_a_complement(parameter, prior))
        )

        def truncated(sides: list[int]) -> str:
            if "Ordered" in parameter.constraint and not is_constant:
                return "each element's prior with T[the element before it, ]"
            lower, upper = (parameter.bound_texts[s] if s in sides else "" for s in (0, 1))
            return f"{prior.text} T[{lower}, {upper}];"

        problem = (
            f"the bounds of {name} cut its density. If that is a prior which they truncate, "
            f"write {truncated(sides)} with no other correction. "
        )
        if typed_sides == sides or may_be_latent:
            problem += f"If {name} holds censored or latent observations, the line is right."
        else:
            problem += (
                "If the bound from the data belongs to the likelihood, as for censored "
                "observations or a shift that cannot exceed the smallest one, "
            )
            problem += (
                f"write {truncated(typed_sides)} and vouch for it."
                if typed_sides
                else "the line is right."
            )
        gap = Gap(name, prior.place, problem, amount, prior.condition_marks | parameter.bound_marks)
        if typed_sides and not may_be_latent:
            gap.is_fault = True
            gap.done = NORMALISED if typed_sides == sides else ""
        yield gap

    def _is_unused(self, parameter: Parameter) -> bool:
        """Whether nothing depends on it. Then it is rarely a model's parameter in earnest."""
        uses = [
            *(one.marks for one in (*self.target.likelihoods, *self.target.written)),
            *(prior.condition_marks for prior in self.target.priors),
        ]
        return not any(parameter.name in marks for marks in uses)

    def _has_a_complement(self, parameter: Parameter, prior: StatedDensity) -> bool:
        """Whether the same distribution goes on beyond its bound, as in a latent probit."""
        alike = [one for one in self.target.priors if one.density.name == prior.density.name]
        return any(
            other.bound_texts == parameter.bound_texts[::-1]
            and self._is_unused(other)
            and any(other.name in one.variate_marks for one in alike)
            for other in self.parameters
        )

    def _of_order(self, parameter: Parameter, priors: list[StatedDensity]) -> Gap:
        """Find the gap of an ordered vector whose elements have independent priors."""
        amount = np.zeros(N_PROBES)
        for vector in parameter.elements.reshape(-1, parameter.elements.shape[-1]):
            each = []
            for element in vector:
                prior = self.target.priors[self._prior[element]]
                arguments, _ = self._at_probes(prior, self._position[element])
                each.append((prior.distribution, np.reshape(arguments, (-1, N_PROBES))))
            amount += gaps.of_an_order(each, self.probes.lower[vector[0], 0], self.tape)
        problem = (
            f"the order of {parameter.name} cuts its prior, so that it does not integrate to one. "
            "Subtract the log of the probability that independent draws have that order."
        )
        marks = frozenset().union(*(prior.condition_marks for prior in priors))
        is_known = bool(np.isfinite(amount).any())
        return Gap(parameter.name, priors[0].place, problem, amount, marks, NORMALISED, is_known)

    def _of_zero_sum(
        self, parameter: Parameter, priors: list[StatedDensity], is_plain: bool
    ) -> Gap:
        """Find the gap of a vector or a matrix that sums to zero."""
        name, elements, amount = parameter.name, parameter.elements.ravel(), NOT_KNOWN
        problem = f"{name} sums to zero, so its prior has more densities than it has dimensions. "
        if is_plain and all(prior.density.name in ("normal", "std_normal") for prior in priors):
            means, scales = np.empty((2, len(elements), N_PROBES))
            for prior in priors:
                is_its = self._prior[elements] == self.target.priors.index(prior)
                arguments, _ = self._at_probes(prior, self._position[elements[is_its]])
                means[is_its], scales[is_its] = arguments or (0, 1)
            amount = gaps.of_a_zero_sum(parameter, means, scales)
        if is_known := bool(np.isfinite(amount).any()):
            scale = ["1", *priors[0].density.texts[2:]][-1]
            surplus = elements.size - parameter.dimensions
            times = f"{surplus} * " if surplus > 1 else ""
            term = f"{times}log({scale} * sqrt(2 * pi()))"
            problem += f"For a normal prior given its scale, add target += {term};"
        else:
            problem += "Subtract the log of its integral."
        marks = frozenset().union(*(prior.condition_marks for prior in priors))
        return Gap(name, priors[0].place, problem, amount, marks, NORMALISED, is_known)

    def _of_transformed(self, prior: StatedDensity) -> Iterator[Gap]:
        """Find the gap of a density of a function of parameters, such as log(x).

        It is a prior of the last of them that has no other.
        """
        positions, text = prior.roles["transformed"], prior.density.texts[0]
        variates = Sections(self.probes, prior.variate[positions], self.free)
        covered = variates.moving
        owners = [p for p in self.parameters if np.isin(p.elements, covered).any()]
        is_one_to_one = (covered >= 0).all() and len(np.unique(covered)) == len(covered)
        can_be_read = is_one_to_one and all(owner.is_elementwise for owner in owners)
        distribution = (
            prior.distribution if can_be_read and prior.density.name != "von_mises" else None
        )
        if not (distribution and (transformed := gaps.of_a_transformation(self.probes, variates))):
            yield from self._of_unread(prior, variates.elements)
            return
        log_slopes, *ends = transformed
        self._take(prior, covered, positions)
        self.conditions += variates.conditions()
        amount, cutting = gaps.of_bounds(distribution, *self._at_probes(prior, positions), ends)
        name, declared = owners[0].name, frozenset().union(*(p.bound_marks for p in owners))
        problem = (
            f"the density of {text} does not integrate to one over {name}. If {text} is meant to "
            "have this distribution, add its Jacobian: for log(x), that is target += -log(x); "
            "and truncate it to the range that it has. If the prior is meant to keep the shape "
            "that it has now, subtract the log of its integral."
        )
        gap = Gap(
            name, prior.place, problem, amount + log_slopes.sum(axis=0), prior.marks | declared
        )
        if any(cutting) and declared & DATA:
            gap.problem += gaps.BOUND_FROM_DATA
        else:
            gap.done, gap.is_fault = NORMALISED, True
        yield gap

    def _of_unread(self, prior: StatedDensity, elements: Ints) -> Iterator[Gap]:
        """Doubt the parameters in a variate that crossbf cannot invert."""
        text, names = prior.density.texts[0], prior.variate_marks & self.tape.parameters
        without_a_prior = elements[self.free[elements]]
        self.free[without_a_prior] = False
        problem = (
            f"{text} is a function of {' and '.join(sorted(names))}, and crossbf cannot show that "
            "its density integrates to one. For observations, put them alone on the left of the ~. "
            "For a prior, declare the variate as the parameter, or add its Jacobian. Where that "
            "has more elements than are free, subtract the log of the integral."
        )
        lacks_a_jacobian = not any(
            one.parameters & names and LIKELIHOOD not in one.marks for one in self.target.written
        )
        doubted = without_a_prior if without_a_prior.size else elements[-1:]
        for entry, _ in self.tape.by_entry(doubted):
            yield Gap(
                entry.name,
                prior.place,
                problem,
                NOT_KNOWN,
                is_fault=lacks_a_jacobian,
                summands=[prior],
            )

"""Which of a program's data are its observations, as far as a trace shows that."""

from crossbf.programs.priors.increments import observed_variates
from crossbf.programs.priors.tape import DATA, LIKELIHOOD, OBSERVED, Marks, marks_of
from crossbf.programs.priors.target import SortedTarget
from crossbf.programs.priors.trace import Trace
from crossbf.records import ObservedValues

# A loop over more observations would use up the steps of the check before its end.
_MOST_FOLLOWED = 5000


class Outcomes:
    """The outcomes of one trace's likelihood.

    They are known one by one if it consists of Stan's own densities, each added once for some data.
    Of any other likelihood, only the arrays that go into it are known.
    """

    def __init__(self, trace: Trace) -> None:
        self.trace, target = trace, SortedTarget(trace)
        written = [one for one in target.written if target.is_likelihood(one)]
        self.increments = [
            increment for one in (*target.of_observations, *written) for increment in one.increments
        ]
        self.variate_marks = marks_of(observed_variates(trace.tape))
        are_stated = OBSERVED in self.variate_marks and all(
            LIKELIHOOD in one.marks or one.marks.isdisjoint([OBSERVED]) for one in written
        )
        marks = self.variate_marks
        if not are_stated:
            marks = marks.union(*{increment.marks for increment in self.increments})
        self.data = {
            name: trace.scope[name].known
            for name in trace.declarations.data
            if name in marks and trace.scope[name].known is not None
        }

    @property
    def record(self) -> ObservedValues | None:
        """All that is known of the observations, or None if nothing is."""
        arrays = {name: values for name, values in self.data.items() if values.ndim}
        observed = [i.density.given[0].known for i in self.increments if i.density]
        if self._may_be_known and all(values is not None for values in observed):
            names = [name for name in self.data if name in self.variate_marks]
            # With more values than the data have, some only say which part of a model applies.
            if self._is_certain and sum(values.size for values in observed) <= self._size:
                return ObservedValues.of(names, observed, arrays.values())
        return ObservedValues.of(arrays, None, arrays.values()) if arrays else None

    @property
    def loops_worth_following(self) -> Marks:
        """The summarised loops that hide which elements are observed."""
        if not self._may_be_known or self._size > _MOST_FOLLOWED:
            return frozenset()
        return self.variate_marks & self.trace.summarised

    @property
    def _size(self) -> int:
        return sum(values.size for name, values in self.data.items() if name in self.variate_marks)

    @property
    def _may_be_known(self) -> bool:
        """Whether each term of the likelihood is a density of data alone."""
        variates = [i.density.given[0].marks if i.density else frozenset() for i in self.increments]
        return bool(variates) and all(
            marks & DATA and marks.isdisjoint(self.trace.tape.parameters) for marks in variates
        )

    @property
    def _is_certain(self) -> bool:
        """Whether no branch or loop that was not followed decides how often a density is added."""
        entry_of = self.trace.tape.entry_of
        return all(entry_of(i.value.ids).density is i.density for i in self.increments)

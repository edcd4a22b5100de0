"""The keys that ask for follow-ups."""

from crossbf.settings import Distinct, Finite, Flag, Listed, Name, Settings, key


def _flag(metavar: str, pairs: type[list[str]] | None = None) -> Flag:
    return Flag(metavar, "+", pairs, group="follow-ups")


class SlopeQuestions(Settings):
    """The follow-ups that need no factor."""

    hypotheses: Distinct[Name] = key(
        [], "predictions of levels or slopes: 'low < medium = high', 'age > 0'", _flag("TEXT")
    )
    simple_effects: dict[Name, Listed[Name]] = key(
        {}, "test A at each level of B, or at values of it", _flag("A=B", list)
    )
    at: dict[Name, Distinct[Finite]] = key(
        {}, "a moderator's values, if not its mean and an SD to each side", _flag("B=1,2", list)
    )


class Questions(SlopeQuestions):
    """The follow-ups that an analysis is to answer."""

    means: Distinct[Name] = key([], "estimate the means of a factor, or of A:B", _flag("A"))
    posthoc: Distinct[Name] = key([], "compare each pair of levels of A, or of A:B", _flag("A"))

    @property
    def simple_pairs(self) -> list[tuple[str, str]]:
        """Each simple effect, as its predictor and the one at whose values it is tested."""
        return [(name, by) for name, others in self.simple_effects.items() for by in others]

    @property
    def asked(self) -> list[str]:
        """The keys that are set, and give a table."""
        keys = ("means", "hypotheses", "posthoc", "simple_effects")
        return [name for name in keys if getattr(self, name)]

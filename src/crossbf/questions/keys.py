"""The keys that ask for follow-ups."""

from crossbf.settings import Distinct, Flag, Listed, Name, Settings, key


def _flag(metavar: str, pairs: type[list[str]] | None = None) -> Flag:
    return Flag(metavar, "+", pairs, group="follow-ups")


class Questions(Settings):
    """The follow-ups that an analysis is to answer."""

    means: Distinct[Name] = key([], "estimate the means of a factor, or of A:B", _flag("A"))
    hypotheses: Distinct[Name] = key([], "in level names: 'low < medium = high'", _flag("TEXT"))
    posthoc: Distinct[Name] = key([], "compare each pair of a factor's levels", _flag("A"))
    simple_effects: dict[Name, Listed[Name]] = key(
        {}, "test A at each level of B", _flag("A=B", list)
    )

    @property
    def simple_pairs(self) -> list[tuple[str, str]]:
        """Each simple effect, as its factor and the one at whose levels it is tested."""
        return [(name, by) for name, others in self.simple_effects.items() for by in others]

    @property
    def asked(self) -> list[str]:
        """The keys that are set."""
        return [name for name in Questions.model_fields if getattr(self, name)]

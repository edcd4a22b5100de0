"""Which column plays which part in an analysis, whatever the layout of its source."""

from dataclasses import dataclass
from typing import Any

# One analysis of a checked config, with its defaults filled in.
Settings = dict[str, Any]


@dataclass(frozen=True)
class Roles:
    """Column names in the long table. In a wide file, the columns stand for `across_columns`."""

    response: str
    between: list[str]
    within: list[str]
    subject: str | None
    across_columns: list[str]
    columns_with_labels: list[str]

    @classmethod
    def of(cls, settings: Settings) -> "Roles":
        subject = settings.get("subject")
        if settings["test"] == "ttest":
            groups = [settings["group"]] if "group" in settings else []
            repeated = subject is not None or settings["paired"]
            between, within = ([], groups) if repeated else (groups, [])
        else:
            between, within = settings["between"], settings["within"]
            repeated = subject is not None or bool(within)
        identity = [] if subject is None else [subject]

        response = settings.get("response", "response")
        if "simulate" in settings:
            return cls(response, between or ["group"], [], None, [], [])
        if not settings["wide"]:
            return cls(response, between, within, subject, [], [*between, *within, *identity])
        if repeated:
            within = within or ["condition"]
            return cls(response, between, within, subject or "subject", within, between + identity)
        between = between or ["group"]
        return cls(response, between, [], None, between, [])

    @property
    def factors(self) -> list[str]:
        return self.between + self.within

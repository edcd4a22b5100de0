"""A comparison of two Stan programs that the user wrote."""

from pathlib import Path

from crossbf.backends.stan.model import StanModel
from crossbf.data.roles import Settings

_MAX_VARIABLES = 200


def data_file(settings: Settings, model: str) -> Path | None:
    data = settings.get("data")
    name = data.get(model) if isinstance(data, dict) else data
    return None if name is None else Path(name).expanduser()


class StanCase:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @property
    def files(self) -> list[str]:
        return []

    @property
    def hypotheses(self) -> tuple[str, str]:
        m1, m0 = (Path(self.settings[model]).name for model in ("m1", "m0"))
        return (m1, m0) if m1 != m0 else (f"{m1} (m1)", f"{m0} (m0)")

    def stan_model(self, has_effect: bool) -> StanModel:
        model = "m1" if has_effect else "m0"
        return StanModel(
            Path(self.settings[model]).expanduser(),
            data_file(self.settings, model),
            max_variables=_MAX_VARIABLES,
        )

    def stan_cost(self) -> tuple[float, int]:
        return 2e-3, 500  # a guess, as nothing is known of the programs

    def out_of_reach(self) -> dict[str, str]:
        return {}

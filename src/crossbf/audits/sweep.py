"""One seed of a sweep: from the models' draws to Bayes factors, with their diagnostics."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from crossbf.backends.extending import Precision
from crossbf.backends.stan.fit import StoredFit, posterior_of, stan_seed
from crossbf.backends.stan.marginal import FittedModel, fit_model
from crossbf.backends.stan.model import Sampler, StanModel
from crossbf.backends.stan.streams import Streams, streams_of
from crossbf.records import Diagnostics, FromDraws, log_bayes_factor

Row = dict[str, Any]


@dataclass(frozen=True)
class Sweep:
    """What is done for each seed.

    `models` are by their labels, and `pairs` has the two labels of each comparison to bridge. Each
    of `audits` estimates a Bayes factor from the draws of M1 alone. With a `goal`, each
    model gets as many further draws as that needs.
    """

    models: Mapping[str, StanModel]
    pairs: Sequence[Sequence[str]]
    audits: Sequence[Callable[..., FromDraws]]
    sampler: Sampler
    proposal: str
    goal: Precision | None = None

    def fit(self, seed: int, folder: Path) -> tuple[dict[str, FittedModel], list[Row]]:
        """Fit a seed here and now. Return the fits, whose files are in `folder`, and their rows."""
        streams = streams_of(seed, self.models)
        fits = {
            label: fit_model(model, self.sampler, streams[label], folder / label)
            for label, model in self.models.items()
        }
        return fits, self._rows(seed, fits, streams)

    def resume(self, seed: int, draws: Path, folder: Path) -> list[Row]:
        """Return the same rows, from the draws that were stored for this seed."""
        streams, fits = streams_of(seed, self.models), {}
        for label, model in self.models.items():
            posterior = posterior_of(model, stan_seed(streams[label]), folder / label)
            stored = StoredFit.load(draws / f"{label}.npz")
            fits[label] = FittedModel(posterior, stored, self.sampler)
        return self._rows(seed, fits, streams)

    def _rows(self, seed: int, fits: dict[str, FittedModel], streams: Streams) -> list[Row]:
        """Return a row for each audit, and then one for each pair."""
        estimates = fits["M1"].estimates(self.audits)
        rows = [_row(one.log_bf10, one.mcse, {"M1": one.diagnostics}) for one in estimates]
        bridged = {
            label: fitted.bridge(streams[label], self.proposal, self.goal)
            for label, fitted in fits.items()
            if any(label in pair for pair in self.pairs)
        }
        for model, against in self.pairs:
            m1, m0 = bridged[model], bridged[against]
            row = _row(*log_bayes_factor(m1, m0), {"M1": m1, "M0": m0})
            rows.append(row | {"log_ml1": m1.log_ml, "log_ml0": m0.log_ml})
        return [{"seed": seed} | row for row in rows]


def _row(log_bf10: float, mcse: float, fits: dict[str, Diagnostics]) -> Row:
    """Make a seed's row, whose diagnostics are the worse of its two models'."""
    return {
        "log_bf10": log_bf10,
        "mcse": mcse,
        "rhat": np.max([fit.rhat for fit in fits.values()]),
        "ess": np.min([fit.ess for fit in fits.values()]),
        "divergences": sum(fit.divergences for fit in fits.values()),
        "pareto_k": np.max([fit.pareto_k for fit in fits.values()]),
        "reliable": all(fit.reliable for fit in fits.values()),
        "note": " ".join(f"{name}: {fit.note}" for name, fit in fits.items() if fit.note),
    }

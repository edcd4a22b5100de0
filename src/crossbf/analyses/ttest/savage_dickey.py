"""A Savage-Dickey t-test, fitted in Stan and checked against its exact value."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from crossbf.analyses.keys.analysis import Iterations, SamplerSettings
from crossbf.analyses.ttest.half_normal import HalfNormal
from crossbf.analyses.ttest.observations import from_arrays
from crossbf.analyses.ttest.options import TTestOptions
from crossbf.audits.route import STANDARD_ERRORS
from crossbf.backends.stan.fit import scratch_folder
from crossbf.backends.stan.marginal import fit_model
from crossbf.backends.stan.model import Variables
from crossbf.engines.bounded import Nuisance
from crossbf.engines.ttest.density_ratio import from_draws
from crossbf.engines.ttest.samples import Samples
from crossbf.errors import InputError
from crossbf.model.priors import TTEST_SCALES, resolve_scale
from crossbf.numerics.checks import seeded
from crossbf.results.sampled import SampledResult
from crossbf.settings import Settings, Whole, key

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_WARMUP = 500
_TRACED = ("beta_0", "beta_1", "cohen_d", "sigma")


class _Arguments(Settings):
    n_posterior_samples: Iterations
    n_prior_samples: Whole = key(..., "draws for the trace", ge=1, le=1_000_000)
    return_trace: bool


@dataclass(frozen=True, repr=False, kw_only=True)
class SavageDickeyResult(SampledResult):
    """The result of `savage_dickey_t_test`.

    `method` is "savage_dickey", or "exact" when that estimate was unreliable and is replaced.
    """

    method: str
    exact_log_bf10: float
    n: tuple[int, ...]
    inference_data: Any = None

    @property
    def mcse(self) -> float:
        return self.error

    @property
    def how_estimated(self) -> str:
        how = (
            "computed exactly" if self.method == "exact" else "estimated by the Savage-Dickey ratio"
        )
        return f"The Bayes factor was {how}, with a {self.prior}."

    @property
    def is_reportable(self) -> bool:
        return True  # an unreliable estimate has given way to the exact value

    def plot_trace(self, combined: bool = True, show: bool = False) -> "Figure":
        """Draw each parameter's density and trace, and return the Matplotlib figure."""
        import matplotlib.pyplot as plt

        from crossbf.report.figures.style import WIDTH, styled
        from crossbf.report.figures.sweep import ROW_HEIGHT, draw_traces

        if self.inference_data is None:
            raise InputError("There is no trace to plot: pass return_trace=True.")
        draws = {name: self.inference_data.posterior[name].to_numpy() for name in _TRACED}
        with styled():
            figure = plt.figure(
                figsize=(WIDTH, 0.5 + ROW_HEIGHT * len(draws)), layout="constrained"
            )
            draw_traces(figure, draws, combined)
        if show:
            plt.show()
        return figure

    def plot(self, name: str = "trace", ax: "Axes | None" = None) -> "Figure":
        if name == "trace" and ax is not None:
            raise InputError("The trace needs a figure of its own. Leave out ax.")
        return self.plot_trace() if name == "trace" else super().plot(name, ax)


def savage_dickey_t_test(
    group_1: Any,
    group_2: Any,
    beta_0_range: tuple[float, float] | None = None,
    cohen_d_scale: float = 1,
    sigma_scale: float | None = None,
    n_posterior_samples: int = 1000,
    n_prior_samples: int = 4000,
    random_seed: int | None = None,
    return_trace: bool = False,
) -> SavageDickeyResult:
    """Estimate the Bayes factor for a difference between two groups, by the Savage-Dickey ratio.

    The groups' means are `beta_0 +- cohen_d * sigma / 2`, and the null is `cohen_d = 0`. When the
    estimate is unreliable, the result holds the model's exact value, and its `note` says why.

    Parameters
    ----------
    group_1, group_2
        The two samples.
    beta_0_range
        The bounds of beta_0's uniform prior. The default is the range of the data.
    cohen_d_scale
        The scale of the Cauchy prior on cohen_d.
    sigma_scale
        The scale of sigma's half-normal prior, in the data's units. The default is 10 times the SD
        of all observations, so that units do not matter.
    n_posterior_samples
        Draws in each of four chains.
    n_prior_samples
        Draws in the trace's `prior` group. The ratio uses the prior's formula.
    random_seed
        With a seed, the estimate is the same on every run.
    return_trace
        Whether the result keeps the draws, as `inference_data`.

    Returns
    -------
    SavageDickeyResult
        The evidence for a difference in `bf10`, with its `mcse` and the `exact_log_bf10`.

    Examples
    --------
    >>> result = crossbf.savage_dickey_t_test([3, 4, 5, 6, 7, 9], [1, 2, 3, 4, 5, 6], random_seed=1)
    >>> round(result.bf_10, 1), result.is_significant(3)
    (1.1, False)
    """
    asked = _Arguments.of_call(locals())
    if group_2 is None:
        raise InputError("group_2 is missing: this test compares two groups.")
    scale = resolve_scale(cohen_d_scale, TTEST_SCALES, "cohen_d_scale")
    observations = from_arrays(group_1, group_2, False, ("group_1", "group_2"))
    test = HalfNormal(
        TTestOptions.checked({"scale": scale}), observations, beta_0_range, sigma_scale
    )
    exact, rng, trace = test.result, seeded(random_seed, "random_seed"), None
    sampler = SamplerSettings(warmup=_WARMUP, draws=asked.n_posterior_samples).sampler
    with scratch_folder() as folder:
        fitted = fit_model(test.program(test.headline.model), sampler, rng, folder)
        (ratio,) = fitted.estimates([from_draws])
        if asked.return_trace:
            prior = _draw_prior(test.samples, test.nuisance, scale, asked.n_prior_samples, rng)
            trace = _trace(fitted.variables(), prior)

    doubt = ratio.diagnostics.note
    if not doubt and not abs(ratio.log_bf10 - exact.log_bf10) <= STANDARD_ERRORS * ratio.mcse:
        doubt = "It missed the exact value by more than its error allows."
    note = f"This is the model's exact value, as the Savage-Dickey estimate was unreliable. {doubt}"
    return SavageDickeyResult(
        log_bf10=exact.log_bf10 if doubt else ratio.log_bf10,
        error=exact.error if doubt else ratio.mcse,
        model=exact.model,
        against=exact.against,
        reliable=not doubt,
        note=note if doubt else "",
        remarks=(*exact.remarks, note) if doubt else exact.remarks,
        n_used=exact.n_used,
        method="exact" if doubt else "savage_dickey",
        exact_log_bf10=exact.log_bf10,
        prior=exact.prior,
        n=exact.n,
        n_dropped=exact.n_dropped,
        inference_data=trace,
    )


def _draw_prior(
    samples: Samples, nuisance: Nuisance, scale: float, count: int, rng: np.random.Generator
) -> Variables:
    shape = (1, count)
    sigma = samples.unit * nuisance.sigma_scale * np.abs(rng.standard_normal(shape))
    cohen_d = scale * rng.standard_cauchy(shape)
    beta_0 = samples.centre + samples.unit * rng.uniform(nuisance.lower, nuisance.upper, shape)
    return {"beta_0": beta_0, "beta_1": cohen_d * sigma, "cohen_d": cohen_d, "sigma": sigma}


def _trace(posterior: Variables, prior: Variables) -> Any:
    from arviz_base import from_dict

    return from_dict({"posterior": {name: posterior[name] for name in _TRACED}, "prior": prior})

"""A Savage-Dickey t-test, fitted in Stan and checked against its exact value."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from crossbf.backends.stan.fit import Sampler
from crossbf.backends.stan.marginal import MAX_DRAWS, fit_model, scratch_folder, seeded
from crossbf.backends.stan.model import Variables
from crossbf.bridge.sampler import MIN_DRAWS
from crossbf.errors import InputError
from crossbf.kinds.anova.in_stan import ttest_model
from crossbf.kinds.ttest.result import Hypotheses
from crossbf.models.bounded import Nuisance
from crossbf.models.priors import TTEST_SCALES, Region, resolve_scale
from crossbf.models.ttest.half_normal import half_normal_nuisance, half_normal_ttest
from crossbf.models.ttest.samples import Samples, make_samples
from crossbf.numerics.checks import switch, whole_number
from crossbf.records import BayesFactor
from crossbf.study.sweep import savage_dickey
from crossbf.study.verdicts import STANDARD_ERRORS

_CHAINS, _WARMUP = 4, 500
_TRACED = ("beta_0", "beta_1", "cohen_d", "sigma")


@dataclass(frozen=True, repr=False, kw_only=True)
class SavageDickeyResult(BayesFactor):
    """`method` is "savage_dickey", or "exact" when that estimate was unreliable and is replaced."""

    method: str
    exact_log_bf10: float
    prior: str
    n: tuple[int, ...]
    n_dropped: int
    inference_data: Any = None

    @property
    def mcse(self) -> float:
        return self.error

    @property
    def n_used(self) -> int:
        return sum(self.n)

    def plot_trace(self, combined: bool = True, show: bool = False) -> Any:
        """Draw each parameter's density and trace, and return the Matplotlib figure."""
        import matplotlib.pyplot as plt

        from crossbf.present.style import WIDTH, styled
        from crossbf.present.sweep_figures import ROW_HEIGHT, draw_traces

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

    def _lines(self) -> list[str]:
        lines = super()._lines()
        if self.note:
            lines[-1] = self.note  # the value shown is the exact one, and can be relied on
        return [*lines, self.prior]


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
    """The Bayes factor for a difference between two groups, by the Savage-Dickey ratio.

    The groups' means are `beta_0 +- cohen_d * sigma / 2`, and the null is `cohen_d = 0`. When the
    estimate is unreliable, the result holds the model's exact value, and its `note` says why.

    Parameters
    ----------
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
    """
    samples = make_samples(group_1, _given(group_2), names=("group_1", "group_2"))
    nuisance = half_normal_nuisance(samples, beta_0_range, sigma_scale)
    prior = Hypotheses(resolve_scale(cohen_d_scale, TTEST_SCALES, "cohen_d_scale"), (Region(),))
    draws = whole_number(n_posterior_samples, "n_posterior_samples", MIN_DRAWS, MAX_DRAWS)
    n_prior = whole_number(n_prior_samples, "n_prior_samples", 1, MAX_DRAWS)
    return_trace = switch(return_trace, "return_trace")
    rng = seeded(random_seed, "random_seed")

    exact = half_normal_ttest(samples, nuisance, prior, "group_1 minus group_2")
    model = ttest_model(samples, nuisance, prior.scale, side=0, has_effect=True)
    trace = None
    with scratch_folder() as folder:
        fitted = fit_model(model, Sampler(_CHAINS, _WARMUP, draws), rng, folder)
        ratio = savage_dickey(fitted)
        if return_trace:
            trace = _trace(
                fitted.variables(), _draw_prior(samples, nuisance, prior.scale, n_prior, rng)
            )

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
        remarks=exact.remarks,
        method="exact" if doubt else "savage_dickey",
        exact_log_bf10=exact.log_bf10,
        prior=exact.prior,
        n=exact.n,
        n_dropped=exact.n_dropped,
        inference_data=trace,
    )


def _given(group_2: Any) -> Any:
    if group_2 is None:
        raise InputError("group_2 is missing: this test compares two groups.")
    return group_2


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

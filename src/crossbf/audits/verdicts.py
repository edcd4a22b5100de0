"""The cross-check: pool an audit's repeats, and judge it against the exact value."""

import math

import numpy as np
import pandas as pd
import scipy  # which loads scipy.special on first use: many jobs never need it

from crossbf.audits.route import STANDARD_ERRORS, Estimate
from crossbf.records import ANOTHER_MODE

_FALSE_ALARM = math.erfc(STANDARD_ERRORS / math.sqrt(2))
# Far in a tail, seeds can agree to more digits than their sums of squares hold.
_ROUNDING = 1e-6
MAX_UNRELIABLE_SHARE = 0.2
_MAX_SPREAD_OVER_MCSE = 2.0
# An audit agrees only if it rules out an error of this size.
_VISIBLE_ERROR = math.log(1.25)


def judge(audit: Estimate, exact: Estimate | None) -> tuple[str, str]:
    """Return the verdict and its reason. Without an exact value, a sound audit is the reference."""
    if audit.verdict:
        return audit.verdict, audit.note
    if audit.doubt:
        return "unreliable", f"{audit.doubt} {audit.note}".strip()
    if math.isnan(audit.log_bf10):
        return "not run", audit.note
    if exact is None:
        return "reference", audit.note
    gap = abs(audit.log_bf10 - (exact.log_bf10 if audit.target is None else audit.target))
    allowed = math.hypot(audit.allowance, STANDARD_ERRORS * exact.error)
    reason = f"Off by {gap:.2g} on the log scale, where chance allows {allowed:.2g}."
    verdict = "agrees" if gap <= allowed else "disagrees"
    if verdict == "agrees" and gap + allowed > _VISIBLE_ERROR:
        verdict, reason = "unreliable", f"This audit is too noisy to see an error of 25%. {reason}"
    return verdict, f"{reason} {audit.note}".strip()


def mark_missed_modes(seeds: pd.DataFrame) -> pd.DataFrame:
    """Mark all seeds as unreliable if any has found separate modes, since the rest missed one."""
    with_another_mode = seeds[
        seeds["note"].fillna("").astype(str).str.contains(ANOTHER_MODE, regex=False)
    ]
    if with_another_mode.empty:
        return seeds
    note = f"Another seed found what this one missed. {next(iter(with_another_mode['note']))}"
    return seeds.assign(reliable=False, note=seeds["note"].mask(seeds["reliable"], note))


def pool_seeds(seeds: pd.DataFrame, model: str, against: str) -> Estimate:
    """Average one route's reliable seeds, once `mark_missed_modes` has seen them."""
    good = seeds[seeds["reliable"]]
    failed = len(seeds) - len(good)
    note = f"{len(good):,} of {len(seeds):,} seeds pooled; {failed:,} failed their diagnostics."
    doubt = None
    if failed > MAX_UNRELIABLE_SHARE * len(seeds):
        doubt = str(seeds.loc[~seeds["reliable"], "note"].value_counts().idxmax())
    if good.empty:
        return Estimate(model, against, note=note, doubt=doubt)

    count, stated = len(good), math.sqrt(np.square(good["mcse"]).mean())
    spread = float(good["log_bf10"].std()) if count > 1 else 0.0
    # With few seeds, a large ratio can be chance.
    df = count - 1
    by_chance = math.sqrt(scipy.special.chdtri(df, _FALSE_ALARM) / df) if df else 1.0
    if not doubt and spread > max(_MAX_SPREAD_OVER_MCSE, by_chance) * stated + 1e-12:
        doubt = (
            f"The seeds spread by {spread:.2g}, well above their stated MCSE of {stated:.2g}. Fits "
            "may settle in different modes: try longer chains, or a reparameterised model."
        )
    per_seed = max(spread, stated)
    error = per_seed / math.sqrt(count)
    # A log is biased by up to the variance of one seed, and more seeds do not shrink that.
    allowance = STANDARD_ERRORS * error + per_seed**2 + _ROUNDING
    return Estimate(model, against, float(good["log_bf10"].mean()), error, allowance, note, doubt)

"""How often trial-level data show a real effect: the default ANOVA beside the paired t-test."""

import math

import numpy as np
import pandas as pd
from measure import show

import crossbf

SUBJECTS, TRIALS, STUDIES = 30, 100, 200


def study(effect: float, rng: np.random.Generator) -> dict[str, float]:
    subject, side, _ = np.indices((SUBJECTS, 2, TRIALS)).reshape(3, -1)
    level, slope = rng.normal(500, 80, SUBJECTS), rng.normal(effect, 10, SUBJECTS)
    rt = level[subject] + slope[subject] * (side - 0.5) + rng.normal(0, 150, subject.size)
    frame = pd.DataFrame({"subject": subject, "side": side, "rt": rt})
    means = rt.reshape(SUBJECTS, 2, TRIALS).mean(axis=2)
    roles = {"within": "side", "subject": "subject"}
    return {
        "paired t-test": crossbf.ttest(*means.T, paired=True).log_bf10,
        "anova": crossbf.anova(frame, "rt", **roles).log_bf10,
        "trials: keep": crossbf.anova(frame, "rt", **roles, trials="keep").log_bf10,
    }


def main() -> None:
    rng, rows = np.random.default_rng(1), []
    for effect in (20, 12, 0):
        found = pd.DataFrame([study(effect, rng) for _ in range(STUDIES)])
        cells = {
            name: f"{(values > math.log(3)).mean():.1%}, {(values > math.log(10)).mean():.1%}; "
            f"{math.exp(values.median()):.3g}"
            for name, values in found.items()
        }
        rows.append({"effect, ms": effect, **cells})
    show(f"Of {STUDIES} studies: the shares with BF10 above 3 and above 10; the median BF10", rows)


if __name__ == "__main__":
    main()

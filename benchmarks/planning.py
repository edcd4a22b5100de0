"""A sequential plan beside a loop over R's ttest.tstat; and a design's replicates."""

from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from measure import CROSSBF, show, timed, watch

import crossbf
from crossbf.backends import r

STUDIES, STUDIES_IN_R = 10_000, 100
LOOP = """
function(studies, effect) {
  set.seed(1)
  mean(replicate(studies, {
    x <- rnorm(200, effect)
    y <- rnorm(200)
    for (n in 20:200) {
      t <- (mean(x[1:n]) - mean(y[1:n])) / sqrt((var(x[1:n]) + var(y[1:n])) / n)
      if (abs(suppressMessages(BayesFactor::ttest.tstat(t, n, n))$bf) >= log(6)) break
    }
    n
  }))
}
"""


def replicates(count: int) -> dict:
    means = {"drug": {"pre": 0, "post": 0.5}, "placebo": {"pre": 0, "post": 0}}
    design = {"between": "group", "within": "time", "replicates": count}
    design["simulate"] = {"n": 40, "correlation": 0.5, "means": means}
    with TemporaryDirectory() as name:
        Path(name, "config.yaml").write_text(yaml.safe_dump({"analyses": {"design": design}}))
        usage = watch([*CROSSBF, "run", "config.yaml"], Path(name))
    return {
        "replicates": count,
        "CPU s": usage.cpu,
        "run, MB": usage.megabytes,
        "largest job, MB": usage.job_megabytes,
    }


if __name__ == "__main__":
    ours, found = timed(
        lambda: crossbf.plan([0.5, 0], n=(20, 200), threshold=6, studies=STUDIES), 3
    )
    loop = r.session().r(LOOP)
    loop(1, 0.5)  # loads the package
    theirs, sizes = timed(lambda: [round(loop(STUDIES_IN_R, effect)[0], 1) for effect in (0.5, 0)])
    theirs *= STUDIES / STUDIES_IN_R
    row = {"crossbf, s": ours, f"R, s, from {STUDIES_IN_R} studies": theirs, "ratio": theirs / ours}
    row |= {"mean n": [round(found.effect.mean_n, 1), round(found.null.mean_n, 1)], "R's": sizes}
    show(f"{STUDIES:,} studies with the effect and as many without", [row])
    show("A 2 x 2 mixed design, the whole workflow", [replicates(1000), replicates(10_000)])

"""A sequential plan beside a loop over R's ttest.tstat; a design's replicates; a pilot's plan.

Usage: python benchmarks/planning.py sequential|design|pilot
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import yaml
from measure import CROSSBF, ROOT, show, timed, watch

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


def in_the_workflow(keys: dict) -> tuple[dict, pd.DataFrame]:
    with TemporaryDirectory() as name:
        Path(name, "config.yaml").write_text(yaml.safe_dump({"analyses": {"plan": keys}}))
        usage = watch([*CROSSBF, "run", "config.yaml"], Path(name))
        chances = pd.read_csv(Path(name, "results/plan/chances.csv"))
    row = {"replicates": keys["replicates"], "CPU s": usage.cpu, "wall s": usage.wall}
    return row | {"run, MB": usage.megabytes, "largest job, MB": usage.job_megabytes}, chances


def design() -> None:
    means = {"drug": {"pre": 0, "post": 0.5}, "placebo": {"pre": 0, "post": 0}}
    keys = {"between": "group", "within": "time"}
    keys["simulate"] = {"n": 40, "correlation": 0.5, "means": means}
    rows = [in_the_workflow(keys | {"replicates": count})[0] for count in (1000, 10_000)]
    show("A 2 x 2 mixed design, the whole workflow", rows)


def pilot() -> None:
    keys = {"test": "glm", "data": str(ROOT / "config/examples/accuracy.csv"), "replicates": 500}
    keys["formula"] = "correct ~ load * age + (load | subject) + (1 | word)"
    keys["simulate"] = {"n": {"subject": [32, 64, 96]}, "effects": {"load": 0.5, "load:age": 0}}
    row, chances = in_the_workflow(keys)
    show("An accuracy experiment with subjects and items, at three sizes", [row])
    show("Its chances", chances.to_dict("records"))


def sequential() -> None:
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


if __name__ == "__main__":
    {part.__name__: part for part in (sequential, design, pilot)}[sys.argv[1]]()

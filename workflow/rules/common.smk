import re
import sys
from pathlib import Path

from crossbf.backends.stan_source import source_files
from crossbf.errors import CrossbfError
from crossbf.study import resources as needs
from crossbf.study.config import resolve_config
from crossbf.study.files import read_json
from crossbf.study.layout import Study, code_hash, data_files, without
from crossbf.study.provenance import rerun_command
from crossbf.study.routes import missing_tools

try:
    study = Study(resolve_config(config, workflow.configfiles))
except CrossbfError as error:
    sys.exit(f"crossbf: {error}")

ENVIRONMENT = Path(workflow.basedir) / "environment.yml"
# Absent while the summary and the page are those of a run in which an analysis failed.
COMPLETE = "results/_run/complete.txt"
COMMAND = rerun_command(workflow.configfiles, workflow.config_settings.config_args or ())


wildcard_constraints:
    analysis=r"[^\W_][\w-]*",
    block=r"\d+",


def one_of(names):
    """A wildcard constraint, which matches nothing when there are no names."""
    return "|".join(map(re.escape, names)) or "(?!)"


def of(function):
    """A parameter that depends on the job's analysis."""
    return lambda wildcards: function(wildcards.analysis)


def figure(name):
    """A figure's PNG, which Snakemake's own report shows, and its PDF."""
    png = report(
        f"results/{{analysis}}/{name}.png",
        caption=f"../report/{name}.rst",
        category="{analysis}",
    )
    return {name: png, f"{name}_pdf": f"results/{{analysis}}/{name}.pdf"}


def data_table(wildcards):
    has_table = wildcards.analysis not in study.named("stan")
    return [f"results/{wildcards.analysis}/data.csv"] * has_table


def exact_values(wildcards):
    return [f"results/{wildcards.analysis}/work/exact.json"] * bool(data_table(wildcards))


def r_values(wildcards):
    asked = "bayesfactor" in study.audits[wildcards.analysis]
    return [f"results/{wildcards.analysis}/work/bayesfactor.json"] * asked


def compiled_programs(wildcards):
    """Each is named by a hash of its source, so its date says nothing more."""
    keys = study.program_keys(wildcards.analysis)
    return [ancient(f"results/_run/programs/{key}.json") for key in keys]


def blocks(wildcards):
    count = len(study.blocks) if study.sampled_routes(wildcards.analysis) else 0
    return [f"results/{wildcards.analysis}/work/blocks/{i}.csv" for i in range(1, count + 1)]


def block_seeds(wildcards):
    return study.blocks[int(wildcards.get("block", 1)) - 1]


def fit_settings(name):
    """Only whether routes are named matters to a fit, so adding R's route refits nothing."""
    settings = study.analyses[name]
    named = {"routes": study.sampled_routes(name)} if "routes" in settings else {}
    return without(settings, "routes") | named


def table_memory(wildcards, attempt):
    return needs.table_memory(study.input_megabytes(wildcards.analysis)) * attempt


def table_minutes(wildcards, attempt):
    return needs.table_minutes(study.input_megabytes(wildcards.analysis)) * attempt


def fit_memory(wildcards, input, attempt):
    settings = study.analyses[wildcards.analysis]
    return needs.fit_memory(settings, read_json(input.plan)) * attempt


def fit_minutes(wildcards, input, attempt):
    settings = study.analyses[wildcards.analysis]
    return needs.fit_minutes(settings, read_json(input.plan), len(block_seeds(wildcards))) * attempt


def analysis_results(name):
    files = ["summary.csv", "estimates.csv"]
    figures = []
    if name not in study.named("stan"):
        files += ["data.csv", "work/section.json"]
        figures += ["data", "residuals", "prior_scale", "sequential", "posterior"]
    if name in study.named("anova"):
        files += ["models.csv", "effects.csv"]
    if study.has_interactions(name):
        figures += ["interaction"]
    if study.sampled_routes(name):
        files += ["posterior.csv"]
        figures += ["histogram", "trace"]
    files += expand("{figure}.{kind}", figure=figures, kind=["png", "pdf"])
    return [f"results/{name}/{file}" for file in files]


def all_analysis_results(wildcards):
    return [file for name in study.analyses for file in analysis_results(name)]


def every_result(wildcards):
    return [
        *all_analysis_results(wildcards),
        "results/report.html",
        COMPLETE,
        "results/_run/agreed.txt",
    ]

# The functions with which rules find their inputs, their parameters and their resources.
# undated() and the other exceptions to Snakemake's rule of dates are in dates.smk.
from functools import cache
from pathlib import Path

from snakemake.iocontainers import Wildcards

from crossbf.study import resources
from crossbf.study.plan import Plan
from crossbf.study.run import DOCUMENTS, PLANNED
from crossbf.study.store.files import stored_json

# Analyses share their compiled programs, so compile_model finds a plan by its program's key.
PLAN_WITH_PROGRAM = {}


def task_of(wildcards):
    """A job's analysis, as the config describes it."""
    return RUN.tasks[wildcards.analysis]


def plan_of(wildcards):
    """The jobs that the analysis's checkpoint has decided on. A cluster's node just reads them."""
    task = task_of(wildcards)
    if workflow.is_main_process:
        getattr(checkpoints, task.checkpoint).get(analysis=task.name)
    if not task.plan_file.exists():  # as after --touch
        return Plan(task)
    return read_plan(task.plan_file, task.plan_file.stat().st_mtime_ns)


@cache
def read_plan(file, date):
    """A plan, which is read anew once its file has another date."""
    plan = Plan.read(file)
    PLAN_WITH_PROGRAM.update(dict.fromkeys(plan.programs, plan))
    return plan


def outputs_of(plan, rule, *names):
    """The outputs with these names, or all, of the jobs that a plan has of a rule."""
    output = getattr(rules, rule).output
    patterns = [output[name] for name in names] or output
    each = (expand(patterns, analysis=plan.task.name, **job) for job in plan.jobs(rule))
    return [file for files in each for file in files]


def made_by(rule, *names):
    """An input: what a rule makes for the same analysis. It is empty if that needs no such job."""
    return lambda wildcards: undated(wildcards, outputs_of(plan_of(wildcards), rule, *names))


def for_each_analysis(function):
    """An input function for each analysis, so that none waits for another's checkpoint."""
    each = [Wildcards(fromdict={"analysis": name}) for name in RUN.tasks]
    return [lambda _, own=own: function(own) for own in each]


# A checkpoint's files are ancient to the later jobs, whose keys hold all that matters of them.
# More seeds, say, give a new plan, and must not repeat the fits that are done.
def plan(wildcards):
    return ancient(str(plan_of(wildcards).task.plan_file))


def analysed_data(wildcards):
    plan = plan_of(wildcards)
    if plan.task.checkpoint == "plan_fits":
        return []
    return ancient(outputs_of(plan, plan.task.checkpoint, "table", "description"))


def draws(wildcards):
    return undated(wildcards, expand(rules.fit_models.output.draws, **wildcards))[0]


def first_seed(wildcards):
    return made_by("bridge_sample", "first_seed")(wildcards)[:1]


def results_of(wildcards):
    """All that an analysis publishes or shows on its page."""
    plan = plan_of(wildcards)
    names = [plan.task.checkpoint, *plan.keys] + ["fit_models"] * CONFIG.keep_draws
    return undated(wildcards, [file for name in names for file in outputs_of(plan, name)])


def source_of_file(wildcards):
    """The output of that name, or else the folder of tables and figures that depend on the kind."""
    results, name = results_of(wildcards), wildcards.file
    if name in (*DOCUMENTS, "provenance.json") or name.startswith("draws/"):
        return results
    named = [file for file in results if Path(file).match(f"publish/{name}")]
    return named or [file for file in results if Path(file).name == "publish"]


def megabytes(rule):
    return lambda wildcards, attempt: attempt * plan_of(wildcards).blocks[rule].megabytes


def minutes(rule):
    def request(wildcards, attempt):
        return attempt * resources.minutes(plan_of(wildcards).blocks[rule], wildcards.block)

    return request


def temp_unless_kept(output):
    return output if CONFIG.keep_draws else temp(output)


def shown(output):
    """Mark a file for Snakemake's own --report."""
    return report(output, category="{analysis}")


def shown_folder(path):
    files = [r"{file,\w+\.(png|csv)}"]
    return report(directory(path), "../report/caption.rst", "{analysis}", patterns=files)


def captions(wildcards, output):
    return stored_json(Path(output.section)).get("captions", {})

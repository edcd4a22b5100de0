# The functions with which rules find their inputs and their resources.
import os
from pathlib import Path

from crossbf.bundle import SNAKEFILE
from crossbf.study import resources
from crossbf.study.run import DOCUMENTS, UNPLANNED
from crossbf.study.store.files import stored_json


def task_of(wildcards):
    """A job's analysis. A key of other settings is refused, or it would name a wrong result."""
    task = RUN.tasks[wildcards.analysis]
    if "key" in wildcards.keys() and not task.has_key(wildcards.key):
        raise ValueError(f"The key {wildcards.key} is not of this config and its files.")
    return task


def undated(files, unless_forced=None):
    """A key says all, so dates do not count. They do under --forcerun, which goes by them.

    Costly jobs name in `unless_forced` the only rules whose forcing should reach them.
    """
    forced = set(workflow.dag_settings.forcerun)
    if unless_forced is not None:
        forced &= unless_forced
    return files if forced else ancient(files)


WORK_AT_START = set(Path(RUN.output).glob("*/work/*"))


def undated_if_stored(files):
    """Only earlier runs' files are undated. Snakemake would otherwise drop all that follows a job
    whose files appear just as a checkpoint ends.
    """
    return [
        file if WORK_AT_START.isdisjoint(Path(file).parents) else undated(file) for file in files
    ]


def outputs_of(task, rule, *names):
    """The outputs with these names, or all, of the jobs that an analysis needs of a rule."""
    output = getattr(rules, rule).output
    patterns = [output[name] for name in names] or output
    return [file for job in task.jobs(rule) for file in expand(patterns, analysis=task.name, **job)]


def made_by(rule, *names):
    """An input: what a rule makes for the same analysis. It is empty if that needs no such job."""
    return lambda wildcards: undated_if_stored(outputs_of(task_of(wildcards), rule, *names))


def input_files(wildcards):
    return ancient(list(task_of(wildcards).inputs))


def analysed_data(wildcards):
    """The table and its description, simulated or read."""
    return made_by("simulate_data")(wildcards) + made_by("read_data")(wildcards)


# Which fits there are depends on the data, so plan_fits is a checkpoint. Until it has run, one
# job with the key "unplanned" stands for each rule's jobs, so that --dry-run, --rulegraph and
# --until see the whole workflow. Snakemake then calls these functions again.
BEFORE_FITS = {"simulate_data", "read_data", "plan_fits", "compile_model"}


def plan(wildcards):
    return undated(outputs_of(task_of(wildcards), "plan_fits", "plan"), BEFORE_FITS)[0]


def draws(wildcards):
    return undated_if_stored(expand(rules.fit_models.output.draws, **wildcards))[0]


def first_seed(wildcards):
    return made_by("bridge_sample", "first_seed")(wildcards)[:1]


def jobs_stood_for(rule):
    """An input: nothing, except for a stand-in, which needs the real jobs once they are known."""

    def real_outputs(wildcards):
        tasks = [task for task in RUN.tasks.values() if task.stand_in == wildcards.key]
        return [file for task in tasks if task.plan for file in outputs_of(task, rule)]

    return real_outputs


def plan_with_program(wildcards):
    tasks = [task for task in RUN.tasks.values() if task.has_key(wildcards.key)]
    return undated(outputs_of(tasks[0], "plan_fits", "plan"))[0]


def is_finished(task, rule, block):
    jobs = (job for job in task.jobs(rule) if job["block"] == block)
    return any((task.job_folder(rule, job) / "job.json").exists() for job in jobs)


def programs_for(rule):
    """An input: the compiled programs. A finished block needs none that has left the cache."""

    def programs(wildcards):
        task = task_of(wildcards)
        files = outputs_of(task, "compile_model")
        if is_finished(task, rule, wildcards.block):
            return undated(list(filter(os.path.exists, files)), BEFORE_FITS)
        is_bridged = rule == "fit_models" and is_finished(task, "bridge_sample", wildcards.block)
        return undated(files, BEFORE_FITS) if is_bridged else files

    return programs


def megabytes(rule):
    def request(wildcards, attempt):
        blocks = planned_blocks(wildcards, rule)
        return attempt * (blocks.megabytes if blocks else resources.megabytes())

    return request


def minutes(rule):
    def request(wildcards, attempt):
        blocks = planned_blocks(wildcards, rule)
        if blocks is None:
            return attempt * resources.minutes(0)
        count = len(blocks.numbers[wildcards.block])
        further = count * blocks.most_seconds_each
        return attempt * resources.minutes(count * blocks.seconds_each, further)

    return request


def planned_blocks(wildcards, rule):
    task = task_of(wildcards)
    return None if wildcards.key == task.stand_in else task.plan.blocks[rule]


def temp_unless_kept(output):
    return output if config["keep_draws"] else temp(output)


# Published files have no key in their names. Their folder's provenance.json says whether they
# are current.
def results_of(task):
    """All that an analysis publishes or shows on its page."""
    names = [name for name, key in task.keys.items() if key != UNPLANNED]
    if config["keep_draws"]:
        names.append("fit_models")
    return [file for name in names for file in outputs_of(task, name)]


def is_whole_study():
    """Whether the rule `all` is to be run as it stands. A part needs each analysis's own jobs."""
    asked = workflow.dag_settings
    is_part = asked.targets or asked.until or asked.omit_from or asked.forcerun or asked.forceall
    return not is_part and SNAKEFILE.samefile(workflow.main_snakefile)


def all_results(wildcards):
    batches = RUN.batches if is_whole_study() else []
    in_batches = {name for batch in batches for name in batch}
    alone = [task for name, task in RUN.tasks.items() if name not in in_batches]
    done = expand(rules.analyse_batch.output.done, batch=range(len(batches)))
    return undated_if_stored([file for task in alone for file in results_of(task)]) + done


def source_of_file(wildcards):
    """The output of that name, or else the folder of tables and figures that depend on the kind."""
    task = task_of(wildcards)
    results = results_of(task)
    if wildcards.file in (*DOCUMENTS, "provenance.json"):
        return undated_if_stored(results)
    named = [file for file in results if Path(file).match(f"publish/{wildcards.file}")]
    return undated_if_stored(named or [file for file in results if Path(file).name == "publish"])


def newer_than(file):
    """An input that makes a job run: this run's own record, which was written a moment ago."""
    record = os.environ["CROSSBF_RUN"]
    if file.exists() and file.stat().st_mtime >= os.stat(record).st_mtime:
        os.utime(file, (1, 1))  # it came from a machine whose clock is ahead
    return record


# A job's own Snakemake process is told what to run, and so need not ask.
def if_report_is_outdated(wildcards):
    if workflow.is_main_process and not publish.is_reported(RUN):
        return newer_than(Path(RUN.output, "provenance.json"))
    return []


def if_file_is_outdated(wildcards):
    task = task_of(wildcards)
    if workflow.is_main_process and publish.is_outdated(task, wildcards.file):
        return newer_than(task.folder / wildcards.file)
    return []


def if_batch_is_outdated(wildcards):
    """It always is, since it holds only unfinished analyses."""
    return newer_than(Path(*expand(rules.analyse_batch.output.done, **wildcards)))


def shown(output):
    """Mark a file for Snakemake's own --report."""
    return report(output, category="{analysis}")


def shown_folder(path):
    files = [r"{file,\w+\.(png|csv)}"]
    return report(directory(path), "../report/caption.rst", "{analysis}", patterns=files)


def captions(wildcards, output):
    return stored_json(Path(output.section)).get("captions", {})

# Where a file's date would mislead Snakemake: it looks current and is not, or the other way round.
from snakemake.settings.enums import RerunTrigger

from crossbf.study import inputs, jobs, publish


def rerun(*files):
    """Have these files made again, as --forcerun would.

    This is the one trigger that crossbf adds. A key cannot stand in a fixed name, so Snakemake
    alone would miss data that changed under an old date, and in a copied folder a new config too.
    """
    workflow.dag.forcefiles.update(map(str, files))


def input_files(wildcards):
    """The user's files, which another rule may make. They are read again if their bytes are new."""
    if not workflow.is_main_process:
        return []
    task = task_of(wildcards)
    with plain_errors():
        files = start.checked_inputs(RUN, task.name, has_a_rule)
    if not (was_stored(task.plan_file.parent) and inputs.is_planned(task)):
        rerun(task.plan_file)
    return files


def has_a_rule(file):
    return any(rule.is_producer(file) for rule in workflow.rules)


# A published folder's provenance.json says whether its files are current.
def rerun_outdated_report(wildcards):
    plans = [get(wildcards) for get in for_each_analysis(plan_of)]
    if workflow.is_main_process and not publish.is_reported(RUN, plans):
        rerun(*rules.write_report.output)
    return []


def rerun_outdated_file(wildcards):
    if workflow.is_main_process and publish.is_outdated(RUN, plan_of(wildcards), wildcards.file):
        rerun(task_of(wildcards).folder / wildcards.file)
    return []


def published_files(wildcards):
    """Show --delete-all-output and --summary the files that write_report placed for an analysis."""
    runs_jobs = workflow.executor_plugin is not None
    return [] if runs_jobs else publish.published_files(task_of(wildcards))


@cache
def was_stored(folder):
    """Whether an earlier run left this job's folder whole. One that is damaged is made again."""
    if workflow.is_main_process and not jobs.is_whole(folder):
        rerun(*folder.rglob("*"))
        return False
    return True


@cache
def is_finished(plan):
    stored = [was_stored(folder) for folder in plan.job_folders(*plan.rules)]
    return all(stored) and publish.is_published(RUN, plan)


def undated(wildcards, files):
    """Mark a finished analysis's work ancient, since a copy of the folder shuffles its dates.

    Not so where one of its jobs may run: Snakemake would drop all that follows that job.
    """
    may_run = workflow.dag_settings.forcerun or workflow.rerun_triggers != {RerunTrigger.MTIME}
    return ancient(files) if is_finished(plan_of(wildcards)) and not may_run else files


def stored_programs(plan):
    return [file for file in outputs_of(plan, "compile_model") if was_stored(Path(file).parent)]


def programs_unless(*done):
    """An input: the compiled programs. A block that one of these rules has done stays done."""

    def programs(wildcards):
        plan = plan_of(wildcards)
        stored = stored_programs(plan)
        for name in plan.blocks.keys() & done:
            job = plan.blocks[name].keys | {"analysis": plan.task.name, "block": wildcards.block}
            if all(map(os.path.exists, expand(getattr(rules, name).output, **job))):
                return ancient(stored)
        return outputs_of(plan, "compile_model")

    return programs


def programs_used(wildcards):
    """An input that leads past those blocks, where Snakemake would stop after compiling again."""
    plan = plan_of(wildcards)
    if all(map(was_stored, plan.job_folders("bridge_sample"))):
        return undated(wildcards, stored_programs(plan))
    return outputs_of(plan, "compile_model")

import gc
import logging
import os
import sys
from pathlib import Path

from crossbf.errors import CrossbfError
from crossbf.study.jobs import STEPS, load_jobs

FLAGS = {word.partition("=")[0] for word in sys.argv}
REPORTING = "--report" in FLAGS
console = None


def stop(error):
    sys.exit(f"crossbf: {error}")


if workflow.is_main_process:
    from crossbf.study.console import Console
    from crossbf.study import slurm
    from crossbf.study.config import load_config
    from crossbf.study.provenance import rerun_command
    from crossbf.study.run import Run, lock_file

    try:
        # Snakemake's own `config` has been through YAML's guesses at types.
        overrides = workflow.config_settings.config_args or ()
        resolved = load_config(workflow.configfiles, overrides)
        if "--unlock" in FLAGS:
            lock_file(resolved).unlink(missing_ok=True)
            print("Unlocked. Now repeat the command without --unlock.")
            sys.exit(0)
        run = Run(resolved, rerun_command(workflow.configfiles, overrides))
        run.check_folder()
    except CrossbfError as error:
        stop(error)
    JOBS, TARGETS = run.jobs, run.targets()
    os.environ["CROSSBF_JOBS"] = str(run.jobs_file)
else:
    # A node reads the Snakefile again, and must follow what was decided where the run started.
    JOBS, TARGETS = load_jobs(os.environ["CROSSBF_JOBS"]), []


envvars:
    "CROSSBF_JOBS",


wildcard_constraints:
    key=r"[-0-9a-f]+",


def job_of(rule, wildcards):
    return JOBS[f"{wildcards.folder}/work/{rule}-{wildcards.key}.zip"]


def needs(rule):
    """An archive's name says all, so its date does not count. The run itself writes the others."""
    return lambda wildcards: [ancient(f) for f in job_of(rule, wildcards).inputs if f in JOBS]


def megabytes(rule):
    return lambda wildcards, attempt: job_of(rule, wildcards).megabytes * attempt


def minutes(rule):
    return lambda wildcards, attempt: job_of(rule, wildcards).minutes * attempt


def start_run():
    global console
    try:
        if hasattr(workflow.executor_settings, "status_command"):
            workflow.executor_settings.status_command = slurm.status_command()
        run.start()
    except CrossbfError as error:
        stop(error)
    quiet = not workflow.output_settings.verbose
    waiting = {job.jobid: job.output[0] for job in workflow.dag.needrun_jobs() if job.output}
    console = Console(run, waiting, relays=quiet)
    for handler in logger.handlers:
        if quiet and handler.name == "DefaultStreamHandler":
            handler.setLevel(logging.CRITICAL)
    logger.addHandler(console)


def end_run(succeeded):
    status = console.conclude(succeeded)
    gc.freeze()  # or Python searches all that it loaded for garbage as it ends
    if status:
        sys.exit(status)


def is_worth_showing(record):
    """Before the first job, the scheduler's account matters only if it has nothing to do."""
    idle = workflow.scheduler is not None and not len(workflow.dag)
    return idle or record.levelno >= logging.WARNING


describing = workflow.output_settings.dryrun or any(
    flag.startswith(("--lint", "--list", "--report", "--summary", "--detailed")) for flag in FLAGS
)
if workflow.is_main_process and not (describing or workflow.output_settings.verbose):
    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler":
            handler.addFilter(is_worth_showing)

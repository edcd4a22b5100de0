# The run that the config describes, which the rules find as RUN; and its start and end.
import os
import shlex
import sys
from contextlib import contextmanager

from crossbf.bundle import DEMO
from crossbf.errors import CrossbfError
from crossbf.study import outcome, slurm, start
from crossbf.study.config import load_config, resolve_config

ENVIRONMENT = ROOT / "environment.yml"

if " " in sys.executable and '"' not in sys.executable:
    sys.executable = f'"{sys.executable}"'  # Snakemake hands it to a shell as it stands


@contextmanager
def plain_errors():
    try:
        yield
    except CrossbfError as error:
        sys.exit(f"crossbf: {error}")


def config_and_command():
    """The checked config, and the command that repeats the run."""
    given = list(workflow.config_settings.configfiles)
    overrides = workflow.config_settings.config_args or ()
    if workflow.modifier.is_main_snakefile():
        # The files are read again, as text: YAML's own guesses would turn a column 1.10 into 1.1.
        given = [file for file in workflow.configfiles if file not in [*given, DEMO]] + given
        checked, words = load_config(given, overrides), ["crossbf", "run"]
        words += ["--configfile"] * (len(given) > 1)
    else:
        checked = resolve_config(config)
        words = ["snakemake", "--snakefile", os.path.relpath(workflow.main_snakefile)]
        words += ["--configfile"] * bool(given)
    words += map(os.path.relpath, given)
    return checked, shlex.join([*words, "--config", *overrides] if overrides else words)


with plain_errors():
    CONFIG, COMMAND = config_and_command()


pathvars:
    results=str(CONFIG.folder),


with plain_errors():
    if workflow.modifier.modify_path("results") != "results":
        raise CrossbfError("A module's prefix is not supported. Set output in its config.")
    RUN = start.describe_run(CONFIG, os.path.normpath(workflow.pathvars.get("results")), COMMAND)
    if workflow.is_main_process:
        start.check_results(RUN)


wildcard_constraints:
    analysis="|".join(RUN.tasks),


def start_run():
    with plain_errors():
        if hasattr(workflow.executor_settings, "status_command"):
            slurm.settle_polling(workflow.executor_settings)
        start.take_folder(RUN)
    outcome.watch_signals()


def end_run():
    if not workflow.touch:
        outcome.conclude(RUN, workflow)

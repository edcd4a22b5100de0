# The run that the config describes. The rules find it as RUN.
import sys

from crossbf.bundle import DEMO
from crossbf.errors import CrossbfError
from crossbf.study.run import Run

ENVIRONMENT = ROOT / "environment.yml"

if " " in sys.executable and '"' not in sys.executable:
    sys.executable = f'"{sys.executable}"'  # Snakemake hands it to a shell as it stands

if workflow.is_main_process:
    from crossbf.study import publish, slurm, start
    from crossbf.study.console import Console

    # The files are read again, as text: YAML's own guesses would turn a column 1.10 into 1.1.
    given = list(workflow.config_settings.configfiles)
    included = [file for file in workflow.configfiles if file not in [*given, DEMO]]
    overrides = workflow.config_settings.config_args or ()
    limits = workflow.resource_settings.cores, workflow.resource_settings.local_cores
    cores = min(filter(None, limits), default=1)
    try:
        RUN = start.decide_run(included + given, overrides, cores)
    except CrossbfError as error:
        sys.exit(f"crossbf: {error}")
    CONSOLE = Console(RUN, workflow)
    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler":
            handler.addFilter(CONSOLE)
else:
    # A cluster's node reads the Snakefile again, and follows what was decided at the start.
    RUN = Run.current()

config.clear()
config.update(RUN.config)


envvars:
    "CROSSBF_RUN",


pathvars:
    results=RUN.output,


wildcard_constraints:
    analysis="|".join(RUN.tasks),


def start_run():
    try:
        if hasattr(workflow.executor_settings, "status_command"):
            slurm.settle_polling(workflow.executor_settings)
        start.take_folder(RUN)
    except CrossbfError as error:
        sys.exit(f"crossbf: {error}")
    CONSOLE.start()

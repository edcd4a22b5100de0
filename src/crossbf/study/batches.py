"""Many small analyses in one job, which loads its libraries once.

It leaves the same files as their own rules would.
"""

from crossbf.audits import Exact
from crossbf.errors import CrossbfError
from crossbf.study.jobs import account_of, whole_folder
from crossbf.study.run import Run, Task
from crossbf.study.steps import integrate_exactly, write_data
from crossbf.study.store.files import write_text
from crossbf.study.summary import aggregate_estimates


def analyse_batch(run: Run, batch: int) -> None:
    """Compute a batch's analyses in turn. A failure goes into its own log, and stops no other."""
    failed = []
    for name in run.batches[batch]:
        task = run.tasks[name]
        for rule in task.rules_due():
            log = task.log_of(rule)
            try:
                write_text("", log)
                _compute(task, rule)
            except Exception as error:
                write_text(account_of(error, log), log)
                failed.append(log)
                break
    if failed:
        raise CrossbfError(f"Some analyses failed. Their logs: {', '.join(map(str, failed))}")


def _compute(task: Task, rule: str) -> None:
    data, exact, _ = task.job_folders(*task.keys)
    with whole_folder(task.job_folders(rule)[0]) as folder:
        published = folder / "publish"
        if rule == "integrate_exactly":
            files = [str(data / "publish/data.csv"), str(data / "description.json")]
            published.mkdir(parents=True)
            integrate_exactly(
                task, files, folder / "estimates.csv", folder / "section.json", published
            )
        elif rule == "aggregate_estimates":
            estimates = {Exact.name: [str(exact / "estimates.csv")]}
            aggregate_estimates(
                task, estimates, [], published / "estimates.csv", published / "summary.csv"
            )
        else:
            write_data(task, published / "data.csv", folder / "description.json")

from crossbf.study.console import Progress
from crossbf.study.jobs import failure_message

progress = Progress(hides_scheduler=not workflow.output_settings.verbose)
only_describes = workflow.output_settings.dryrun or any(
    word.startswith(("--lint", "--list", "--report", "--summary", "--detailed", "--unlock"))
    for word in sys.argv
)
if workflow.is_main_process and not only_describes:
    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler":
            handler.filters.insert(0, progress)


def announce_start():
    waiting = list(workflow.dag.needrun_jobs())
    fits = [job for job in waiting if job.rule.name in ("fit_first_block", "fit_block")]
    sweeps = sum(bool(study.sampled_routes(name)) for name in study.analyses)
    progress.start(
        {job.jobid: len(block_seeds(job.wildcards)) for job in fits},
        wanted=sweeps * len(study.seeds),
        compiles=any(job.rule.name == "compile_program" for job in waiting),
    )


def announce_results():
    if any(job.rule.name == "check_verdicts" for job in workflow.dag.jobs):
        print_results()


def print_results():
    from crossbf.present.terminal import print_summary
    from crossbf.study.summary import read_summary

    files = {name: Path(f"results/{name}/work/section.json") for name in study.analyses}
    sections = {name: read_json(file) for name, file in files.items() if file.exists()}
    print_summary(read_summary("results/summary.csv"), sections)
    print("The report is results/report.html", flush=True)


def announce_failures():
    """Name each analysis that failed, and write the study's files from the others."""
    from crossbf.study.publish import finish_study

    unfinished = list(workflow.dag.needrun_jobs())
    failures = {
        job.wildcards.analysis: "The run ended before it finished."
        for job in unfinished
        if "analysis" in job.wildcards.keys()
    }
    messages = []
    for job in (job for job in unfinished if job.jobid in progress.failed):
        reason = f"{failure_message(job.log[0])} (Log: {job.log[0]})"
        key, own = job.wildcards.get("key"), job.wildcards.get("analysis")
        names = [name for name in study.analyses if name == own or key in study.program_keys(name)]
        failures |= dict.fromkeys(names, reason)
        messages += [] if names else [reason]

    asked_for_all = any(job.rule.name == "check_verdicts" for job in unfinished)
    if asked_for_all and failures:
        Path(COMPLETE).unlink(missing_ok=True)
        finish_study(study, COMMAND, failures)
    if asked_for_all and (
        failures or not any(job.rule.name == "write_report" for job in unfinished)
    ):
        print_results()
    messages += [f"Analysis {name!r} failed. {reason}" for name, reason in failures.items()]
    print("\n".join(f"crossbf: {message}" for message in messages), file=sys.stderr)

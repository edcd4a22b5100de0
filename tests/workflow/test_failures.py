import os
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest
from datasets import factorial
from runs import ONE_WAY, Folder, wait_for

from crossbf import CrossbfError, ToolError
from crossbf.study.slurm import settle_polling

EXACT = {"routes": ["exact"]}
FAULTS = {
    "constant": ("a,1\na,1\nb,1\n", "is constant"),
    "one_group": ("a,1\na,2\n", "only one level"),
    "no_variance": ("a,1\na,1\nb,2\nb,2\n", "no variance within groups"),
    "infinite": ("a,1\na,inf\nb,2\n", "not finite"),
}


def from_file(name):
    return {"data": f"{name}.csv", "response": "y", "between": "g", **EXACT}


def test_a_failed_analysis_is_named_once_and_leaves_the_others_complete(tmp_path):
    (tmp_path / "constant.csv").write_text("g,y\na,1\na,2\nb,4\n")
    folder = Folder(tmp_path).configure(
        {"good": ONE_WAY | EXACT, "constant": from_file("constant")}
    )
    folder.run()

    for name, (rows, _) in FAULTS.items():
        (tmp_path / f"{name}.csv").write_text(f"g,y\n{rows}")
    folder.configure({"good": ONE_WAY | EXACT} | {name: from_file(name) for name in FAULTS})
    for _ in range(2):
        printed = folder.run(succeeds=False)
        for name, (_, cause) in FAULTS.items():
            (line,) = [line for line in printed.splitlines() if cause in line]
            assert line.startswith(f"crossbf: Analysis {name!r} failed.")
    summary = folder.table("summary.csv").set_index("analysis")
    assert summary.at["good", "log_bf10"] == pytest.approx(2.7457552216, abs=1e-8)
    # The earlier run's value for "constant" must not pass for a current one.
    assert summary.drop("good")["log_bf10"].isna().all()
    left = {name for name in folder.published() if name.startswith("constant/")}
    assert left == {
        f"constant/{name}" for name in ("summary.csv", "report.html", "provenance.json")
    }
    assert "BF10 = 15.58" in folder.page()


def test_an_analysis_that_now_fails_keeps_its_earlier_results_as_outdated(tmp_path, blank_figures):
    (tmp_path / "a.csv").write_text("g,y\na,1\na,2\nb,4\n")
    folder = Folder(tmp_path).configure({"good": ONE_WAY | EXACT, "a": from_file("a")}).run_here()
    before = {name[2:]: content for name, content in folder.published().items() if name[:2] == "a/"}
    (tmp_path / "a.csv").write_text("g,y\na,1\na,1\nb,1\n")
    notice = "Its earlier results, now outdated, are in results/_outdated/a."
    for _ in range(2):
        with pytest.raises(CrossbfError, match=notice):
            folder.run_here()
        (kept,) = folder.result("_outdated/a").iterdir()
        assert {file.name: file.read_bytes() for file in kept.iterdir()} == before
    assert notice in folder.page("a")


@pytest.mark.parametrize(
    ("top", "message"),
    [({"seedz": 3}, "Unknown key 'seedz'"), ({"seeds": 100_001}, "at most 100,000")],
)
def test_a_bad_config_gets_one_line_and_no_results(tmp_path, top, message):
    folder = Folder(tmp_path).configure({"a": ONE_WAY}, **top)
    lines = [line for line in folder.run(succeeds=False).splitlines() if "profile" not in line]
    assert len(lines) == 1
    assert message in lines[0]
    assert not (tmp_path / "results").exists()


@pytest.mark.stan
@pytest.mark.xdist_group("anova")
def test_only_a_miss_in_the_cache_needs_a_compiler(tmp_path, monkeypatch, blank_figures):
    folder = Folder(tmp_path).configure({"a": ONE_WAY | {"routes": ["bridge"]}}, seeds=1).run_here()
    monkeypatch.setenv("CXX", "no-such-compiler")
    folder.configure({"a": ONE_WAY | {"routes": ["bridge"]}}, seeds=[5]).run_here()
    assert folder.verdicts("a")["bridge"] == "agrees"

    # Without the program, finished fits still count, and a node fails rather than fit nothing.
    def empty_the_cache(rule):
        if rule == "fit_models":
            os.environ["CROSSBF_CACHE"] = str(tmp_path / "empty")

    folder.configure({"a": ONE_WAY | {"routes": ["bridge"]}}, seeds=[6])
    with pytest.raises(CrossbfError, match="crossbf install-tools"):
        folder.run_here(before=empty_the_cache)
    monkeypatch.setenv("CROSSBF_CACHE", str(tmp_path / "empty"))
    assert "crossbf install-tools" in folder.run(succeeds=False)
    folder.configure({"a": ONE_WAY | {"routes": ["bridge"]}}, seeds=[5])
    assert folder.to_do() == {"write_report"}


@pytest.mark.parametrize("place", ["current", "output"])
def test_a_folder_that_cannot_be_written(tmp_path, place):
    Folder(tmp_path).configure({"a": ONE_WAY | EXACT})
    # Not even root can write in /proc.
    cwd, flags = ("/proc", []) if place == "current" else (tmp_path, ["--output", "/proc/results"])
    command = [sys.executable, "-m", "crossbf", "run", tmp_path / "config.yaml", *flags]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode
    assert done.stderr.splitlines()[-1].startswith("crossbf: Cannot write in /proc.")
    assert "Traceback" not in done.stderr


def test_long_exact_work_shows_its_progress(tmp_path):
    frame, roles = factorial(np.random.default_rng(0), between=(2,) * 5, n=4, keep=0.9)
    frame.to_csv(tmp_path / "large.csv", index=False)
    folder = Folder(tmp_path)
    keys = {"data": "large.csv", "response": "y", "between": roles["between"], "inclusion": True}
    folder.configure({"a": keys})
    process = folder.start()
    try:
        wait_for(lambda: "a: Comparing 7,580 models" in (tmp_path / "printed.txt").read_text(), 90)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.mark.parametrize(
    ("age", "storage", "chosen", "command"),
    [
        (300, "none", "sacct", "squeue"),
        (120, "slurmdbd", "sacct", "sacct"),
        (300, "slurmdbd", "sacct", "sacct"),
        (300, "slurmdbd", "squeue", "squeue"),
        (120, "none", "sacct", None),
    ],
)
def test_slurm_is_asked_in_a_way_that_cannot_miss_a_job(age, storage, chosen, command):
    printed = f"AccountingStorageType   = accounting_storage/{storage}\nMinJobAge    = {age} sec\n"
    settings = SimpleNamespace(status_command=chosen)
    if command:
        settle_polling(settings, printed)
        assert settings.status_command == command
    else:
        with pytest.raises(ToolError, match="forgets a finished job after 120 s"):
            settle_polling(settings, printed)


def test_without_scontrol_the_users_choice_stands(monkeypatch):
    monkeypatch.setenv("PATH", "")
    settle_polling(settings := SimpleNamespace(status_command="sacct"))
    assert settings.status_command == "sacct"


def test_an_exact_report_needs_no_fcntl(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text("import sys; sys.modules['fcntl'] = None")
    path = os.pathsep.join([str(tmp_path / "site"), *sys.path[1:]])
    folder = Folder(tmp_path, {"PYTHONPATH": path}).configure({"a": ONE_WAY | EXACT})
    assert "BF10 = 15.58" in folder.run()


@pytest.mark.stan
@pytest.mark.r
@pytest.mark.xdist_group("anova")
def test_slow_audits_are_left_out_with_the_reason(tmp_path):
    frame, roles = factorial(np.random.default_rng(0), within=(2, 2), n=300)
    frame.to_csv(tmp_path / "large.csv", index=False)
    folder = Folder(tmp_path).configure({"a": {"data": "large.csv", "response": "y", **roles}})
    assert "name it under routes" in folder.run()
    assert folder.verdicts("a") == {
        "exact": "reference",
        "bridge": "not run",
        "bayesfactor": "not run",
    }
    assert (len(folder.table("a/models.csv")), len(folder.table("a/effects.csv"))) == (5, 3)


@pytest.mark.stan
@pytest.mark.xdist_group("anova")
@pytest.mark.parametrize("lingering", ["integrate_exactly", "compile_model"])
def test_a_job_that_ends_beside_the_checkpoint_does_not_end_the_run(
    tmp_path, blank_figures, lingering
):
    """Snakemake plans anew after a checkpoint, when a job's files may be there before its end."""
    analysis = ONE_WAY | {"routes": ["bridge"]}
    folder = Folder(tmp_path).configure({"a": analysis, "b": analysis}, seeds=1)
    plans, has_lingered = tmp_path / "plans", tmp_path / "lingered"
    plans.mkdir()

    def before(rule):
        if rule == "simulate_data":
            try:
                (plans / "first").mkdir()
            except FileExistsError:
                wait_for(has_lingered.exists)

    def after(rule):
        if rule == lingering:
            has_lingered.touch()
            wait_for(
                lambda: len(list(tmp_path.glob("results/*/work/simulate_data/plan.json"))) == 2
            )
            time.sleep(1.5)

    folder.run_here("--cores", "4", before=before, after=after)
    assert folder.verdicts("a")["bridge"] == folder.verdicts("b")["bridge"] == "agrees"

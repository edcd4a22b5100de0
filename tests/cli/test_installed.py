"""The wheel, in a new virtual environment with neither Stan nor R, and the documented commands."""

import os
import re
import subprocess
import sys
import tomllib
import unicodedata

import pandas as pd
import pytest
from datasets import ROOT

import crossbf

pytestmark = [pytest.mark.xdist_group("installed"), pytest.mark.slow]


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """Run a script with only the wheel's environment and the system's programs on PATH."""
    home = tmp_path_factory.mktemp("installed")
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", home, ROOT], check=True)
    subprocess.run([sys.executable, "-m", "venv", home / "venv"], check=True)
    environment = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "CMDSTAN")}
    # The lock file has recent versions, so this environment gets the oldest that are allowed.
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    oldest = [re.sub(r">=([\d.]+).*", r"==\1", requirement) for requirement in declared]
    pip = [home / "venv/bin/pip", "install", "--quiet", "--no-compile"]
    install = [*pip, *home.glob("*.whl"), *oldest]
    subprocess.run(install, env=environment, check=True)
    bare = {"PATH": f"{home}/venv/bin:/usr/bin:/bin", "HOME": str(home)}

    def shell(script, folder):
        done = subprocess.run(
            ["bash", "-ec", script], cwd=folder, env=bare, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return shell


@pytest.mark.stan
def test_fits_with_the_newest_cmdstanpy_that_is_allowed(tmp_path):
    """The lock file has the oldest."""
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    (wanted,) = [requirement for requirement in declared if requirement.startswith("cmdstanpy")]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", tmp_path]
    subprocess.run([*pip, wanted], check=True)
    assert list(tmp_path.glob("cmdstanpy-2.*"))
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    chosen = ["tests/backends/test_stan.py", "-k", "existing_fit or divergences"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "--basetemp", tmp_path / "tests", *chosen],
        cwd=ROOT,
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    assert "skipped" not in done.stdout


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_demo_runs_on_the_exact_route_and_names_the_installer(shell, tmp_path):
    assert shell("crossbf --version", tmp_path) == f"crossbf {crossbf.__version__}\n"
    assert "crossbf install-tools" in shell("crossbf run", tmp_path)
    assert "crossbf install-tools" in (tmp_path / "results/report.html").read_text()
    summary = pd.read_csv(tmp_path / "results/summary.csv").set_index("analysis")
    exact = summary["route"] == "exact"
    expected = {"simulated": 2.7457552216, "recall": -1.9060746299, "simulated_ttest": 2.866466248}
    assert summary.loc[exact, "log_bf10"].to_dict() == pytest.approx(expected, abs=1e-8)
    assert set(summary.loc[~exact, "verdict"]) == {"not run"}


def follow(page, shell, folder):
    printed = " ".join(shell("\n".join(blocks(page, "bash")), folder).split())
    for shown in blocks(page, "text"):
        assert " ".join(shown.split()) in printed


def test_the_page_on_planning(shell, tmp_path):
    follow("docs/planning.md", shell, tmp_path)
    assert (tmp_path / "fixed.png").exists()


def test_the_tutorial(shell, tmp_path):
    follow("docs/tutorial.md", shell, tmp_path)
    assert set(pd.read_csv(tmp_path / "results/summary.csv")["analysis"]) == {"naps"}
    (quoted,) = re.findall("^> (.*)", (ROOT / "docs/tutorial.md").read_text(), re.MULTILINE)
    page = re.sub("<[^>]*>", "", (tmp_path / "results/report.html").read_text())
    assert unicodedata.normalize("NFKC", quoted) in unicodedata.normalize("NFKC", page)
    for name in ("tables.docx", "tables.tex", "naps/interaction.pdf", "naps/hypotheses.csv"):
        assert (tmp_path / "results" / name).exists()


def test_the_readmes_commands(shell, tmp_path):
    (tmp_path / "config").symlink_to(ROOT / "config")
    commands = [line for block in blocks("README.md", "bash") for line in block.splitlines()]
    printed = shell("\n".join(line for line in commands if line.startswith("crossbf ")), tmp_path)
    assert "BF10 = 0.3410" in printed
    assert (tmp_path / "results/report.html").exists()


PAGES = [
    str(page.relative_to(ROOT)) for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "pycon")])
def test_the_python_examples_print_what_the_page_shows(shell, tmp_path, page):
    (tmp_path / "examples.txt").write_text("\n".join(blocks(page, "pycon")))
    (tmp_path / "config").symlink_to(ROOT / "config")
    assert "Test passed" in shell(
        "python -m doctest -v -o NORMALIZE_WHITESPACE examples.txt", tmp_path
    )

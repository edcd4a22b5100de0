"""The manual's commands, configs and scripts run as they stand, and its links lead somewhere.

test_installed.py has its Python sessions, and the pages that are followed from the wheel.
"""

import re
import runpy
import shlex
import subprocess
import sys

import pytest
import yaml
from datasets import ROOT
from runs import Folder

import crossbf

PAGES = {page.name: page.read_text() for page in sorted(ROOT.glob("docs/*.md"))}
FROM_THE_WHEEL = ("tutorial.md", "planning.md")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)```", PAGES[page], re.DOTALL | re.MULTILINE)


def commands(page):
    lines = "".join(blocks(page, "bash")).replace("\\\n", "").splitlines()
    return [shlex.split(line)[1:] for line in lines if line.startswith("crossbf ")]


@pytest.fixture
def in_a_clone(tmp_path, monkeypatch):
    (tmp_path / "config").symlink_to(ROOT / "config")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p) and p not in FROM_THE_WHEEL])
@pytest.mark.usefixtures("in_a_clone")
def test_the_commands_print_what_the_page_shows(cli, tmp_path, page):
    printed = [cli(words) for words in commands(page)]
    written = [file.read_text() for file in tmp_path.glob("*.yaml")]
    for shown in blocks(page, "text"):
        assert " ".join(shown.split()) in " ".join("".join([*printed, *written]).split())


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=pytest.mark.stan if page == "stan-models.md" else pytest.mark.slow)
        for page in PAGES
        if blocks(page, "yaml")
    ],
)
@pytest.mark.usefixtures("in_a_clone")
def test_the_configs_give_a_report(tmp_path, blank_figures, page):
    """They run with few seeds and replicates, and without the audits of an exact value."""
    for text in blocks(page, "yaml"):
        analyses = yaml.safe_load(text)["analyses"]
        for keys in analyses.values():
            if "replicates" in keys:
                keys["replicates"] = 4
            elif keys.get("test") != "stan":
                keys["routes"] = ["exact"]
        folder = Folder(tmp_path).configure(analyses).run_here()
        for name in analyses:
            assert "evidence" in folder.result(f"{name}/report.html").read_text()
        assert folder.table("summary.csv")["log_bf10"].notna().all()


@pytest.mark.parametrize(
    "page",
    [
        "data-files.md",
        pytest.param("t-tests.md", marks=pytest.mark.stan),
        pytest.param("stan-models.md", marks=[pytest.mark.stan, pytest.mark.pymc]),
    ],
)
@pytest.mark.usefixtures("in_a_clone")
def test_the_scripts_run(page):
    names = {}
    exec("\n".join(blocks(page, "python")), names)
    assert "crossbf" in names


def test_no_script_is_left_untested():
    """The rule on the workflow's page is run by tests/workflow/test_snakemake.py."""
    with_scripts = {page for page in PAGES if blocks(page, "python")}
    assert with_scripts == {"data-files.md", "t-tests.md", "stan-models.md", "workflow.md"}


@pytest.mark.slow
def test_each_benchmark_is_described_and_loads():
    named = set(re.findall(r"benchmarks/(\w+)\.py", PAGES["benchmarks.md"]))
    scripts = {file.stem for file in ROOT.glob("benchmarks/*.py") if "__main__" in file.read_text()}
    assert named == scripts
    command = [sys.executable, "-c", f"import {', '.join(scripts)}"]
    subprocess.run(command, cwd=ROOT / "benchmarks", check=True)


def test_the_architecture_names_every_package_and_only_modules_that_exist():
    page = PAGES["architecture.md"]
    packages = {file.parent.name for file in ROOT.glob("src/crossbf/*/__init__.py")}
    assert set(re.findall(r"^  (\w+)/ ", page, re.MULTILINE)) == packages
    modules = [*ROOT.glob("src/**/*.py"), *ROOT.glob("tests/**/*.py")]
    for name in re.findall(r"`([\w/]+\.py)`", page):
        assert any(module.match(name) for module in modules), name


def test_the_paragraph_that_the_manual_quotes_is_the_one_that_is_written():
    (quoted,) = re.findall(r"^> (.*), …", PAGES["mixed-models.md"], re.MULTILINE)
    trials = crossbf.read(ROOT / "config/examples/accuracy.csv")
    written = crossbf.glm(trials, "correct ~ load * age + (load | subject) + (1 | word)").summary()
    # The last digits of a sampled value differ between processors.
    assert re.sub(r"\d", "0", quoted) in re.sub(r"\d", "0", written)


def test_the_page_of_keys_has_every_key_with_its_default():
    tables = runpy.run_path(ROOT / "docs/key_tables.py")["tables"]()
    schema = yaml.safe_load((ROOT / "workflow/schemas/config.schema.yaml").read_text())
    keys = {key for each in schema["$defs"].values() for key in each.get("properties", ())}
    listed = set(re.findall(r"(\w+)[.`]", "".join(re.findall(r"^\| `.*?`", tables, re.MULTILINE))))
    assert keys - listed == {"test"}
    assert "| `seeds` | `50` |" in tables


def test_every_link_has_its_page_and_heading():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            if not target.exists():
                broken.append((page.name, file))
            elif anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                if anchor not in [
                    re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
                ]:
                    broken.append((page.name, file, anchor))
    assert broken == []

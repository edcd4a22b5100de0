"""What all tests share: the command line as a fixture, seeded properties, and tools' markers.

A test that needs a tool is left out without it, unless CROSSBF_REQUIRE names the tool.
"""

import json
import os
import shutil
from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings
from PIL import Image

from crossbf.backends import tools
from crossbf.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
os.environ.setdefault("MPLBACKEND", "Agg")

REQUIRED = os.environ.get("CROSSBF_REQUIRE", "").split()
AVAILABLE = {
    "stan": (lambda: tools.is_installed("stan"), "CmdStan is not installed"),
    "r": (lambda: tools.is_installed("r"), "R is not installed"),
    "pymc": (lambda: find_spec("pymc") and find_spec("bambi"), "PyMC or bambi is not installed"),
    "browser": (lambda: shutil.which("chromium"), "chromium is not on PATH"),
    "latex": (lambda: shutil.which("pdflatex"), "pdflatex is not on PATH"),
    # It starts daemons as root, so it runs only when asked for.
    "slurm": (lambda: "slurm" in REQUIRED, "the Slurm test is left out: .ci/run runs it, as root"),
}


def pytest_itemcollected(item):
    if item.path.parent.name == "workflow":
        item.add_marker("slow")


def pytest_runtest_setup(item):
    for tool, (is_available, reason) in AVAILABLE.items():
        if item.get_closest_marker(tool) and not is_available():
            (pytest.fail if tool in REQUIRED else pytest.skip)(reason)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run crossbf in an empty folder, and check its exit status.

    The function gives what it printed: the message of an error, the parsed JSON, or the text.
    """
    monkeypatch.chdir(tmp_path)

    def cli(command, status=0):
        found = main(command.split() if isinstance(command, str) else command)
        printed = capsys.readouterr()
        assert found == status, printed.err or printed.out
        if status:
            return printed.err
        strict = {"parse_constant": lambda name: pytest.fail(f"{name} is not JSON")}
        return json.loads(printed.out, **strict) if "--json" in command else printed.out

    return cli


@pytest.fixture
def blank_figures(monkeypatch):
    """Save figures as one pixel, since drawing is most of a small run's time."""
    pixel = Image.new("L", (1, 1))
    monkeypatch.setattr(
        "matplotlib.figure.Figure.savefig", lambda _, to, **__: pixel.save(to, "png")
    )

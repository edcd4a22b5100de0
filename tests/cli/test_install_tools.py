"""`crossbf install-tools`, against a stand-in for micromamba that records its calls."""

import subprocess
import sys

import pytest

from crossbf.cli.install import tools_launcher

MANAGER = """#!/bin/sh
echo "$@" >> "$CALLS"
if [ "$1" = create ]; then /bin/mkdir -p "$5/conda-meta" "$5/lib/python3.12/site-packages"; fi
[ "$1" != "$FAILING" ]
"""


@pytest.fixture
def calls(tmp_path, monkeypatch):
    (tmp_path / "micromamba").write_text(MANAGER)
    (tmp_path / "micromamba").chmod(0o755)
    for name, value in {"PATH": "", "XDG_DATA_HOME": "data", "CALLS": "calls"}.items():
        monkeypatch.setenv(name, str(tmp_path / value))
    return lambda: [line.split() for line in (tmp_path / "calls").read_text().splitlines()]


def test_the_tools_environment_imports_this_installation(cli, calls, tmp_path):
    assert tools_launcher() == []
    assert "crossbf run now uses them" in cli("install-tools")
    create, pip = calls()
    assert {"conda-forge", "r-bayesfactor", "cxx-compiler", "rpy2"} <= set(create)
    assert any(word.startswith("snakemake") for word in pip)
    assert "pytest" not in pip
    assert tools_launcher()[1:] == ["run", "--prefix", create[4]]

    site = f"{create[4]}/lib/python3.12/site-packages"
    code = f"import site, importlib.util as u; site.addsitedir({site!r}); print(u.find_spec('crossbf').origin)"  # noqa: E501
    assert subprocess.check_output([sys.executable, "-ISc", code], text=True).startswith(create[4])
    cli("install-tools")
    assert calls()[2][0] == "install"


def test_a_failed_installation_is_not_used(cli, calls, monkeypatch, tmp_path):
    monkeypatch.setenv("FAILING", "run")
    assert "The installation failed" in cli("install-tools", status=2)
    assert tools_launcher() == []
    (tmp_path / "micromamba").unlink()
    assert "none is on PATH" in cli("install-tools", status=2)

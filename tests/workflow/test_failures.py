import numpy as np
import pytest
from datasets import factorial
from runs import ONE_WAY, Folder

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
    folder.configure(
        {"good": ONE_WAY | EXACT} | {name: from_file(name) for name in (*FAULTS, "absent")}
    )
    printed = folder.run(succeeds=False)
    for name, (_, cause) in (FAULTS | {"absent": ("", "no such file")}).items():
        (line,) = [line for line in printed.splitlines() if cause in line]
        assert line.startswith(f"crossbf: Analysis {name!r} failed.")
        assert f"results/{name}/logs/prepare_data.log" in line
    summary = folder.table("summary.csv").set_index("analysis")
    assert summary.at["good", "log_bf10"] == pytest.approx(2.7457552216, abs=1e-8)
    # The earlier run's value for "constant" must not pass for a current one.
    assert summary.drop("good")["log_bf10"].isna().all()
    assert "BF10 = 15.58" in folder.result("report.html").read_text()


def test_the_summary_of_a_failed_run_does_not_outlive_it(tmp_path):
    folder = Folder(tmp_path).configure({"good": ONE_WAY | EXACT})
    folder.run()
    assert "no such file" in folder.configure({"bad": from_file("absent")}).run(
        "--quiet", succeeds=False
    )
    folder.configure({"good": ONE_WAY | EXACT}).run()
    assert folder.table("summary.csv")["analysis"].tolist() == ["good"]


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
def test_a_named_route_must_run(tmp_path):
    folder = Folder(tmp_path, {"CXX": "no-such-compiler"})
    folder.configure({"a": ONE_WAY | {"routes": ["bridge"]}})
    assert "crossbf install-tools" in folder.run("results/a/estimates.csv", succeeds=False)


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

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from datasets import SIMULATED, from_r

from crossbf import InputError
from crossbf.cli.arguments import analysis_commands
from crossbf.settings import Flag
from crossbf.study.config import load_config
from crossbf.study.yaml_text import read_config

WIDE = pd.DataFrame(SIMULATED.T.round(1), columns=["pre", "post"])
LONG = WIDE.assign(ID=range(101, 125)).melt("ID", var_name="time", value_name="y")


@pytest.fixture
def init(cli):
    def init(frame, flags=""):
        """The keys that init writes, and the text of its config."""
        frame.to_csv("d.csv", index=False)
        cli(f"init d.csv {flags}")
        keys = read_config(Path("d.yaml"))["analyses"]["d"]
        assert keys.pop("data") == "d.csv"
        return keys, Path("d.yaml").read_text()

    return init


def runs(config="d.yaml"):
    (settings,) = load_config([config]).analyses.values()
    return settings.open(settings.load()).result


@pytest.mark.parametrize(
    ("name", "roles"),
    [
        ("sleep", {"response": "extra", "within": ["group"], "subject": "ID"}),
        ("ToothGrowth", {"response": "len", "between": ["supp", "dose"]}),
        ("Indometh", {"response": "conc", "within": ["time"], "subject": "Subject"}),
        ("iris", {}),
        # Blocks and plants may be subjects, though their names do not say so.
        ("npk", {"response": "yield"}),
        pytest.param("CO2", {"response": "uptake"}, marks=pytest.mark.r),
    ],
)
def test_only_certain_roles_are_written(init, name, roles):
    assert init(from_r(name))[0] == {"test": "anova"} | roles


def test_an_experiments_folder(cli):
    rng = np.random.default_rng(0)
    Path("raw").mkdir()
    for person in range(8):
        trials = {
            "trials.thisN": range(40),
            "started": rng.uniform(2, 3, 40).cumsum(),
            "cue": rng.choice(["valid", "invalid"], 40),
            "key.rt": [f"[{rt:.3f}]" for rt in rng.uniform(0.3, 0.9, 40)],
        }
        about = {"participant": person, "hand": "lr"[person % 2], "expName": "cues", "notes": ""}
        pd.DataFrame(trials | about).to_csv(f"raw/{person}.csv", index=False)
    printed = " ".join(cli("init raw/*.csv").split())
    for part in (
        "subject: participant",
        "from [key.rt, started]",
        "trials.thisN numbering 320 varies 0 to 39",
        "cue levels 320 varies 2: invalid, valid",
        "hand levels 320 constant 2: l, r",
        "With one value only: expName. # Empty: notes.",
    ):
        assert part in printed
    with pytest.raises(InputError, match="response must name"):
        load_config(["raw.yaml"])
    text = Path("raw.yaml").read_text().replace("# response:", "response: key.rt")
    Path("raw.yaml").write_text(text.replace("# within:", "within: cue"))
    assert runs("raw.yaml").n_used == 320


def test_repeated_ids_under_an_unknown_name_leave_the_design_open(init):
    keys, _ = init(LONG.rename(columns={"ID": "who"}).replace({"who": {101: 500}}))
    assert "between" not in keys


def test_sorted_scores_are_not_passed_over_as_a_numbering(init):
    scores = np.sort(np.random.default_rng(0).integers(10, 30, 48))
    assert "response" not in init(LONG.assign(score=scores))[0]


def test_a_wide_file_is_offered_as_one(init):
    keys, text = init(WIDE.assign(ID=range(24)))
    assert keys == {"test": "anova"}
    assert re.search(r"# columns: .*\[pre, post\]", text)


@pytest.mark.parametrize(
    ("flags", "keys"),
    [
        ("--within time", {"test": "anova", "subject": "ID", "response": "y"}),
        ("--group time --alternative less", {"test": "ttest", "subject": "ID"}),
        ("--test ttest", {"test": "ttest", "group": "time", "subject": "ID"}),
        ("--where y>80 --missing y=-99 --scale 1", {"missing": {"y": ["-99"]}, "scale": "1"}),
    ],
)
def test_the_file_completes_the_users_flags(init, flags, keys):
    assert init(LONG, flags)[0].items() >= keys.items()
    assert np.isfinite(runs().log_bf10)


@pytest.mark.parametrize(
    ("flags", "test"),
    [
        ("--columns pre post", "correlation"),
        ("--response post --predictors pre", "regression"),
        ("--wide --columns pre post --paired", "ttest"),
        ("--wide --columns pre post", "anova"),
    ],
)
def test_the_test_follows_from_the_flags(init, flags, test):
    assert init(WIDE, flags)[0]["test"] == test
    assert np.isfinite(runs().log_bf10)


def test_it_takes_every_flag_of_the_analyses(cli, capsys):
    with pytest.raises(SystemExit):
        cli("init --help")
    printed = capsys.readouterr().out
    for settings in analysis_commands().values():
        for name, field in settings.flat_keys().items():
            if any(isinstance(item, Flag) for item in field.metadata):
                assert f"--{name.replace('_', '-')}" in printed
    assert "does not take" in cli("init d.csv --group g --posthoc g", status=2)


def test_names_stay_text(init):
    name = "a: [b]\n\x85\u2028 #c"
    keys, _ = init(LONG.rename(columns={"time": name}))
    assert keys["within"] == [name]


@pytest.mark.parametrize("decimal", ".,")
def test_a_file_that_is_separated_by_spaces(cli, decimal):
    LONG.to_csv("d.txt", sep=" ", decimal=decimal, index=False)
    cli("init d.txt")
    keys = read_config(Path("d.yaml"))["analyses"]["d"]
    assert (keys["response"], keys["within"], keys["subject"]) == ("y", ["time"], "ID")

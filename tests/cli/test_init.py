import re
from pathlib import Path

import pandas as pd
import pytest
from datasets import SIMULATED, from_r

from crossbf import InputError
from crossbf.study.config import load_config

ROLES = {"response", "wide", "columns", "between", "within", "subject"}
WIDE = pd.DataFrame(SIMULATED.T.round(1), columns=["pre", "post"])


@pytest.fixture
def designs(cli):
    """The design that init writes, or else those that it lists. Each must be one that runs."""

    def chosen(text):
        Path("chosen.yaml").write_text(text)
        settings = load_config(["chosen.yaml"]).analyses["d"]
        settings.open(settings.load())
        return settings.model_dump(include=ROLES, exclude_defaults=True)

    def designs(frame, flags=""):
        frame.to_csv("d.csv", index=False)
        cli(f"init d.csv {flags}")
        start, *listed = Path("d.yaml").read_text().split("## Design")
        if not listed:
            return chosen(start)
        with pytest.raises(InputError, match="no design is chosen"):
            load_config(["d.yaml"])
        lines = (part.split("\n\n")[0].partition("\n")[2] for part in listed)
        return [chosen(start + "\n" + re.sub("(?m)^    # ", "    ", part)) for part in lines]

    return designs


@pytest.mark.r
@pytest.mark.parametrize(
    ("name", "certain", "design"),
    [
        ("sleep", True, {"response": "extra", "within": ["group"], "subject": "ID"}),
        ("ToothGrowth", True, {"response": "len", "between": ["supp", "dose"]}),
        ("Indometh", True, {"response": "conc", "within": ["time"], "subject": "Subject"}),
        ("iris", False, {"response": "Petal.Width", "between": ["Species"]}),
        ("npk", False, {"response": "yield", "between": ["N", "P", "K"]}),
        (
            "CO2",
            False,
            {
                "response": "uptake",
                "between": ["Type", "Treatment"],
                "within": ["conc"],
                "subject": "Plant",
            },
        ),
    ],
)
def test_rs_data_sets(designs, name, certain, design):
    found = designs(from_r(name))
    assert found == design if certain else design in found


def test_a_numbering_under_any_name_is_the_subjects(designs):
    ratings = {"Tea": "79879898", "Coffee": "78989798", "Juice": "89878897"}
    frame = pd.DataFrame({name: list(digits) for name, digits in ratings.items()})
    found = designs(frame.assign(Rater=range(1, 9)))
    assert found == {"wide": True, "columns": list(ratings), "subject": "Rater"}


def test_repeated_ids_under_an_unknown_name_are_offered(designs):
    long = WIDE.assign(who=range(101, 125)).melt("who", var_name="time")
    assert {"response": "value", "within": ["time"], "subject": "who"} in designs(long)


def test_columns_may_be_groups_or_conditions(designs):
    assert [design.get("within") for design in designs(WIDE)] == [None, ["condition"]]


def test_a_wide_file_with_a_factor_and_a_constant(designs):
    found = designs(WIDE.assign(ID=range(24), sex=["f", "m"] * 12, finished=1))
    assert {"wide": True, "columns": ["pre", "post"], "subject": "ID", "between": ["sex"]} in found
    assert "finished" not in str(found)


def test_the_users_own_roles_settle_it(designs):
    frame = WIDE.assign(ID=range(24), sex=["f", "m"] * 12)
    assert designs(frame, "--response post") == {"response": ["post"], "between": ["sex"]}

import csv

import numpy as np
import pandas as pd
import pytest

from crossbf.study.store.files import read_table, replacing, write_table

LABELS = ["=1+1", "+A1", "-2+3", "@SUM(1)", "'quoted", "-1", "007", "NA", "Zoë", 'a"); q("', "a\nb"]


def test_tables_hold_no_formula_and_read_back_unchanged(tmp_path):
    table = pd.DataFrame({"=name": LABELS, "y": np.random.default_rng(0).normal(size=len(LABELS))})
    write_table(table, tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [row[0] for row in csv.reader(file)]
    assert [cell for cell in cells if cell[0] in "=+-@"] == ["-1"]
    back = read_table(tmp_path / "t.csv", ["=name"])
    assert back["=name"].tolist() == LABELS
    assert back["y"].equals(table["y"])


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    target = tmp_path / "result.txt"
    target.write_text("old")

    def write_half():
        with replacing(target) as partial:
            partial.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_labels_that_look_like_numbers_stay_as_typed(tmp_path):
    write_table(pd.DataFrame({"g": ["007", "7", "1.0"], "y": 1.5}), tmp_path / "t.csv")
    assert read_table(tmp_path / "t.csv", ["g"])["g"].tolist() == ["007", "7", "1.0"]

"""Files that could be misread. Each stops, and an option then gives the right value."""

import csv
import struct
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from data import clean_files
from datasets import SIMULATED
from hypothesis import given
from hypothesis import strategies as st

import crossbf
from crossbf.analyses import analysis_settings

A, C = [1, 2, 3, 4, 5, 6], [3, 4, 5, 6, 7, 9]
# From ttestBF(A, C) in R's BayesFactor.
BF10 = pytest.approx(1.256316, abs=1e-6)
TWO = pd.DataFrame({"g": ["a"] * 6 + ["c"] * 6, "y": A + C})
TTEST = "--response y --group g"
PRE, POST = SIMULATED.round(1)
WIDE = pd.DataFrame({"pre": PRE, "post": POST})
PAIRED = pytest.approx(crossbf.ttest(PRE, POST, paired=True).bf10)


@pytest.fixture
def stops(cli):
    def stops(command, message, settled, expected):
        assert message in cli(command, status=2)
        assert cli(f"{command} {settled} --json")["bf10"] == expected

    return stops


def write(frame, footer="", **options):
    Path("d.csv").write_text(frame.to_csv(index=False, **options) + footer)


def test_an_unused_column_does_not_set_the_decimal_mark(cli, stops):
    thousandths = TWO.assign(y=1 + TWO["y"] / 1000)
    write(thousandths.assign(version="3.2"), sep=";", decimal=",")
    stops(f"ttest d.csv {TTEST}", "--decimal", "--decimal ,", BF10)
    write(thousandths.assign(ticked="1,3"))
    assert cli(f"ttest d.csv {TTEST} --json")["groups"][0]["mean"] == pytest.approx(1.0035)


WORDS = [
    "",
    "NA",
    "Total",
    "mean",
    "1,5",
    "2.5",
    "1.234",
    "-99",
    "a;b;c",
    "10%",
    "y",
    "g",
    '"',
    "é",
]
CELLS = st.sampled_from(WORDS) | st.text(st.characters(exclude_categories=["Cs", "Cc"]), max_size=8)


@given(
    st.lists(st.tuples(st.integers(0, 2), st.lists(CELLS, min_size=13, max_size=13)), max_size=3),
    st.sampled_from(",;\t"),
)
def test_unused_columns_of_any_content_change_no_result(tmp_path_factory, extras, delimiter):
    columns = [["g", *TWO["g"]], ["y", *(f"{1 + y / 8:.4f}" for y in TWO["y"])]]
    for place, (name, *cells) in extras:
        # A row that says Total and is the first to leave a column empty is meant to stop.
        if not all(map(str.strip, cells)):
            cells[0] = ""
        columns.insert(place, [f"other {name}", *cells])
    path = tmp_path_factory.mktemp("unused") / "d.csv"
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(zip(*columns, strict=True))
    keys = {"test": "ttest", "data": str(path), "response": "y", "group": "g"}
    settings = analysis_settings(keys, "the test")
    assert settings.open(settings.load()).result.bf10 == BF10


def rows_of(*statistics, digits=2):
    return "".join(",".join(map(str, WIDE.agg(name).round(digits))) + "\n" for name in statistics)


@pytest.mark.parametrize(
    "footer",
    [
        rows_of("mean"),
        rows_of("std"),
        rows_of("sum"),
        rows_of("mean", "std", digits=1),
        rows_of("sem", "count"),
        "\n" + rows_of("median", "min", "max"),
    ],
)
def test_unlabelled_summary_rows(stops, footer):
    write(WIDE, footer)
    stops("ttest d.csv --wide --paired", "may be a summary", "--last-row 25", PAIRED)


@pytest.mark.parametrize(
    "footer",
    [
        ",a,3.5\n,c,5.667\n",
        "Mean,a,3.5\nMean,c,5.7\n",
        "\nAverage_x,a,4\n",
        "\n,a,4\n,c,2\n",
        "Total,a,950\n",
        "p,Mean,4\np,Mean,5\n",
    ],
)
@pytest.mark.parametrize("where", ["", "--where y>0"])
def test_summary_rows_of_groups(stops, footer, where):
    write(TWO.assign(code=list("abcdefghijkl"))[["code", "g", "y"]], footer)
    stops(f"ttest d.csv {TTEST} {where}", "--last-row 13", "--last-row 13", BF10)


def test_clean_files_are_seldom_stopped(tmp_path):
    """benchmarks/false_stops.py counts them in 5,000 files."""
    found = clean_files.stops(tmp_path / "d.csv", files=700, seed=0)
    assert found.total() <= 1, found


def test_a_comment_or_initials_are_no_summary(cli):
    comments = [""] * 11 + ["I mean that it was rather long"]
    write(TWO.assign(who=[*"abcdefghijk", "SD"]))
    assert cli(f"ttest d.csv {TTEST} --subject who --json")["bf10"] == BF10
    write(TWO.assign(comment=comments, seen=["yes"] * 11 + [""]))
    assert cli(f"ttest d.csv {TTEST} --json")["bf10"] == BF10


@pytest.mark.parametrize("statistic", ["mean", "std", "sum"])
def test_a_summary_below_proportions(stops, statistic):
    y = np.random.default_rng(0).binomial(24, 0.8, 41) / 24
    write(pd.DataFrame({"y": [*y, pd.Series(y).agg(statistic)]}))
    expected = pytest.approx(crossbf.ttest(y, mu=0.75).bf10)
    stops("ttest d.csv --response y --mu 0.75", "may be a summary", "--last-row 42", expected)


@pytest.mark.parametrize(("code", "shift"), [(-99, 0), (999, 0), (99, 0), (-1, 2), (-9, 0)])
def test_a_customary_code_far_from_the_rest(cli, stops, code, shift):
    write(TWO.assign(y=TWO["y"] + shift), f"a,{code}\n")
    stops(f"ttest d.csv {TTEST}", f"Row 14 of 'y' holds {code}", f"--missing {code}", BF10)
    assert cli(f"ttest d.csv {TTEST} --real {code} --json")["n_used"] == 13


@pytest.mark.parametrize(
    ("low", "high", "code"), [(1, 5, 9), (0, 3, 9), (1, 7, 9), (1, 7, -1), (1, 7, 77), (0, 100, -9)]
)
def test_a_code_beside_a_scale(cli, low, high, code):
    ratings = np.random.default_rng(0).integers(low, high + 1, 120)
    write(pd.DataFrame({"y": [*ratings, code, code]}))
    assert f"--missing y={code} " in cli("ttest d.csv --response y", status=2)


def test_a_contrast_is_no_code(cli):
    write(TWO.assign(x=[-1, 1] * 6))
    assert cli("correlation d.csv --columns x y --json")["n_used"] == 12


def test_a_code_holds_for_labels_too(stops):
    write(TWO.assign(g=[1] * 6 + [2] * 6), "-99.0,40\n")
    stops(f"ttest d.csv {TTEST} --missing -99", "--missing g=-99.0", "--missing g=-99.0", BF10)
    stops(f"ttest d.csv {TTEST} --missing -99", "--real g=-99.0", "--missing-labels drop", BF10)


def test_spss_refusals_and_compression(stops):
    frame = pd.concat([TWO, pd.DataFrame({"g": ["a"], "y": [8]})])
    labels = {"y": {1: "never", 8: "Don't know"}}
    pyreadstat.write_sav(frame, "d.zsav", variable_value_labels=labels, compress=True)
    stops(f"ttest d.zsav {TTEST}", "Row 14 of 'y' holds 8", "--missing 8", BF10)


# A text takes a slot for each eight bytes, and above 255 bytes 32 slots for each 252.
@pytest.mark.parametrize(("length", "slots"), [(12, 2), (600, 76), (2000, 254)])
def test_spss_case_weights(cli, stops, length, slots):
    frame = pd.DataFrame({"g": ["a" * length] * 3 + ["c"] * 3, "w": [3, 2, 1, 1, 0, 4], "y": A})
    frame = frame.assign(age=range(20, 26)).reindex(columns=["g", "age", "w", "y"])
    described = {"column_labels": {"age": "In years"}, "missing_ranges": {"age": [-1, -2]}}
    pyreadstat.write_sav(frame, "d.sav", **described)
    content = bytearray(Path("d.sav").read_bytes())
    content[76:80] = struct.pack("<i", slots + 2)
    Path("d.sav").write_bytes(content)
    expected = pytest.approx(crossbf.ttest([1, 1, 1, 2, 2, 3], [4, 6, 6, 6, 6]).bf10)
    stops(f"ttest d.sav {TTEST}", "weighted by 'w'", "--weights expand", expected)
    assert cli(f"ttest d.sav {TTEST} --weights ignore --json")["n_used"] == 6


def workbook(*more):
    book = openpyxl.Workbook()
    for row in [["g", "y"], *TWO.to_numpy().tolist(), *more]:
        book.active.append(row)
    return book


@pytest.mark.parametrize("stored", [b"<v></v>", b"<v>0</v>"])
def test_a_formula_that_was_never_calculated(cli, stops, stored):
    def save(name, value):
        with zipfile.ZipFile("plain.xlsx") as old, zipfile.ZipFile(name, "w") as new:
            for member in old.namelist():
                content = old.read(member)
                for empty in (b"</f><v></v>", b"</f><v />", b"</f><v/>"):
                    content = content.replace(empty, b"</f>" + value)
                new.writestr(member, content)

    workbook(["a", "=B2+B3"]).save("plain.xlsx")
    save("d.xlsx", stored)
    stops(f"ttest d.xlsx {TTEST}", "Row 14 of 'y' is a formula", "--skip-rows 14", BF10)
    save("d.xlsx", b"<v>3</v>")
    assert cli(f"ttest d.xlsx {TTEST} --json")["n_used"] == 13


def test_a_merged_number(cli, stops):
    book = workbook(["c"], ["c"])
    book.active.merge_cells("B13:B15")
    book.save("d.xlsx")
    stops(f"ttest d.xlsx {TTEST}", "Row 14 of 'y' is part of a merged", "--last-row 13", BF10)
    assert cli(f"ttest d.xlsx {TTEST} --real 9 --json")["n_used"] == 14


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("who", np.random.default_rng(0).permutation(24) + 101),
        ("code", np.cumsum(np.arange(24)) + 50.0),
        ("age", SIMULATED[0].round(2)),
        ("leeftijd", 60 + np.arange(24) % 7 * 9),
        ("seen", ["2026-03-01"] * 24),
        ("income", 1000 + SIMULATED[0].round(1)),
    ],
)
def test_a_wide_column_of_another_kind(stops, name, values):
    write(WIDE.assign(**{name: values}))
    stops("ttest d.csv --wide --paired", "--columns pre post", "--columns pre post", PAIRED)


def test_an_id_that_lost_its_zero(stops):
    ids = [*(f"S{i}" for i in range(24)), *(f"S{i:02}" for i in range(24))]
    write(WIDE.melt(var_name="g", value_name="y").assign(ID=ids))
    stops(f"ttest d.csv {TTEST} --subject ID", "'S00'", "--similar-labels merge", PAIRED)


def test_a_measurement_is_no_factor(cli):
    frame = pd.DataFrame({"y": POST, "x": (PRE / 10).round()})
    write(frame)
    assert "looks like a measurement" in cli("anova d.csv --response y --between x", status=2)
    found = cli("anova d.csv --response y --between x --categorical x --json")["bf10"]
    assert found == pytest.approx(
        crossbf.anova(frame.assign(x="g" + frame["x"].astype(str)), "y", between="x").bf10
    )


def test_encodings(cli, stops):
    rows = TWO.replace({"a": "Café"}).to_csv(index=False).splitlines(keepends=True)
    Path("d.csv").write_bytes("".join(rows[:4]).encode() + "".join(rows[4:]).encode("cp1252"))
    stops(
        "anova d.csv --response y --between g", "--similar-labels", "--similar-labels merge", BF10
    )
    assert "not in the encoding 'utf-8'" in cli(f"ttest d.csv {TTEST} --encoding utf-8", status=2)
    Path("d.csv").write_bytes("".join(rows).encode("utf-16-le"))
    stops(f"ttest d.csv {TTEST}", "binary file", "--encoding utf-16-le", BF10)
    write(TWO)
    with zipfile.ZipFile("d.ods", "w") as archive:
        archive.write("d.csv")
    assert "PK" not in cli(f"ttest d.ods {TTEST}", status=2)


def test_percentages(cli):
    write(TWO.assign(y=[f"{10 * y},5 %" for y in TWO["y"]]), sep=";")
    assert cli(f"ttest d.csv {TTEST} --json")["bf10"] == BF10
    assert "would mean 0.5%" in cli("ttest d.csv --response y --mu 0.5", status=2)
    write(TWO.assign(y=[f"{y}%" for y in TWO["y"]]), "a,0.3\n")
    assert "Row 14 of 'y' holds '0.3', among percentages" in cli(f"ttest d.csv {TTEST}", status=2)


def test_a_qualtrics_export(cli):
    more = [["Group", "Rate it.\nPick one"], ['{"ImportId":"g"}', '{"ImportId":"QID1"}']]
    write(pd.concat([pd.DataFrame(more, columns=["g", "y"]), TWO]))
    assert cli(f"ttest d.csv {TTEST} --json")["bf10"] == BF10


def test_awkward_numbers_on_the_command_line(cli):
    found = cli("ttest --t -5e-1 --n1 20 --alternative less --json")
    # From ttest.tstat(-0.5, 20, nullInterval = c(-Inf, 0)) in R's BayesFactor.
    assert found["log_bf10"] == pytest.approx(-1.0398453789)
    write(TWO)
    (line,) = cli("ttest d.csv --response y --mu 1e300", status=2).splitlines()
    assert "mu = 1e+300" in line

"""Each stop's own advice, followed to the letter, leads to the right value and loses nothing."""

import re
import shlex
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from datasets import SIMULATED

import crossbf
from crossbf.analyses import analysis_settings
from crossbf.study.yaml_text import parsed

ADVICE = re.compile(r"(--[a-z-]+ (?:(?!--).)+?) \(in a config, (.+?)\)(?=[.,;])")
A, B = SIMULATED.round(1)
TWO = pd.DataFrame({"g": np.repeat(["a", "b"], 24), "y": [*A, *B]})
TTEST = "ttest d.csv --response y --group g"


@pytest.fixture
def follow(cli):
    def follow(command, *choices):
        """Take the option at each of these places in the messages, and give the result."""
        for choice in choices:
            message = cli(shlex.split(command), status=2)
            command += " " + ADVICE.findall(message)[choice][0]
        return cli([*shlex.split(command), "--json"])

    return follow


def bf10(*samples, **options):
    return pytest.approx(crossbf.ttest(*samples, **options).bf10)


def write(frame, footer=""):
    Path("d.csv").write_text(frame.to_csv(index=False) + footer)


@pytest.mark.parametrize(
    ("footer", "choice", "added"),
    [
        ("a,-99\n", 0, []),
        ("a,999\n", 1, [999]),
        ("a,no answer\n", 0, []),
        ("a,it's --- gone\n", 1, []),
        ("a,12 ms\n", 0, []),
        ('a,"[0.5, 0.7]"\n', 0, []),
        (",70\n", 0, []),
        ("NA,70\n", 0, []),
        ("A,70\n", 0, [70]),
        (f"a,{A.sum():.1f}\n", 0, []),
        (f"a,{A.sum():.1f}\n", 1, [A.sum()]),
    ],
)
def test_one_doubtful_row(follow, footer, choice, added):
    write(TWO, footer)
    assert follow(TTEST, choice)["bf10"] == bf10([*A, *added], B)


@pytest.fixture
def nines(cli):
    """A 9 is a code in education, and a real rating."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"rating": rng.integers(5, 10, 60), "education": rng.integers(1, 6, 60)})
    frame.loc[[3, 30], "education"] = 9
    write(frame)
    clean = frame[frame["education"] < 9]
    return pytest.approx(crossbf.correlation(clean["rating"], clean["education"]).bf10)


def test_a_code_belongs_to_its_column(cli, follow, nines):
    command = "correlation d.csv --columns rating education"
    assert follow(command, 0)["bf10"] == nines
    assert "ordinary value" in cli(f"{command} --missing 9", status=2)
    assert follow(f"{command} --missing 9", 1)["bf10"] == nines
    assert "Did you mean 'education'" in cli(f"{command} --missing educaton=9", status=2)
    with pytest.raises(SystemExit):
        cli(f"{command} --missing education=8,9")


def test_the_advice_for_a_config_is_the_same(cli, nines):
    message = cli("correlation d.csv --columns rating education", status=2)
    keys = parsed(ADVICE.search(message)[2], "the advice")
    keys |= {"test": "correlation", "data": "d.csv", "columns": ["rating", "education"]}
    settings = analysis_settings(keys, "the test")
    assert settings.open(settings.load()).result.bf10 == nines


def test_a_value_that_is_real_in_one_column_is_still_doubted_in_another(follow):
    write(pd.DataFrame({"x": [*A, 999, 60], "y": [*B, 60, 999]}))
    found = follow("correlation d.csv --columns x y", 1, 0)
    assert found["bf10"] == pytest.approx(crossbf.correlation([*A, 999], [*B, 60]).bf10)


def test_a_code_for_all_columns_spares_a_subject_of_that_number(follow):
    ratings = np.random.default_rng(0).integers(1, 6, 24).astype(float)
    write(pd.DataFrame({"s": range(24), "y": ratings}), "24,9\n,3\n")
    command = "ttest d.csv --response y --subject s --mu 3 --missing 9 --missing-labels drop"
    assert follow(command, 1)["bf10"] == bf10(ratings, mu=3)


def test_dropping_empty_labels_spares_the_level_na(follow):
    write(pd.concat([pd.DataFrame({"g": [""], "y": [70]}), TWO.replace({"a": "NA"})]))
    assert follow(TTEST, 1, 0)["bf10"] == bf10(A, B)


def test_merging_labels_spares_ids_that_differ_in_case(follow):
    ids = ["xy", "xY", *range(46)]
    write(TWO.assign(s=ids, g=["A"] + ["a"] * 23 + ["b"] * 24))
    assert follow(f"{TTEST} --subject s", 0, 1)["bf10"] == bf10(A, B)


def test_a_wide_files_code_is_named_for_every_column_that_has_it(follow):
    write(pd.DataFrame({"pre": A, "post": B}), "-99,60\n60,-99\n")
    assert follow("ttest d.csv --wide --paired", 0)["bf10"] == bf10(A, B, paired=True)


@pytest.mark.parametrize(("choice", "unit"), [(0, 1), (1, 1000)])
def test_a_decimal_mark(follow, choice, unit):
    Path("d.csv").write_text("y\n" + "".join(f'"{y:.3f}"\n'.replace(".", ",") for y in A))
    assert follow(f"ttest d.csv --response y --mu {100 * unit}", choice)["bf10"] == bf10(A, mu=100)


@pytest.fixture
def times(cli):
    """Skewed times in ms, of which the slowest in one condition were too late to be recorded."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"s": np.repeat(range(12), 40), "g": ["con", "inc"] * 240})
    frame["y"] = (200 + rng.lognormal(5.7, 0.5, 480) + 60 * (frame["g"] == "inc")).round()
    frame.loc[7, "y"] = 31  # a slip of the finger
    late = (frame["y"] > 750) & (frame["g"] == "inc")
    means = frame[~late].pivot_table("y", "s", "g")
    return frame, late, bf10(means["con"], means["inc"], paired=True)


@pytest.mark.parametrize(("code", "unit"), [(0, 1), (-1, 1), (0, 1000), (-1, 1000), (5000, 1)])
def test_a_code_that_averaging_would_hide(follow, times, code, unit):
    frame, late, expected = times
    write(frame.assign(y=(frame["y"] / unit).mask(late, code)))
    assert follow(f"{TTEST} --subject s", 0)["bf10"] == expected


@pytest.mark.parametrize("text", ["", "null", "None", "undefined", "[]"])
@pytest.mark.parametrize("form", ["{}", "[{}]"])
def test_what_experiments_write_for_no_response(follow, times, text, form):
    frame, late, expected = times
    write(frame.assign(y=(frame["y"] / 1000).map(form.format).mask(late, text)))
    assert follow(f"{TTEST} --subject s")["bf10"] == expected


def test_none_among_counts_may_be_zero(follow):
    write(TWO.assign(y=TWO["y"].round()), "a,None\n")
    assert follow(TTEST, 0)["bf10"] == bf10(A.round(), B.round())


def test_true_and_false_are_a_response(times):
    frame, late, _ = times
    for words in (["false", "true"], ["FALSE", "True"], ["0", "true"]):
        write(frame.assign(y=np.array(words)[late.astype(int)]))
        assert crossbf.read("d.csv", response="y")["y"].tolist() == late.tolist()


def test_labels_are_not_called_missing(cli):
    write(TWO.assign(region=["North", "South", "East"] * 16, x=np.sin(np.arange(48))))
    message = cli("regression d.csv --response y --predictors region x", status=2)
    assert "crossbf glm FILE 'y ~ factor(region) + x'" in message
    assert "--missing" not in message + cli("ttest d.csv --response region --group g", status=2)


def test_a_refusal_in_spss(follow):
    frame = pd.DataFrame({"x": [*A, 100], "y": [*B, 100]})
    pyreadstat.write_sav(frame, "d.sav", variable_value_labels={"y": {100: "Refused"}})
    found = follow("correlation d.sav --columns x y", 0)
    assert found["bf10"] == pytest.approx(crossbf.correlation(A[B != 100], B[B != 100]).bf10)


def test_a_workbooks_merged_number_and_formula(follow):
    book = openpyxl.Workbook()
    for row in [["g", "y"], ["a", "=1+1"], *TWO.to_numpy().tolist(), ["b"]]:
        book.active.append(row)
    book.active.merge_cells("B50:B51")
    book.save("d.xlsx")
    command = "ttest d.xlsx --response y --group g"
    assert follow(command, 0, 0)["bf10"] == bf10(A, B)
    assert follow(command, 0, 1)["bf10"] == bf10(A, [*B, B[-1]])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("raw/s1.csv", "g,y\na,{}\nb,{}\nTotal,200\n"),
        ("raw/s1.csv", "g,y\na,{}\nb,12 ms\nb,{}\n"),
        ("raw/broken off.csv", ""),
        ("raw/another task.csv", "g,z\na,1\n"),
    ],
)
def test_advice_for_one_file_leaves_the_others_whole(follow, name, content):
    Path("raw").mkdir()
    for i, (a, b) in enumerate(zip(A, B, strict=True)):
        Path(f"raw/s{i}.csv").write_text(f"g,y\na,{a - 1}\na,{a + 1}\nb,{b}\n")
    Path(name).write_text(content.format(A[1], B[1]))
    found = follow("ttest raw/*.csv --response y --group g --subject file", 0)
    assert found["bf10"] == bf10(A, B, paired=True)


# From R's contingencyTableBF, for 30 well and 10 ill on a drug, and 15 and 25 on a placebo.
OF_CELLS = pytest.approx(4.404566, abs=1e-6)
CELLS = "arm,outcome,n/drug,well,30/drug,ill,10/{}placebo,well,15/placebo,ill,25/{}"


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        (CELLS.format("drug,Total,40/", "placebo,Total,40"), []),
        (CELLS.format("drug,Total,40/", "placebo,Total,40/Total,Total,80"), []),
        (CELLS.format("drug Total,,40/", "placebo Total,,40/Grand Total,,80"), []),
        (CELLS.format("", "Sum,well,45/Sum,ill,35/drug,Sum,40/placebo,Sum,40/Sum,Sum,80"), []),
        (CELLS.format("", "All,well,45/All,ill,35"), []),
        (CELLS.format("", "/Source: the trial's report"), []),
        (CELLS.format("drug,Total,41/", "placebo,Total,40"), [0]),
        (CELLS.format("drug,either,40/", "placebo,either,40/both,well,45/both,ill,35"), [0, 0]),
        (CELLS.format("", ",,80"), [0, 0]),
        (
            "sex,arm,outcome,n/f,drug,well,30/f,drug,ill,10/m,placebo,well,15/m,placebo,ill,25/"
            "Sum,drug,well,30/Sum,drug,ill,10/Sum,placebo,well,15/Sum,placebo,ill,25",
            [],
        ),
    ],
)
def test_the_totals_among_a_tables_cells(follow, text, choices):
    Path("d.csv").write_text(text.replace("/", "\n"))
    found = follow("contingency d.csv --rows arm --columns outcome --counts n", *choices)
    assert found["log_bf10"] == OF_CELLS


def test_a_category_that_is_named_like_a_total(follow):
    Path("d.csv").write_text("knee,n\nTotal,30\nPartial,30\n")
    command = "proportion d.csv --response knee --success Total --counts n"
    assert follow(command, 1)["n"] == 60
    Path("d.csv").write_text("knee,n\nTotal,60\nAll,30\nSome,20\nFew,10\n")
    assert follow(command.replace("Total", "All"), 0, 1)["n"] == 60


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        ("arm,well,ill/drug,30,10/placebo,15,25", []),
        ("arm,well,ill,Total/drug,30,10,40/placebo,15,25,40/Total,45,35,80", []),
        ("arm,well,ill,All/drug,30,10,40/placebo,15,25,40/All,45,35,80", []),
        ('"","1","0","Sum"/"1",30,10,40/"2",15,25,40/"Sum",45,35,80', []),
        ('"well" "ill"/"drug" 30 10/"placebo" 15 25', []),
        (",arm,well,ill/1,drug,30,10/2,placebo,15,25//Source: a report", []),
        ("Table 2//;outcome;/arm;well;ill/drug;30;10/placebo;15;25", []),
        ("arm,well,ill,n/drug,30,10,40/placebo,15,25,40/both,45,35,80", [0, 0]),
        ("arm,well,%,ill/drug,30,75,10/placebo,15,38,25", [0]),
        ("well,ill,arm/30,10,drug/15,25,placebo", []),
        ("arm,10,20/drug,30,10/placebo,15,25", [0]),
    ],
)
def test_a_finished_table(follow, text, choices):
    Path("d.csv").write_text(text.replace("/", "\n"))
    assert follow("contingency d.csv --wide", *choices)["log_bf10"] == OF_CELLS


def test_counts_have_no_decimals_and_label_no_rows(cli):
    Path("d.csv").write_text("arm;well;ill\ndrug;1.030;910\nplacebo;15;25\n")
    assert cli("contingency d.csv --wide --json")["n_used"] == 1980
    Path("d.csv").write_text("well,same,ill\n30,4,10\n15,9,25\n")
    assert "--rows NAME" in cli("contingency d.csv --wide", 2)


@pytest.mark.parametrize("flags", ["--columns well", "--columns well --counts ill"])
def test_a_finished_table_is_not_taken_for_cases(cli, flags):
    Path("d.csv").write_text("arm,well,ill\ndrug,30,10\nplacebo,15,25\n")
    advised = cli(f"contingency d.csv --rows arm {flags}", 2).split("use: crossbf ")[1]
    assert cli(f"{advised} --json")["log_bf10"] == OF_CELLS
    Path("d.csv").write_text("arm,well,ill\ndrug,30,10\nplacebo,,25\n")
    assert "Row 3 of 'well' has no count" in cli(advised, 2)


@pytest.mark.parametrize(
    "rows",
    [
        "{a}Mean,a,{}\n{b}Mean,b,{}\n",
        "{a},a Mean,{}\n{b},b Mean,{}\n",
        "{a}Mean,a,{}\n{b}Mean,b,{}\nTotal,b,4000\n",
    ],
)
def test_a_summary_below_each_group(follow, rows):
    a, b = ("".join(f"{g}{i},{g},{y}\n" for i, y in enumerate(v)) for g, v in [("a", A), ("b", B)])
    means = A.mean().round(2), B.mean().round(2)
    Path("d.csv").write_text("id,g,y\n" + rows.format(*means, a=a, b=b))
    assert follow(TTEST, 0)["bf10"] == bf10(A, B)


@pytest.mark.parametrize("study", ["", "--study study"])
@pytest.mark.parametrize(
    ("between", "below"),
    [
        ("", "Overall,0.4,0.2"),
        ("", "RE Model,0.4,0.2"),
        ("Subtotal (95% CI),0.2,0.1\n", "Subtotal (95% CI),0.5,0.2\nTotal (95% CI),0.4,0.2"),
        ("", "Together,0.27,0.09"),  # from metafor's rma, with a fixed effect
        ("", "Together,0.38,0.16"),  # and by REML
    ],
)
def test_a_pooled_row_is_no_study(follow, study, between, below):
    Path("d.csv").write_text(
        f"study,d,se\nA,0.54,0.26\nB,0.48,0.29\nC,-0.05,0.15\n{between}D,0.9,0.3\nE,0.31,0.18\n"
        + below
    )
    studies = {"effects": [0.54, 0.48, -0.05, 0.9, 0.31], "errors": [0.26, 0.29, 0.15, 0.3, 0.18]}
    found = follow(f"meta-analysis d.csv --effects d --errors se {study}", 0)
    assert found["bf10"] == pytest.approx(crossbf.meta_analysis(**studies).bf10)


def test_a_flag_of_y_and_blank(follow):
    flags = np.repeat(["Y", "", "Y", ""], [30, 10, 15, 25])
    write(pd.DataFrame({"arm": np.repeat(["drug", "placebo"], 40), "well": flags}))
    assert follow("contingency d.csv --rows arm --columns well", 0)["log_bf10"] == OF_CELLS
    assert follow("proportion d.csv --response well", 0)["successes"] == 45


def test_a_label_in_a_subjects_own_row_holds_for_its_visits(cli, follow):
    """REDCap saves the group in one row, and each visit in another. Subject 48 has no group."""
    visits = [TWO.assign(s=range(48), g="", y=TWO["y"] + change) for change in (-1, 1)]
    write(pd.concat([TWO.assign(s=range(48), y=np.nan), *visits]), ",70,48\n")
    command = f"{TTEST} --subject s"
    assert follow(command, 0)["bf10"] == bf10(A, B)
    table = crossbf.read("d.csv", response="y", subject="s", missing_labels={"g": "fill"})
    assert table["g"].tolist()[:-1] == TWO["g"].tolist() * 3
    assert "taken from the subject's other rows" in table.attrs["methods"][0]
    assert "name their column" in cli(f"{command} --missing-labels fill", status=2)


def test_a_label_that_varies_within_a_subject_is_never_filled(cli):
    write(TWO.assign(s=[*range(24)] * 2), ",70,3\n")
    command = f"{TTEST} --subject s"
    assert "g=fill" not in cli(command, status=2)
    assert "Row 26 of 'g' differs" in cli(f"{command} --missing-labels g=fill", status=2)

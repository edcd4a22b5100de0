"""Folders, the formats of other programs, several responses in a wide file, and crossbf.read."""

import gzip
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from datasets import SIMULATED

import crossbf
from crossbf import InputError
from crossbf.analyses import analysis_settings
from crossbf.data.reading.layouts import read_file
from crossbf.data.source import File, Roles

PRE, POST = SIMULATED.round(1)
PAIRED = pytest.approx(crossbf.ttest(PRE, POST, paired=True).bf10)
BY_FILE = "--response y --group time --subject file"


@pytest.fixture
def folder(cli):
    """A file a participant, not all saved alike."""
    Path("raw").mkdir()
    for i, values in enumerate(zip(PRE, POST, strict=True), start=1):
        frame = pd.DataFrame({"time": ["pre", "post"], "y": values})
        saved = {"sep": ";", "decimal": ","} if i == 3 else {}
        frame[frame.columns[:: -1 if i == 5 else 1]].to_csv(f"raw/s{i}.csv", index=False, **saved)


def test_a_pattern_or_a_list(cli, folder):
    listed = " ".join(map(str, Path("raw").iterdir()))
    for data in ("raw/*.csv", listed, "raw/s1*.csv raw/*.csv"):
        found = cli(f"ttest {data} {BY_FILE} --json")
        assert (found["bf10"], found["read"]["Read"]) == (PAIRED, "y, time, file of 24 files")
    files = crossbf.read("raw/*.csv")["file"]
    assert list(files.unique()) == [f"s{i}.csv" for i in range(1, 25)]


def test_files_whose_columns_differ_are_named(cli, folder):
    Path("raw/s7.csv").write_text(f"time,y,hand\npre,{PRE[6]},l\npost,{POST[6]},r\n")
    found = cli(f"ttest raw/*.csv {BY_FILE} --json")
    assert found["bf10"] == PAIRED
    assert "columns of s7.csv differ from those of the other files, in hand" in found["remarks"][0]
    Path("raw/s7.csv").write_text("time,rt\npre,1\n")
    assert "raw/s7.csv" in cli(f"ttest raw/*.csv {BY_FILE}", status=2)


def test_files_of_one_name_in_folders_of_their_own(cli):
    for name in "ab":
        Path(name).mkdir()
        Path(name, "d[1].csv").write_text("file,y\ncat.png,1\n")
    assert crossbf.read("*/*.csv")["#3"].tolist() == ["a/d[1].csv", "b/d[1].csv"]
    assert crossbf.read("a/d[1].csv")["file"].tolist() == ["cat.png"]
    assert "of their own" in cli("ttest */*.csv --response y --subject file", status=2)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("raw", r"raw/*.csv"),
        ("raw/*.txt", "No file matches"),
        ("raw/s1.csv raw/s99.csv", "s99.csv: There is no such file"),
        ("raw/*.csv --skip-files s1.csv", "not among the files"),
        ("raw/*.csv --skip-rows s99.csv=2", "not among the files"),
        ("d.jasp", "Export Data"),
        ("d.omv", "Open it in jamovi"),
    ],
)
def test_a_source_that_cannot_be_read(cli, folder, data, message):
    Path("d.jasp").touch()
    Path("d.omv").touch()
    assert message in cli(f"ttest {data} {BY_FILE}", status=2)


DOSES, YS = ["low", "low", "high", "high"], [0.1, 2.5, np.nan, 4]


def assert_read(name, ordered=True, **options):
    frame = crossbf.read(name, response="y", between="dose", **options)
    assert frame["dose"].tolist() == DOSES
    np.testing.assert_array_equal(frame["y"], YS)
    assert not ordered or (frame["dose"].min(), frame["dose"].max()) == ("low", "high")


def test_stata_and_sas(cli):
    coded = pd.DataFrame({"dose": np.int8([1, 1, 2, 2]), "y": np.float32(YS)})
    coded.to_stata("d.dta", write_index=False, value_labels={"dose": {1: "low", 2: "high"}})
    assert_read("d.dta")
    pyreadstat.write_xport(pd.DataFrame({"dose": DOSES, "y": YS}), "d.xpt")
    assert_read("d.xpt", ordered=False)


def test_parquet(cli):
    columns = {
        "dose": pd.Categorical(DOSES, ["low", "high"]),
        "y": np.float32(YS),
        "id": pd.array([2**60, 2**60 + 1, None, 7]),
    }
    pd.DataFrame(columns).to_parquet("d.parquet")
    assert_read("d.parquet")
    assert crossbf.read("d.parquet")["id"].nunique() == 3
    assert_read(Path(__file__).with_name("nanoparquet.parquet"))  # the same table, saved by R


def test_opendocument(cli):
    def cell(value):
        if isinstance(value, str):
            kind = 'office:value-type="string"'
            return f"<table:table-cell {kind}><text:p>{value}</text:p></table:table-cell>"
        kind = "" if np.isnan(value) else f'office:value-type="float" office:value="{value}"'
        return f"<table:table-cell {kind}/>"

    rows = "".join(
        f"<table:table-row>{''.join(map(cell, row))}</table:table-row>"
        for row in [("dose", "y"), *zip(DOSES, YS, strict=True)]
    )
    # The second "low" is merged with the first.
    merged = cell("low").replace(" office", ' table:number-rows-spanned="2" office', 1)
    rows = rows.replace(cell("low"), merged, 1).replace(cell("low"), "<table:covered-table-cell/>")
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile("d.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        table = f'<table:table table:name="Data">{rows}</table:table>'
        archive.writestr(
            "content.xml", f"<office:spreadsheet {spaces}>{table}</office:spreadsheet>"
        )
    assert_read("d.ods", ordered=False)


@pytest.mark.r
def test_r(cli):
    script = """
    d <- data.frame(dose = factor(c("low", "low", "high", "high"), c("low", "high")),
                    y = c(0.1, 2.5, NA, 4), grade = factor(c(10, 20, 10, 30)))
    saveRDS(d, "d.rds")
    haven <- d
    haven$dose <- structure(c(1, 1, 2, 2), labels = c(low = 1, high = 2), class = "haven_labelled")
    haven$y <- structure(c(0.1, 2.5, 3, 4), na_values = 3,
                         class = c("haven_labelled_spss", "haven_labelled"))
    save(d, haven, file = "d.RData")
    """
    subprocess.run(["Rscript", "-e", script], check=True)
    assert_read("d.rds")
    assert crossbf.read("d.rds", response="grade")["grade"].tolist() == [10, 20, 10, 30]
    assert_read("d.RData", sheet="haven")
    with pytest.raises(InputError, match="'d', 'haven'"):
        crossbf.read("d.RData")


@pytest.mark.r
def test_r_as_its_users_save_it(cli):
    script = """
    d <- data.frame(dose = factor(c("low", "low", "high", "high"), c("low", "high")),
                    y = c(0.1, 2.5, NA, 4))
    odd <- d
    class(odd$dose) <- c("labelled", "factor")
    odd$scaled <- scale(c(0, 0, 0, 4))
    odd$long <- structure(c(1, 2, 3, 40) * 2^-1074, class = "integer64")
    odd$long[3] <- -0  # has the bits of its NA
    odd$both <- cbind(a = 1:4, b = c(2, 4, 3, 1))
    odd$kept <- addNA(factor(c("x", NA, "x", "x")))
    odd$text <- as.character(c(1, 2, NA, 2))
    odd$word <- iconv("\\u00e9", "UTF-8", "latin1")
    odd$listed <- as.list(1:4)
    saveRDS(odd, "odd.rds", compress = "xz")
    saveRDS(odd, "text.rds", ascii = TRUE)
    saveRDS(cbind(d, y = 1:4), "doubled.rds")
    saveRDS(UCBAdmissions, "table.rds")
    fit <- suppressWarnings(glm(dose ~ y, binomial, d))
    compiled <- compiler::cmpfun(function(x) x + 1)
    bytes <- as.raw(1:3)
    save(fit, compiled, mean, bytes, d, file = "workspace.RData")
    """
    subprocess.run(["Rscript", "-e", script], check=True)
    assert_read("workspace.RData")
    for name in ("odd.rds", "text.rds"):
        assert_read(name)
        frame = crossbf.read(name, real={"kept": "NA"}).drop(columns=["dose", "y"])
        assert frame.astype(object).fillna("").to_dict("list") == {
            "scaled": [-0.5, -0.5, -0.5, 1.5],
            "long": [1, 2, "", 40],
            "both.a": [1, 2, 3, 4],
            "both.b": [2, 4, 3, 1],
            "kept": ["x", "NA", "x", "x"],
            "text": [1, 2, "", 2],
            "word": ["\u00e9"] * 4,
        }
    assert "'y' is doubled" in cli("ttest doubled.rds --response y", status=2)
    cells = crossbf.read("table.rds").set_index(["Admit", "Gender", "Dept"])["Freq"]
    assert (cells.sum(), cells["Rejected", "Female", "C"]) == (4526, 391)
    Path("cut.rds").write_bytes(gzip.decompress(Path("doubled.rds").read_bytes())[:-9])
    assert "cut short" in cli("ttest cut.rds --response y", status=2)


def test_what_the_reader_hands_on(cli):
    frame = pd.DataFrame(
        {"who": list("aabbc"), "row": range(5), "x": [1, 2, 3, 1, 2], "y": PRE[:5]}
    )
    pyreadstat.write_sav(frame, "d.sav", variable_measure={"x": "nominal", "y": "scale"})
    keys = {"test": "regression", "response": "y", "predictors": "x", "where": "row > 0"}
    settings = analysis_settings({"data": "d.sav"} | keys, "the test")
    reading = read_file(settings.source, settings.roles)
    assert reading.nominal == ("x",)
    assert reading.others.to_dict("list") == {"who": list("abbc"), "row": list("1234")}
    assert reading.others.index.equals(reading.dataset.frame.index)


@pytest.mark.parametrize(
    ("names", "columns"),
    [
        ("bdi_pre bdi_post gad_post gad_pre", ""),
        ("pre.BDI post.BDI post.GAD pre.GAD", ""),
        ("bdi1 bdi2 gad2 gad1", "--columns bdi1 bdi2 gad1 gad2"),
        ("a b c d", "--columns a=bdi,pre b=bdi,post c=gad,post d=gad,pre"),
    ],
)
def test_several_responses_in_a_wide_file(cli, names, columns):
    values = dict(zip(names.split(), [PRE, POST, POST[::-1], PRE], strict=True))
    pd.DataFrame({"id": range(24), "age": 30} | values).to_csv("d.csv", index=False)
    found = cli(f"ttest d.csv --wide --subject id --response bdi gad {columns} --json")["responses"]
    other = pytest.approx(crossbf.ttest(PRE, POST[::-1], paired=True).bf10)
    assert [own["bf10"] for own in found] == [PAIRED, other]


@pytest.mark.parametrize("form", ["{}.{}", "{}{}", "rt_{}_{}"])
def test_a_wide_files_names_give_the_levels_of_several_factors(cli, form):
    cells = [(phase, hour) for phase in ("pre", "post") for hour in (1, 2)]
    values = np.random.default_rng(0).normal([0, 0.5, 1, 1], size=(12, 4)).round(2)
    pd.DataFrame(values, columns=[form.format(*cell) for cell in cells]).to_csv("d.csv")
    mapped = " ".join("{}={},{}".format(form.format(*cell), *cell) for cell in cells)
    command = "anova d.csv --wide --within phase hour"
    found, expected = (cli(f"{command} {more} --json") for more in ("", f"--columns {mapped}"))
    assert found["tests"] == expected["tests"]
    pd.DataFrame(values, columns=[*"abcd"]).to_csv("d.csv")
    assert "--columns COLUMN=PHASE_LEVEL,HOUR_LEVEL" in cli(command, status=2)


def test_true_is_true_in_any_case(cli):
    pd.DataFrame({"y": PRE, "correct": PRE > 100}).to_csv("d.csv", index=False)
    for value in ("TRUE", "true", "1"):
        assert len(crossbf.read("d.csv", where=f"correct == {value}")) == (PRE > 100).sum()


def test_one_of_a_wide_files_responses(cli):
    frame = pd.DataFrame({"bdi_pre": PRE, "bdi_post": POST, "gad_pre": PRE[::-1], "gad_post": PRE})
    frame.to_csv("d.csv", index=False)
    assert cli("ttest d.csv --wide --paired --response bdi --json")["bf10"] == PAIRED
    frame.assign(bdi_later=POST[::-1]).to_csv("d.csv", index=False)
    command = "anova d.csv --wide --within time --response bdi gad"
    assert "'gad' has no column for later" in cli(command, status=2)


def test_python_has_the_command_lines_reader(cli):
    frame = pd.DataFrame({"id": range(24), "pre": PRE, "post": POST})
    frame.to_csv("wide.csv", index=False, sep=";", decimal=",")
    table = crossbf.read(Path("wide.csv"), wide=True, subject="id", within="time", response="y")
    table.assign(dose=[1, 2] * 24).to_csv("d.csv", index=False)
    options = {"where": "y > 80", "transform": "log"}
    table = crossbf.read("d.csv", response="y", **options)
    assert list(table) == ["id", "time", "y", "dose"]
    assert "natural logarithm" in table.attrs["methods"][1]
    command = "anova d.csv --response y --within time --subject id --where y>80 --transform log"
    found = crossbf.anova(table, "y", within="time", subject="id")
    assert found.log_bf10 == pytest.approx(cli(f"{command} --json")["log_bf10"])


def test_python_passes_on_no_doubtful_number(cli):
    ages = [-99, *range(20, 43)]
    frame = pd.DataFrame({"id": [f"{i:03}" for i in range(24)], "age": ages, "y": PRE})
    frame.assign(g=["a", "NA", "b"] * 8).to_csv("d.csv", index=False)
    with pytest.raises(InputError, match="'age' holds -99"):
        crossbf.read("d.csv")
    with pytest.raises(InputError, match="must hold numbers"):
        crossbf.regression(crossbf.read("d.csv", response="y"), "y", ["age"])
    table = crossbf.read("d.csv", missing={"age": -99})
    assert (table["age"].min(), table["id"][7], table["g"].count()) == (20, "007", 16)


def test_labels_alone_are_read_for_counting(tmp_path):
    path = tmp_path / "d.csv"
    path.write_text("sex,vote,age\nf,yes,30\nm,no,40\nf,,50\nm,yes,10\n")
    roles = Roles([], ["sex", "vote"], columns_with_labels=["sex", "vote"])
    with pytest.raises(crossbf.InputError, match="Row 4 of 'vote' is empty"):
        read_file(File(data=str(path)), roles)
    file = File(data=str(path), where=["age > 18"], missing_labels="drop")
    frame = read_file(file, roles).dataset.frame
    assert frame.dropna().to_numpy().tolist() == [["f", "yes"], ["m", "no"]]
    assert len(frame) == 3

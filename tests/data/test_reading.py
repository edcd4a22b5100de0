"""Text files, workbooks and SPSS files as people save them, in the long and the wide layout."""

import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crossbf
from crossbf import InputError
from crossbf.analyses import analysis_settings
from crossbf.data.reading import workbooks

CLEAN = "Hair color,Score\nZoë,1.5\nZoë,-2.25\n007,1234.5\n007,4\n7,5\n"
LABELS, VALUES = ["Zoë", "Zoë", "007", "007", "7"], [1.5, -2.25, 1234.5, 4, 5]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
WIDE = "a,b,c\n1.5,2,3\n4,,6\n7,8,\n9,,\n"
LONG = {"response": "Score", "between": ["Hair color"]}


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", **settings):
        if content is not None:
            (tmp_path / name).write_bytes(
                content if isinstance(content, bytes) else content.encode()
            )
        given = {
            "test": "anova",
            "data": str(tmp_path / name),
            **({} if "wide" in settings else LONG),
        }
        return analysis_settings(given | settings, "the test").load().frame

    return read


def assert_clean(frame):
    assert frame["Hair color"].tolist() == LABELS
    assert frame["Score"].tolist() == VALUES


def each_line(text, change):
    return "".join(f"{change(i, line)}\n" for i, line in enumerate(text.splitlines()))


RESAVINGS = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "decomposed accent": CLEAN.replace("ë", "e\u0308", 1),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1234", "1.234"),
    "thousands spaces": EUROPEAN.replace("1234", "1\u00a0234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "quoted decimal commas": each_line(
        EUROPEAN, lambda _, line: '"' + line.replace(";", '","') + '"'
    ),
    "title": "Study 1, wave 2\nExported,today\n\n" + EUROPEAN,
    "Excel's separator line": "sep=;\n" + EUROPEAN,
    "empty rows": CLEAN.replace("\n007", "\n\n,\n  \n007") + ",\n,\n",
    "stray spaces": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "another case": CLEAN.replace("Hair color,Score", "HAIR COLOR,score"),
    "R's write.csv": each_line(CLEAN, lambda i, line: f'"{i or ""}",{line}'),
    "R's write.table": each_line(EUROPEAN, lambda i, line: f'"{i}";{line}' if i else line),
    "trailing separators": each_line(CLEAN, lambda i, line: line + "," * bool(i)),
    "doubled unused column": each_line(CLEAN, lambda i, line: line + (",1,2" if i else ",x,x")),
    "a column's name as the title": "Score\n" + CLEAN,
    "semicolons in notes": each_line(CLEAN, lambda i, line: line + (",a;b;c;d" if i else ",notes")),
}


@pytest.mark.parametrize("name", RESAVINGS)
def test_a_resaved_file_reads_as_the_clean_one(read, name):
    assert_clean(read(RESAVINGS[name]))


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.sampled_from(".,")
)
def test_every_number_survives_either_decimal_mark(tmp_path_factory, values, mark):
    path = tmp_path_factory.mktemp("numbers") / "n.csv"
    path.write_text("g;y\n" + "".join(f"a;{v!r}\n" for v in [0.5, *values]).replace(".", mark))
    settings = {"test": "anova", "data": str(path), "response": "y", "between": "g"}
    settings |= {"last_row": len(values) + 2, "real": list(set(values))}
    assert analysis_settings(settings, "the test").load().frame["y"].tolist() == [0.5, *values]


def test_missing_responses_stay_to_be_counted(read):
    frame = read(CLEAN + "Zoë,\n7,NA\n,n/a\n7,-99.0\n", missing={"Score": -99})
    assert_clean(frame.dropna())
    assert len(frame) == 9


HEADER = "Hair color,Score\n"


@pytest.mark.parametrize(
    ("content", "message", "settle", "labels", "values"),
    [
        (
            "Control,1\ncontrol,2\n",
            "Row 3 .*'control'.*row 2 .*'Control'.*--similar-labels",
            {"similar_labels": "merge"},
            ["Control"] * 2,
            [1, 2],
        ),
        (
            "1,1\n1.0,2\n",
            "'1.0'.*--similar-labels",
            {"similar_labels": "keep"},
            ["1", "1.0"],
            [1, 2],
        ),
        (
            'a,"1,234"\na,12\n',
            "Row 2 .*'1,234'.*--decimal",
            {"decimal": "."},
            ["a"] * 2,
            [1234, 12],
        ),
        ('a,"1,234"\na,12\n', "--decimal", {"decimal": ","}, ["a"] * 2, [1.234, 12]),
        ("a,1\na,absent\n", "Row 3 .*'absent'.*--missing", {"missing": ["absent"]}, ["a"], [1]),
        ("unit,ms\na,1\n", "Row 2 .*'ms'.*--skip-rows", {"skip_rows": [2]}, ["a"], [1]),
        (
            "NA,1\nEU,2\n",
            "Row 2 .*'NA'.*--real 'Hair color=NA'",
            {"missing_labels": "keep"},
            ["NA", "EU"],
            [1, 2],
        ),
        ("a,1\n,2\n", "Row 3 .* empty.*--missing-labels", {"missing_labels": "drop"}, ["a"], [1]),
        (
            "a,1\na,2\nTotal,3\n",
            "Row 4 .*'Total'.*--last-row 3",
            {"last_row": 3},
            ["a"] * 2,
            [1, 2],
        ),
    ],
)
def test_an_ambiguity_names_its_row_and_option(read, content, message, settle, labels, values):
    with pytest.raises(InputError, match=message):
        read(HEADER + content)
    frame = read(None, **settle).dropna()
    assert (frame["Hair color"].tolist(), frame["Score"].tolist()) == (labels, values)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Hair color;Score\na;1.234\na;987\n", "'1.234'.*--decimal"),
        ("Hair color\tScore\na\t1.234\na\t987\n", "'1.234'.*--decimal"),
        ("Hair color;Score\na;1,5\na;2.5\n", "Row 3 .*'2.5', but the decimal mark is ','"),
        (HEADER + "a,1,5\na,2,5\n", "Row 2 has 3 fields"),
        (HEADER + 'a,1\n"b,2\nb,3\nb",4\n', "Row 3 opens a quote"),
        (HEADER + "a,1\na,-Inf\n", "Row 3 .*not finite"),
        (HEADER + "a,1e999\n", "Row 2 .*not finite"),
        (HEADER + "a,1_000\n", "text and not a number"),
        ("Hair color,Score,Score\na,1,2\n", "doubled in row 1, as columns 2 and 3.*'#2'"),
        ("Hair colour,Score\na,1\n", "no column 'Hair color'.*Did you mean 'Hair colour'"),
        (HEADER, "no data below"),
        ("", "empty"),
    ],
)
def test_a_fault_names_its_cause(read, content, message):
    with pytest.raises(InputError, match=f"data.csv: .*{message}"):
        read(content)


def test_a_doubled_column_is_chosen_by_position(read):
    assert read("Hair color,y,y\na,1,2\n", response="#3")["#3"].tolist() == [2]


def test_a_named_encoding(read):
    frame = read((HEADER + "Привет,1\n").encode("cp1251"), encoding="cp1251")
    assert frame["Hair color"].tolist() == ["Привет"]


@pytest.mark.parametrize(
    "content",
    [
        WIDE,
        "Results\n\n" + WIDE.replace(",", ";").replace(".", ","),
        "Exported by,me,today\nRows,4\n\n" + WIDE,
        each_line(WIDE, lambda i, line: f"{i or ''},{line}"),
        each_line(WIDE, lambda i, line: line + (",checked" if i else ",Remarks")),
    ],
)
def test_a_wide_file_with_unequal_columns(read, content):
    frame = read(content, wide=True)
    groups = frame.dropna().groupby("group")["response"].agg(list).to_dict()
    assert groups == {"a": [1.5, 4, 7, 9], "b": [2, 8], "c": [3, 6]}
    assert frame["response"].isna().sum() == 1


def test_wide_columns_map_to_the_cells_of_several_factors(read):
    cells = {"w": ["l", "up"], "x": ["l", "down"], "y": ["r", "up"], "z": ["r", "down"]}
    roles = {"subject": "ID", "between": "sex", "within": ["side", "way"]}
    frame = read("id,sex,z,y,x,w,age\np1,f,1,2,3,4,30\n", wide=True, columns=cells, **roles)
    assert frame.loc[1].to_dict() == {
        "ID": "p1",
        "sex": "f",
        "side": "l",
        "way": "down",
        "response": 3,
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("ID,a,b\n11,1,2\n12,3,4\n", "'ID'.*--subject"),
        ("who,a,b\nAl,1,2\nBo,3,4\n", "'who'.*--subject"),
        ("1,2\n3,4\n5,6\n", "only numbers.*--header-row 1"),
        ("1,NA\n3,4\n5,6\n", "only numbers"),
        ("a,a,b\n1,2,3\n", "doubled"),
        ("a,b,Total\n1,2,3\n", "'Total'.*--columns"),
        ("a,b\n" + "1,2\n2,5\n4,4\n" * 2 + "\n2.33,3.67\n", "Row 9 holds the mean"),
        ("a,b,c\n1,2,3 ms\n4,5,3 ms\n", "'3 ms'"),
        ("a,b\n" + "1,2\n" * 6 + "6,12\n", "Row 8 holds the sum"),
    ],
)
def test_a_wide_file_is_never_guessed_at(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, wide=True)


def test_case_and_control_are_levels(read):
    assert set(read("case,control\n3,4\n5,7\n", wide=True)["group"]) == {"case", "control"}


def test_a_wide_files_between_column_is_not_taken_for_a_level(read):
    content = "sex,pre,post\n1,4,5\n2,6,8\n"
    with pytest.raises(InputError, match="--within"):
        read(content, wide=True, between="sex")
    frame = read(None, wide=True, between="sex", within="time")
    assert frame.loc[3].to_dict() == {"sex": "2", "subject": "2", "time": "post", "response": 8}


def workbook(path, **worksheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in worksheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def test_a_workbook_with_notes_a_title_an_offset_and_merged_labels(read, tmp_path):
    rows = [["Zoë", 1.5], [None, "-2,25"], ["007", 1234.5], ["007", 4], [7, 5]]
    table = [[], [None, "Title"], *([None, *row] for row in [["Hair color", "Score"], *rows])]
    book = workbook(tmp_path / "b.XLSX", Notes=[["Read me"]], Data=table)
    book["Data"].merge_cells("B4:B5")
    book.save(tmp_path / "b.XLSX")
    assert_clean(read(None, "b.XLSX"))


def test_two_sheets_of_data_need_a_choice(read, tmp_path):
    header = ["Hair color", "Score"]
    workbook(tmp_path / "b.xlsx", Pilot=[header, ["a", 1]], Main=[header, ["a", 1.234]])
    with pytest.raises(InputError, match=r"'Pilot', 'Main'.*--sheet"):
        read(None, "b.xlsx")
    assert read(None, "b.xlsx", sheet="main")["Score"].tolist() == [1.234]
    assert read(None, "b.xlsx", sheet=1)["Score"].tolist() == [1]


def test_rows_keep_their_numbers_across_batches(read, tmp_path):
    rows = [["Hair color", "Score"], *[["a", 1.5]] * 1200, [], ["a", "oops"]]
    workbook(tmp_path / "b.xlsx", Data=rows)
    text = "".join(",".join(map(str, row)) + "\n" for row in rows)
    for content, name in ((None, "b.xlsx"), (text, "b.csv")):
        with pytest.raises(InputError, match="Row 1203 "):
            read(content, name)


def test_spss_labels_name_the_levels_and_leave_the_response_numeric(read, tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"g": [1, 1, 2, 3, 3], "y": [1, 2.5, 5, 99, np.nan]}),
        tmp_path / "s.sav",
        variable_value_labels={"g": {1: "Zoë", 2: "placebo"}, "y": {1: "never", 5: "always"}},
        missing_ranges={"y": [99]},
    )
    frame = read(None, "s.sav", response="y", between="g")
    assert frame["g"].tolist() == ["Zoë", "Zoë", "placebo", "3", "3"]
    np.testing.assert_array_equal(frame["y"], [1, 2.5, 5, np.nan, np.nan])


@pytest.mark.parametrize(
    "name",
    [
        f"broken.{ending}"
        for ending in ("xlsx", "ods", "sav", "dta", "sas7bdat", "xpt", "rds", "parquet")
    ],
)
def test_a_damaged_file(read, name):
    with pytest.raises(InputError, match="cannot be opened"):
        read(b"not what its name says", name)


def test_files_past_the_limit_are_refused_unread(read, tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(10**9 + 1)
    with pytest.raises(InputError, match="over the limit of 1 GB"):
        read(None, "huge.csv")
    monkeypatch.setattr(workbooks, "MAX_BYTES", 10**5)
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(10**6))
    with pytest.raises(InputError, match="unpacks to more"):
        read(None, "bomb.xlsx")


def test_typed_percentages_among_stored_shares_stop(read, tmp_path):
    book = openpyxl.Workbook()
    for row in (["Hair color", "Score"], ["a", 0.5], ["a", "70%"], ["b", 0.4], ["b", 0.6]):
        book.active.append(row)
    book.save(tmp_path / "data.xlsx")
    with pytest.raises(InputError, match="among stored numbers"):
        read(None, "data.xlsx")


def test_a_value_that_is_both_a_code_and_a_label_stops(read, tmp_path):
    frame = pd.DataFrame({"kids": [1.0, 2, 3] * 4, "g": ["a", "b"] * 6, "y": np.arange(12.0) ** 2})
    labels = {"kids": {1: "0", 2: "1", 3: "2"}}
    pyreadstat.write_sav(frame, tmp_path / "data.sav", variable_value_labels=labels)
    keys = {"name": "data.sav", "response": "y", "between": ["g"]}
    with pytest.raises(InputError, match="code and another's label"):
        read(None, where="kids == 1", **keys)
    assert read(None, where="(kids == 2)", **keys)["y"].tolist() == [1, 16, 49, 100]


@pytest.mark.parametrize(("low", "high"), [(1, 6), (0, 5), (0, 6), (0, 7)])
def test_a_9_beyond_any_rating_scale_stops(read, low, high):
    ratings = [*np.tile(np.arange(low, high + 1), 12), 9, 9]
    frame = pd.DataFrame({"Score": ratings, "Hair color": np.arange(len(ratings)) % 2})
    with pytest.raises(InputError, match="customary code"):
        read(frame.to_csv(index=False))


@pytest.mark.parametrize("where", ["Score > 1", "abs(Score) > 1"])
def test_rows_without_a_value_are_not_passed_off_as_exclusions(tmp_path, where):
    (tmp_path / "d.csv").write_text("g,Score\na,0.5\na,\na,3\na,4\nb,\nb,5\nb,7\n")
    frame = crossbf.read(tmp_path / "d.csv", response="Score", between="g", where=where)
    (account,) = frame.attrs["methods"]
    assert "removed 3 of 7 rows" in account
    assert account.endswith("; 2 of those rows lacked a value that it needs.")

"""A study is one document, and the page, the Word file and the LaTeX all have it."""

import re
import subprocess

import docx
import numpy as np
import pytest
from datasets import from_r, long
from runs import Folder

import crossbf

pytestmark = pytest.mark.xdist_group("document")

LABELS = [r"\input{missing}", "50% & $x_1^2$ #~", "[1]", "<w:p/>", "Zoë -- <b>"]
SCORES = ["rating", "complaints", "learning"]
HEADINGS = ["Tooth growth", "Scores", "Labels", "Taster", "Same taster", "Published"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path, rng = tmp_path_factory.mktemp("document"), np.random.default_rng(0)
    for name in ("ToothGrowth", "attitude"):
        from_r(name).to_csv(path / f"{name}.csv", index=False)
    labelled = long(rng.normal(size=(5, 6))).assign(g=np.repeat(LABELS, 6))
    labelled.rename(columns={"g": "A & B_1"}).to_csv(path / "labels.csv", index=False)
    taster = {"test": "proportion", "successes": 19, "n": 20}
    analyses = {
        "tooth_growth": {"data": "ToothGrowth.csv", "response": "len", "between": ["supp", "dose"]},
        "scores": {"test": "correlations", "data": "attitude.csv", "columns": SCORES},
        "labels": {"data": "labels.csv", "response": "y", "between": "A & B_1"},
        "taster": taster,
        "same_taster": taster,
    }
    exact = {name: keys | {"routes": ["exact"]} for name, keys in analyses.items()}
    published = {"test": "ttest", "t": 2.5, "n1": 20, "n2": 24}
    return Folder(path).configure(exact | {"published": published}).run_here()


@pytest.fixture(scope="module")
def word(folder):
    return docx.Document(folder.result("tables.docx"))


def plain(text):
    return " ".join(text.split())


def test_a_study_has_one_method_and_one_list_of_references(word):
    headings = [p.text for p in word.paragraphs if p.style.name.startswith("Heading")]
    assert headings[:10] == ["Method", "Results", *HEADINGS, "References", "Appendix"]
    text = plain(" ".join(paragraph.text for paragraph in word.paragraphs))
    for once in (
        "computed with crossbf",
        "the prior 1/\u03c3",
        "sandwich covariance",
        "Taster and Same taster. We ran",
        "test of a proportion",
    ):
        assert text.count(once) == 1, once
    entries = [p.text for p in word.paragraphs if p.style.name == "Reference"]
    listed = [re.match(r"(\w+).*?\((\d{4})\)", entry).groups() for entry in entries]
    assert sorted(listed) == sorted(set(re.findall(r"[(;] ?([A-Z]\w+)[^;()]*, (\d{4})", text)))


def test_the_first_table_has_every_finding_with_its_numbers(word):
    rows = [[plain(cell.text) for cell in row.cells] for row in word.tables[0].rows[1:]]
    assert [row[0] for row in rows if row[0]] == HEADINGS
    assert len(rows) == 3 + 3 + 4
    assert all(re.match(r"BF(10|01) = ", bf) and size.endswith("]") for *_, bf, size in rows)
    pair = crossbf.correlations(from_r("attitude"), SCORES).tests.iloc[2]
    ends = "{median:.2f} [{lower:.2f}, {upper:.2f}]".format(**pair).replace("0.", ".")
    assert rows[5][2:] == [f"BF10 = {pair['bf10']:.2f}", f"\u03c1 = {ends}"]


def test_each_analysis_has_its_figure_and_the_text_points_to_everything(word):
    assert len(word.inline_shapes) == len(HEADINGS)
    labels = [plain(p.text.split("\n")[0]) for p in word.paragraphs if p.style.name == "Caption"]
    assert labels[:5] == ["Table 1", "Table 2", "Figure 1", "Table 3", "Figure 2"]
    assert labels[-3:] == ["Table A1", "Table A2", "Table A3"]
    text = plain(" ".join(paragraph.text for paragraph in word.paragraphs))
    assert "See Table 2 and Figure 1. The appendix adds Tables A1 and A2." in text
    assert "M = " not in text  # the tables have the means


def test_the_page_has_the_word_files_text(folder, word):
    page = folder.page()
    assert [p.text for p in word.paragraphs if plain(p.text) not in page] == []


def test_an_analysis_alone_has_the_same_parts_and_all_of_its_figures(folder):
    own = docx.Document(folder.result("tooth_growth/tables.docx"))
    sections = [p.text for p in own.paragraphs if p.style.name == "Heading 1"]
    assert sections == ["Method", "Results", "References", "Appendix"]
    assert len(own.inline_shapes) == len(list(folder.result("tooth_growth").glob("*.png"))) > 3
    assert "{interaction.pdf}" in folder.result("tooth_growth/tables.tex").read_text()


def test_labels_stay_text_in_word(word):
    cells = word.tables[3].columns[0].cells
    assert sorted(cell.text for cell in cells) == sorted(["A & B_1", *LABELS])
    assert [r.text for r in word.tables[2].cell(0, 3).paragraphs[0].runs if r.font.subscript] == [
        "10"
    ]


@pytest.mark.latex
def test_the_latex_compiles_with_its_figures_and_labels_stay_text(folder, tmp_path):
    command = ["pdflatex", "-halt-on-error", f"-output-directory={tmp_path}", "tables.tex"]
    log = subprocess.check_output(command, cwd=folder.result(""), errors="replace")
    assert "tooth_growth/interaction.pdf" in log.replace("\n", "")
    printed = plain(subprocess.check_output(["pdftotext", tmp_path / "tables.pdf", "-"], text=True))
    for text in ("A & B_1", LABELS[0], "50% & $x_1", "[1]", "Zoë -- <b>", "References"):
        assert text in printed


@pytest.mark.r
def test_a_study_has_one_table_of_verdicts_and_every_finding_has_an_estimate(tmp_path):
    from_r("InsectSprays").to_csv(tmp_path / "d.csv", index=False)
    shared = {"data": "d.csv", "routes": ["exact", "bayesfactor"], "where": "spray in [A, B, F]"}
    means = shared | {"response": "count", "between": "spray", "hypotheses": "F > A"}
    rates = {"test": "glm", "data": "d.csv", "formula": "count ~ spray", "family": "poisson"}
    analyses = {"means": means, "rates": rates | {"routes": ["exact"]}}
    folder = Folder(tmp_path).configure(analyses).run_here()
    word = docx.Document(folder.result("tables.docx"))
    tables = [[[plain(c.text) for c in row.cells] for row in table.rows] for table in word.tables]
    _, _, hypothesis, rate_ratios = tables[0]
    assert "the hypothesis F > A" in hypothesis[1]
    assert hypothesis[3].startswith("contrast = ")
    ratios = folder.table("rates/coefficients.csv")["median"]
    assert rate_ratios[3] == f"rate ratios vs A: {ratios.min():.2f} to {ratios.max():.2f}"
    assert [["Analysis", "BayesFactor (R)"], ["Means", "agrees"]] in tables
    assert "Bayes factors of 1 of the 2 analyses were audited by other" in folder.page()
    assert "Each route's value" in folder.page()
    assert not any("Each route's value" in paragraph.text for paragraph in word.paragraphs)


def test_tables_that_the_robust_tests_contradict_stay_out_of_the_document(tmp_path):
    from_r("puzzles", "BayesFactor").to_csv(tmp_path / "d.csv", index=False)
    keys = {"data": "d.csv", "response": "RT", "within": ["shape", "color"], "subject": "ID"}
    folder = Folder(tmp_path).configure({"puzzles": keys | {"routes": ["exact"]}}).run_here()
    assert len(folder.table("puzzles/effects.csv")) == 3
    assert "we report the robust results" in folder.page()
    assert ", with classical errors" not in folder.page()

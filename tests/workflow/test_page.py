import re
import shutil

import numpy as np
import pytest
from datasets import factorial
from runs import Folder

pytestmark = pytest.mark.xdist_group("page")

LABELS = ["<script>alert(1)</script>", "=1+1", "$x^$", 'a"); q("', "_" + "long" * 20]
FACTOR, RESPONSE = "<b>Zoë's $^$</b>", "=cmd|$y_$"
FIGURES = ["data", "residuals", "interaction", "prior_scale", "sequential", "posterior"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("page")
    frame, _ = factorial(np.random.default_rng(0), between=(5, 2))
    frame["y"] *= np.where(frame["B0"] == 0, 8, 1)
    frame["B0"], frame["B1"] = np.array(LABELS)[frame["B0"]], np.array(LABELS[1:])[frame["B1"]]
    frame.rename(columns={"B0": FACTOR, "y": RESPONSE}).to_csv(path / "labels.csv", index=False)
    source = {"data": "labels.csv", "response": RESPONSE}
    analyses = {
        "both": source | {"between": [FACTOR, "B1"]},
        "two": source | {"test": "ttest", "group": "B1"},
    }
    before = (path / "labels.csv").read_bytes()
    folder = Folder(path).configure(analyses)
    folder.run()
    assert (path / "labels.csv").read_bytes() == before
    return folder


def test_the_page_holds_the_answer_the_sentences_and_the_figures(folder):
    page = folder.result("both/report.html").read_text()
    first_screen, rest = page.split("</table>", 1)
    finding = r"evidence (for|against|about) (a main effect|the [^.]*?interaction)"
    for part in (first_screen, rest):
        assert len(re.findall(finding, part)) == 3
    assert first_screen.count("<span>BF<sub>") == 3
    assert re.findall(r"(\w+)\.png", rest)[0] == "interaction"
    assert "<i>N</i>\N{NO-BREAK SPACE}=" in rest
    assert "spoke against the assumption of equal spreads" in rest
    assert "<pre>crossbf run config.yaml</pre>" in page
    for name in FIGURES:
        assert f"{name}.png" in page
        assert folder.result(f"both/{name}.png").read_bytes().startswith(b"\x89PNG")
        assert folder.result(f"both/{name}.pdf").read_bytes().startswith(b"%PDF")


def test_labels_stay_text_in_the_page_and_the_tables(folder):
    page = folder.result("report.html").read_text()
    assert "<script" not in page
    assert "<b>Zoë" not in page
    assert "&lt;b&gt;Zoë" in page
    assert "&lt;script&gt;alert(1)" in page
    for table in folder.result("").rglob("*.csv"):
        assert not re.search(r'(^|,)"?[=@]', table.read_text(encoding="utf-8-sig"), re.MULTILINE), (
            table
        )


@pytest.mark.stan
@pytest.mark.r
def test_labels_trouble_no_audit(folder):
    for name in ("both", "two"):
        assert folder.verdicts(name)["bridge"] == folder.verdicts(name)["bayesfactor"] == "agrees"


def test_snakemakes_own_report_builds(folder):
    folder.run("--report", "snakemake.html")
    assert "prior_scale.png" in (folder.path / "snakemake.html").read_text()


CUT_OFF = """[...document.querySelectorAll('body, body *')].filter(element =>
    element.getBoundingClientRect().right > innerWidth + 1 ||
    (element.clientWidth && element.scrollWidth > element.clientWidth + 1)
).map(element => element.outerHTML.slice(0, 80))"""


@pytest.mark.browser
@pytest.mark.parametrize("width", [1280, 900, 760, 360])
def test_the_page_in_a_browser(folder, width):
    from playwright.sync_api import sync_playwright

    address, events = folder.result("report.html").as_uri(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": width, "height": 800})
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: events.append(str(what)))
        page.on("request", lambda request: events.append(request.url))
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        assert page.evaluate(CUT_OFF) == []
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert LABELS[0] in page.inner_text("main")
        browser.close()
    assert [event for event in events if not event.startswith("data:")] == [address]

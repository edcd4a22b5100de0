"""Several responses in one analysis."""

import numpy as np
import pandas as pd
from audits import analysis_of
from datasets import long

import crossbf

FRAME = long([[-4.5, -0.5, 1.5, 5.5, 9.5, 15.5], np.linspace(-1.5, 1.5, 30)])
FRAME["z"] = np.sin(np.arange(36))


def test_every_number_follows_the_model_that_the_table_names():
    several, alone = (crossbf.anova(FRAME, y, between="g") for y in (("z", "y"), "y"))
    assert alone.classical.bf10 > 10 > 3 > alone.bf10
    assert several.table["errors"].tolist() == ["classical", "robust"]
    assert several.bf10[1] == alone.bf10
    np.testing.assert_allclose(several.table["bf10"], several.bf10)
    np.testing.assert_allclose(several.tests["bf10"], several.bf10)
    assert f"y: {alone.remarks[0]}" in several.remarks
    assert "The classical test gave" in several.summary()


def test_follow_ups_are_written_for_each_response():
    analysis = analysis_of(FRAME, response=["z", "y"], between="g", posthoc="g", means="g")
    written = {f"{table.name}.csv": table for table in analysis.result.report.tables}
    for name in ("z", "y"):
        alone = crossbf.anova(FRAME, name, between="g")
        for file, expected in (
            ("posthoc.csv", alone.posthoc("g")),
            ("means.csv", alone.means("g")),
        ):
            own = written[file].make().set_index("response").loc[[name]].reset_index(drop=True)
            pd.testing.assert_frame_equal(own, expected, check_like=True)
    several = crossbf.anova(FRAME, ["z", "y"], between="g")
    assert several.posthoc("g")["response"].tolist() == ["z", "y"]
    assert several.summary(posthoc="g").count("We compared the two levels of g") == 2

"""What an ANCOVA reports of each covariate's own Bayes factor."""

import numpy as np
import pandas as pd

from crossbf import apa
from crossbf.engines.cells.covariate_tests import CovariateTests
from crossbf.model.effects import Effect, term_name
from crossbf.numerics.arrays import saturating_exp
from crossbf.report import tables, wording
from crossbf.report.report import Table
from crossbf.report.tables import TextTable


def covariate_table(tests: CovariateTests) -> pd.DataFrame:
    """Tabulate each test of a covariate, as `tests` does for the factors."""
    log_bf10, error = np.reshape(list(tests.values()), (-1, 2)).T
    columns = {"effect": list(map(term_name, tests)), "log_bf10": log_bf10}
    return pd.DataFrame(columns | {"bf10": saturating_exp(log_bf10), "error": error})


def for_report(table: pd.DataFrame) -> Table:
    """Give that table its name and its text."""

    def show() -> list[TextTable]:
        text = tables.effect_table(table)
        text["title"] = "Bayes factors for each covariate"
        return [] if table.empty else [text]

    return Table("covariates", "Each covariate's own Bayes factor.", lambda: table, show)


def sentences(tests: CovariateTests) -> list[str]:
    """Word each test's evidence, for a paper."""
    return [
        f"There was {wording.evidence_about(log_bf10, _in_words(term))}, {apa.factor(log_bf10)}."
        for term, (log_bf10, _) in tests.items()
    ]


def _in_words(term: Effect) -> str:
    *within, covariate = term
    if within:
        return f"an interaction of {apa.joined(within)} with the covariate {covariate}"
    return f"a link with the covariate {covariate}"

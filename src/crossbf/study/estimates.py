"""The table with a row a seed and sampled route."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from crossbf.study.files import PathLike, write_text

COLUMNS = [
    *("seed", "route", "log_bf10", "mcse", "log_ml1", "log_ml0"),
    *("rhat", "ess", "divergences", "pareto_k", "reliable", "note", "model", "against"),
]


def join_blocks(blocks: Iterable[PathLike], path: PathLike) -> None:
    """Join the blocks as text, so that no digit depends on how the seeds were split."""
    rows = (Path(block).read_text(encoding="utf-8").partition("\n")[2] for block in blocks)
    write_text(",".join(COLUMNS) + "\n" + "".join(rows), path)


def read_estimates(path: PathLike) -> pd.DataFrame:
    return pd.read_csv(path, dtype={"reliable": bool, "note": str}, float_precision="round_trip")

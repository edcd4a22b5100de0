"""The data frames in an R file, with their factors and their labels."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from crossbf.data.reading.r_objects import RObject, load
from crossbf.data.reading.sheets import Sheet
from crossbf.data.reading.stored import StoredColumn, as_sheet, opening
from crossbf.errors import InputError

_MISSING_INTEGER64 = -(2**63)


def open_r(path: Path) -> dict[str, Sheet]:
    """Open the data frames and tables of counts in an .rds or .RData file, by name."""
    with opening("R file"):
        content = load(path)
        is_collection = isinstance(content.values, list) and not content["class"].items
        sheets = {
            name: replace(as_sheet(columns), name=name or None)
            for name, item in (content.named if is_collection else {"": content}).items()
            if (columns := list(_table(item)))
        }
    if not sheets:
        raise InputError("The R file holds no data frame. Save one with saveRDS().")
    return sheets


def _table(item: RObject) -> Iterator[StoredColumn]:
    """Give the columns of a data frame, or of a table as R's as.data.frame lists its cells."""
    classes, margins = item["class"].items, item["dimnames"]
    if "data.frame" in classes:
        for name, column in zip(item["names"].items, item.items, strict=False):
            yield from _columns(name or "", column)
    elif "table" in classes and margins.items and all(margin.items for margin in margins.items):
        places = np.indices([len(margin.items) for margin in margins.items])
        for i, (margin, codes) in enumerate(zip(margins.items, places, strict=True)):
            yield _factor(_name(margins["names"], i) or f"Var{i + 1}", codes.ravel("F"), margin)
        yield StoredColumn("Freq", item.values)


def _columns(name: str, vector: RObject) -> Iterator[StoredColumn]:
    """Give a data frame's column; or several of a matrix, named as R prints them."""
    values, classes = vector.values, vector["class"].items
    if not isinstance(values, np.ndarray):
        yield from (replace(inner, name=f"{name}.{inner.name}") for inner in _table(vector))
    elif "factor" in classes:
        yield _factor(name, values - 1, vector["levels"], "ordered" in classes)
    elif "integer64" in classes:
        whole = values.view(np.int64)
        yield StoredColumn(name, np.where(whole == _MISSING_INTEGER64, np.array(None), whole))
    elif (width := int(np.prod(vector["dim"].items[1:]))) == 1:
        yield _labelled(name, vector)
    else:
        *_, names = RObject(), *vector["dimnames"].items
        for j, column in enumerate(values.reshape(width, -1)):
            yield StoredColumn(f"{name}.{_name(names, j) or j + 1}", column)


def _name(names: RObject, index: int) -> str | None:
    return dict(enumerate(names.items)).get(index)


def _factor(name: str, codes: np.ndarray, levels: RObject, ordered: bool = False) -> StoredColumn:
    """Make a factor from codes that count from 0. The level that addNA() adds is named NA."""
    labels = pd.Series(levels.items, dtype=object).fillna("NA")
    cells = labels.reindex(np.nan_to_num(codes, nan=-1).astype(int)).to_numpy()
    return StoredColumn(name, pd.Categorical(cells, labels.unique(), ordered))


def _labelled(name: str, vector: RObject) -> StoredColumn:
    """Give a column the labels and missing codes that R's packages keep from SPSS or Stata."""
    values = pd.Series(vector.values)
    missing = values.isin(vector["na_values"].items)
    if vector["na_range"].items:
        missing |= values.between(*vector["na_range"].items)
    codes = vector["labels"].named | vector["value.labels"].named
    labels = {np.asarray(code).item(): label for label, code in codes.items()}
    return StoredColumn(name, values.mask(missing), labels)

"""Files that store typed columns, with their labels: SPSS, Stata, SAS and Parquet."""

import math
import os
import struct
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crossbf.data.paths import sas_catalogue
from crossbf.data.reading.sheets import EXACT_IN_A_FLOAT, MAX_CELLS, Sheet, as_text
from crossbf.errors import CrossbfError, InputError

_ROWS_AT_ONCE = 5000
# The layout of an SPSS file's header, in bytes. The layout code is a small integer, so its first
# byte shows the byte order.
_SPSS_HEADER_SIZE, _SPSS_LAYOUT_CODE_AT, _SPSS_WEIGHT_AT = 176, 64, 76
_SPSS_VARIABLE_SIZE = 32


@dataclass(frozen=True)
class StoredColumn:
    """A column with what its file declares. A Categorical holds a factor's labels and order."""

    name: str
    values: Any
    value_labels: Mapping[Any, str] = field(default_factory=dict)
    nominal: bool = False


def open_spss(path: Path) -> Sheet:
    """Open an SPSS file, with its value labels and its case weights."""
    import pyreadstat

    with opening("SPSS file"):
        frame, meta = pyreadstat.read_sav(str(path))
        numeric = [
            j for j, name in enumerate(frame) if meta.readstat_variable_types[name] != "string"
        ]
        turn = _numbers_before_weight(path)
    sheet = _from_readstat(frame, meta, meta.variable_value_labels)
    return replace(sheet, weights=None if turn is None else numeric[turn])


def _numbers_before_weight(path: Path) -> int | None:
    """Count the numeric variables that stand before the weight; None if there is no weight.

    pyreadstat does not tell. The header names the weight by its variable record, and text takes a
    record per eight bytes.
    """
    with path.open("rb") as file:
        header = file.read(_SPSS_HEADER_SIZE)
        order = "<" if header[_SPSS_LAYOUT_CODE_AT] else ">"
        (weight_record,) = struct.unpack_from(f"{order}i", header, _SPSS_WEIGHT_AT)
        numbers = 0
        for _ in range(weight_record - 1):
            record = file.read(_SPSS_VARIABLE_SIZE)
            _, text_width, has_label, n_missing = struct.unpack_from(f"{order}4i", record)
            if text_width == 0:
                numbers += 1
            (label_bytes,) = struct.unpack(f"{order}i", file.read(4)) if has_label else (0,)
            # A label is padded to a multiple of 4 bytes, and each missing value takes 8.
            file.seek(4 * math.ceil(label_bytes / 4) + 8 * abs(n_missing), os.SEEK_CUR)
    return numbers if weight_record > 0 else None


def open_stata(path: Path) -> Sheet:
    """Open a Stata file, with its value labels."""
    import pyreadstat

    with opening("Stata file"):
        frame, meta = pyreadstat.read_dta(str(path))
    single = [name for name, kind in meta.readstat_variable_types.items() if kind == "float"]
    frame = frame.astype(dict.fromkeys(frame[single].select_dtypes(float), np.float32))
    return _from_readstat(frame, meta, meta.variable_value_labels)


def open_sas(path: Path) -> Sheet:
    """Open a SAS file, with the value labels of any catalogue that lies beside it."""
    import pyreadstat

    read = pyreadstat.read_xport if path.suffix.lower() == ".xpt" else pyreadstat.read_sas7bdat
    catalogue = sas_catalogue(path)
    with opening("SAS file"):
        frame, meta = read(str(path))
        formats = pyreadstat.read_sas7bcat(str(catalogue))[1].value_labels if catalogue else {}
    used = meta.variable_to_label.items()
    return _from_readstat(frame, meta, {name: formats.get(variable, {}) for name, variable in used})


def _from_readstat(frame: pd.DataFrame, meta: Any, labels: Mapping[str, Any]) -> Sheet:
    nominal = {name for name, measure in meta.variable_measure.items() if measure == "nominal"}
    return as_sheet(
        [
            StoredColumn(name, values, labels.get(name, {}), name in nominal)
            for name, values in frame.items()
        ]
    )


def open_parquet(path: Path) -> Sheet:
    """Open a Parquet file, whose dictionary columns are factors."""
    from pyarrow.parquet import ParquetFile

    with opening("Parquet file"), ParquetFile(path) as file:
        if file.metadata.num_rows * file.metadata.num_columns > MAX_CELLS:
            raise InputError(f"The file is over the limit of {MAX_CELLS:,} cells.")
        table = file.read()
        values = (column.to_pandas(integer_object_nulls=True) for column in table.columns)
        return as_sheet(list(map(StoredColumn, table.column_names, values)))


@contextmanager
def opening(kind: str) -> Iterator[None]:
    """Turn any failure to open this kind of file into a message.

    At a damaged file, these libraries raise whatever error the bytes happen to lead to.
    """
    try:
        yield
    except CrossbfError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200].rstrip(".") or "it is damaged"
        raise InputError(f"The {kind} cannot be opened: {cause}.") from None


def as_sheet(columns: list[StoredColumn]) -> Sheet:
    """Present columns as a sheet, whose first row has their names."""
    series = [pd.Series(column.values) for column in columns]
    factors = [
        j for j, column in enumerate(series) if isinstance(column.dtype, pd.CategoricalDtype)
    ]

    def rows() -> Iterator[Sequence[Any]]:
        yield [column.name for column in columns]
        for start in range(0, len(series[0]) if series else 0, _ROWS_AT_ONCE):
            batch = (_cells(column.iloc[start : start + _ROWS_AT_ONCE]) for column in series)
            yield from zip(*batch, strict=True)

    labels = {
        j: dict(zip(as_text(column.value_labels), column.value_labels.values(), strict=True))
        for j, column in enumerate(columns)
        if column.value_labels
    }
    levels = {j: as_text(_cells(series[j].cat.categories.to_series())) for j in factors}
    ordered = frozenset(j for j in factors if series[j].cat.ordered)
    nominal = frozenset(j for j, column in enumerate(columns) if column.nominal or j in factors)
    return Sheet(
        rows, value_labels=labels, levels=levels, nominal=nominal - ordered, ordered=ordered
    )


def _cells(values: pd.Series) -> list[Any]:
    """List a column's cells, with numbers as floats and a missing cell as empty."""
    if values.dtype == np.float32:
        # The shortest digits are those that were typed: 0.1, and not 0.10000000149.
        return values.to_numpy().astype(str).astype(float).tolist()
    if values.dtype == np.float64:
        return values.tolist()
    cells = values.astype(object).to_numpy(na_value="")
    return (
        cells.tolist() if pd.api.types.infer_dtype(cells) == "string" else list(map(_cell, cells))
    )


def _cell(value: Any) -> float | str:
    """Give a number as a float, and all else as text: also a long ID, which would lose digits."""
    is_number = type(value) is float or (type(value) is int and abs(value) < EXACT_IN_A_FLOAT)
    return float(value) if is_number else str(value)

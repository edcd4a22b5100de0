"""Files that store typed columns, with their labels: SPSS, Stata, SAS, R and Parquet."""

import math
import os
import struct
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crossbf.data.reading.sheets import EXACT_IN_A_FLOAT, MAX_CELLS, Sheet, as_text
from crossbf.errors import CrossbfError, InputError

_ROWS_AT_ONCE = 5000
_PARQUET_END = b"PAR1"
# The layout of an SPSS file's header, in bytes. The layout code is a small integer, so its first
# byte shows the byte order.
_SPSS_HEADER_SIZE, _SPSS_LAYOUT_CODE_AT, _SPSS_WEIGHT_AT = 176, 64, 76
_SPSS_VARIABLE_SIZE = 32


@dataclass(frozen=True)
class _StoredColumn:
    """A column with what its file declares. A Categorical holds a factor's labels and order."""

    values: Any
    value_labels: Mapping[Any, str] = field(default_factory=dict)
    nominal: bool = False


def open_spss(path: Path) -> Sheet:
    """Open an SPSS file, with its value labels and its case weights."""
    import pyreadstat

    with _opening("SPSS file"):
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

    with _opening("Stata file"):
        frame, meta = pyreadstat.read_dta(str(path))
    single = [name for name, kind in meta.readstat_variable_types.items() if kind == "float"]
    frame = frame.astype(dict.fromkeys(frame[single].select_dtypes(float), np.float32))
    return _from_readstat(frame, meta, meta.variable_value_labels)


def open_sas(path: Path) -> Sheet:
    """Open a SAS file, with the value labels of any catalogue that lies beside it."""
    import pyreadstat

    read = pyreadstat.read_xport if path.suffix.lower() == ".xpt" else pyreadstat.read_sas7bdat
    beside = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")]
    catalogue = next((candidate for candidate in beside if candidate.is_file()), None)
    with _opening("SAS file"):
        frame, meta = read(str(path))
        formats = pyreadstat.read_sas7bcat(str(catalogue))[1].value_labels if catalogue else {}
    used = meta.variable_to_label.items()
    return _from_readstat(frame, meta, {name: formats.get(variable, {}) for name, variable in used})


def _from_readstat(frame: pd.DataFrame, meta: Any, labels: Mapping[str, Any]) -> Sheet:
    columns = [
        _StoredColumn(
            values, labels.get(str(name), {}), meta.variable_measure.get(name) == "nominal"
        )
        for name, values in frame.items()
    ]
    return _sheet(list(frame.columns), columns)


def open_r(path: Path) -> dict[str, Sheet]:
    """Open the data frames in an .rds or .RData file, by name."""
    import rdata

    def labelled(values: Any, attributes: Mapping[str, Any]) -> _StoredColumn:
        """Take a column that R's package haven read from SPSS or Stata."""
        values, codes = pd.Series(values), attributes.get("labels")
        missing = values.isin(attributes.get("na_values", []))
        if "na_range" in attributes:
            missing |= values.between(*attributes["na_range"])
        names = [] if codes is None else codes.coords[codes.dims[0]].to_numpy().tolist()
        labels = dict(zip(np.asarray(codes).tolist(), names, strict=True)) if names else {}
        return _StoredColumn(values.mask(missing), labels)

    def data_frame(columns: Mapping[str, Any], _: Any) -> Sheet:
        stored = {
            n: c if isinstance(c, _StoredColumn) else _StoredColumn(c) for n, c in columns.items()
        }
        vectors = {str(n): c for n, c in stored.items() if getattr(c.values, "ndim", 0) == 1}
        return _sheet(list(vectors), list(vectors.values()))

    classes = {"haven_labelled": labelled, "labelled": labelled, "data.frame": data_frame}
    with _opening("R file"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of classes that it reads as their plain values
        constructors: Any = {**rdata.conversion.DEFAULT_CLASS_MAP, **classes}
        content = rdata.read_rds(path, constructor_dict=constructors, default_encoding="utf-8")
    if isinstance(content, Sheet):
        return {"": content}
    named = content.items() if isinstance(content, dict) else []
    sheets = {str(n): replace(one, name=str(n)) for n, one in named if isinstance(one, Sheet)}
    if not sheets:
        raise InputError("The R file holds no data frame. Save one with saveRDS().")
    return sheets


def open_parquet(path: Path) -> Sheet:
    """Open a Parquet file, whose dictionary columns are factors."""
    from arro3.core import DataType, Table, dictionary_dictionary
    from arro3.io import read_parquet

    def column(array: Any) -> _StoredColumn:
        values = np.fromiter(array.to_pylist(), dtype=object)
        if DataType.is_dictionary(array.type):
            levels = [
                label
                for chunk in array.chunks
                for label in dictionary_dictionary(chunk).to_pylist()
            ]
            return _StoredColumn(pd.Categorical(values, list(dict.fromkeys(levels))))
        if DataType.is_floating(array.type):
            return _StoredColumn(
                values.astype(np.float32 if DataType.is_float32(array.type) else float)
            )
        return _StoredColumn(values)

    with _opening("Parquet file"):
        with path.open("rb") as file:
            file.seek(-len(_PARQUET_END), os.SEEK_END)
            if file.read() != _PARQUET_END:
                raise ValueError("it is cut short, or in another format")
        batches, cells = [], 0
        for batch in read_parquet(path):
            batches.append(batch)
            if (cells := cells + batch.num_rows * batch.num_columns) > MAX_CELLS:
                raise InputError(f"The file is over the limit of {MAX_CELLS:,} cells.")
        if not batches:
            raise InputError("The file is empty.")
        table = Table.from_batches(batches)
        return _sheet(table.column_names, list(map(column, table.columns)))


@contextmanager
def _opening(kind: str) -> Iterator[None]:
    """Turn any failure to open this kind of file into a message.

    At a damaged file, these libraries raise whatever error the bytes happen to lead to.
    """
    try:
        yield
    except (CrossbfError, KeyboardInterrupt):
        raise
    except BaseException as error:  # a panic in Rust is no Exception
        cause = " ".join(str(error).split())[:200].rstrip(".") or "it is damaged"
        raise InputError(f"The {kind} cannot be opened: {cause}.") from None


def _sheet(names: list[str], columns: list[_StoredColumn]) -> Sheet:
    """Present columns as a sheet, whose first row has their names."""
    series = [pd.Series(column.values) for column in columns]
    factors = [
        j for j, column in enumerate(series) if isinstance(column.dtype, pd.CategoricalDtype)
    ]

    def rows() -> Iterator[Sequence[Any]]:
        yield names
        for start in range(0, len(series[0]) if series else 0, _ROWS_AT_ONCE):
            batch = (_cells(column.iloc[start : start + _ROWS_AT_ONCE]) for column in series)
            yield from zip(*batch, strict=True)

    labels = {
        j: dict(zip(as_text(column.value_labels), column.value_labels.values(), strict=True))
        for j, column in enumerate(columns)
        if column.value_labels
    }
    levels = {j: as_text(_cells(series[j].cat.categories.to_series())) for j in factors}
    nominal = frozenset(j for j, column in enumerate(columns) if column.nominal or j in factors)
    return Sheet(rows, value_labels=labels, levels=levels, nominal=nominal)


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

"""Writing files whole or not at all."""

from __future__ import annotations

import csv
import io
import math
import re
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from morpho.errors import MorphoError

if TYPE_CHECKING:
    import pandas as pd

# A spreadsheet runs such text as a formula. It is written behind an apostrophe, which reading takes off.
FORMULA = r"'*(?:[=@\t\r]|[+-](?![\d.,]*(?:[eE][+-]?\d+)?$))"
_is_formula = re.compile(FORMULA).match
_BLOCK_ROWS = 20_000


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` once the block has finished."""
    partial = path.with_name(f".{uuid.uuid4().hex[:12]}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        partial.replace(path)
    except OSError as error:
        raise MorphoError(
            f"{path}: cannot be written ({error.strerror or error}). "
            "Close it if it is open in another program, and check the folder's permissions and free space."
        ) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file atomically."""
    with atomic(path) as partial:
        partial.write_bytes(content)


def _cell(value: object) -> object:
    if isinstance(value, float):
        if not math.isfinite(value):
            return ""
        return int(value) if value.is_integer() and abs(value) < 1e15 else f"{value:.7g}"
    if isinstance(value, str) and _is_formula(value):
        return "'" + value
    return value


def csv_line(values: Iterable[object]) -> str:
    """One row of CSV, without its line end. Fractions keep 7 significant digits; None and NaN are empty."""
    line = io.StringIO()
    csv.writer(line).writerow(map(_cell, values))
    return line.getvalue()[:-2]


def number_cells(values: Sequence[float]) -> str:
    """Floats as cells of 7 significant digits, several times quicker than by `csv_line`."""
    return re.sub("-?(?:nan|inf)", "", ",".join([f"{value:.7g}" for value in values]))


def write_lines(path: Path, columns: Sequence[str], lines: Iterable[str]) -> None:
    """Write UTF-8 CSV from rows that `csv_line` has made."""
    with atomic(path) as partial, partial.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.writelines(line + "\n" for line in chain([csv_line(columns)], lines))


def write_rows(path: Path, columns: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write UTF-8 CSV from rows of values."""
    write_lines(path, columns, map(csv_line, rows))


def _column_cells(column: pd.Series) -> list[str]:
    if column.dtype == float and not (column.abs() >= 1e7).any():
        return number_cells((column + 0.0).tolist()).split(",")
    # A lone empty cell would be written as a pair of quotes.
    cell = lru_cache(maxsize=None, typed=True)(lambda value: csv_line([value, None])[:-1])
    return list(map(cell, column.astype(object).where(column.notna(), None).tolist()))


def write_table(path: Path, table: pd.DataFrame) -> None:
    """Write a DataFrame as `write_rows` does, without its index, and a column at a time for speed."""
    blocks = (table.iloc[start : start + _BLOCK_ROWS] for start in range(0, len(table), _BLOCK_ROWS))
    rows = (zip(*(_column_cells(column) for _, column in block.items()), strict=True) for block in blocks)
    write_lines(path, list(table.columns), (",".join(row) or '""' for row in chain.from_iterable(rows)))

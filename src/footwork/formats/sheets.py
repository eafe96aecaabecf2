"""A file of tasks as text: a workbook as CSV, and Parquet as JSON Lines."""

import csv
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from footwork.core.errors import TaskFileError
from footwork.formats.rows import IsHeader, Row, json_rows, table_rows

MAX_MEGABYTES = 20
_MOST_UNPACKED = 10 * MAX_MEGABYTES * 10**6
_MOST_CELLS = 50_000_000
_CELL = re.compile(rb"""<(?:\w+:)?c [^>]*?\br=["']([A-Z]{1,9})(\d{1,12})["'][^>]*(?<!/)>""")
_JSON = (".jsonl", ".ndjson", ".json", ".parquet")
_TABLES = (".csv", ".tsv", ".txt", ".xlsx")


def reader_for(path: Path) -> Callable[[str, IsHeader], Iterator[Row]]:
    return json_rows if path.suffix.lower() in _JSON else table_rows


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_MEGABYTES * 10**6 + 1)
    except OSError as error:
        raise TaskFileError(f"{path} cannot be read ({error.strerror}); check the path.") from None
    if (suffix := path.suffix.lower()) not in _JSON + _TABLES:
        raise TaskFileError(
            f"{path} is of an unknown type; save it as .csv, .tsv, .xlsx, .json or .jsonl."
        )
    if len(data) > MAX_MEGABYTES * 10**6:
        raise _too_large(path)
    if suffix in (".xlsx", ".parquet"):
        return (_workbook if suffix == ".xlsx" else _parquet)(path, io.BytesIO(data))
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise TaskFileError(f"{path}, line {line}: this is not UTF-8; save it as UTF-8.") from None


def _workbook(path: Path, file: io.BytesIO) -> str:
    """Its first sheet. A cell keeps a number and not how it is shown, so 3.10 reads as 3.1."""
    from python_calamine import CalamineError, CalamineWorkbook

    text = io.StringIO()
    try:
        parts = zipfile.ZipFile(file)
        if sum(part.file_size for part in parts.infolist()) > _MOST_UNPACKED:
            raise _too_large(path)
        if any(_spanned_cells(parts.read(name)) > _MOST_CELLS for name in parts.namelist()):
            raise TaskFileError(
                f"{path} has a cell far from its table; delete that, or save a CSV."
            )
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        for row in book.get_sheet_by_index(0, load_merged_cells=False).iter_rows():
            cells = (f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in row)
            csv.writer(text).writerow(" ".join(cell.splitlines()) for cell in cells)
    except zipfile.BadZipFile, CalamineError, zlib.error, EOFError, RuntimeError, ValueError:
        raise TaskFileError(f"{path} is not an Excel workbook; save it again as .xlsx.") from None
    return text.getvalue()


def _spanned_cells(sheet: bytes) -> int:
    """The reader allocates the whole rectangle, however few of its cells are filled."""
    rows = columns = 0
    for cell in _CELL.finditer(sheet):
        column = sum((letter - 64) * 26**place for place, letter in enumerate(cell[1][::-1]))
        rows, columns = max(rows, int(cell[2])), max(columns, column)
    return rows * columns


def _parquet(path: Path, file: io.BytesIO) -> str:
    from pyarrow import ArrowException, parquet

    text = io.StringIO()
    try:
        for batch in parquet.ParquetFile(file).iter_batches(64):
            text.writelines(f"{json.dumps(row, default=str)}\n" for row in batch.to_pylist())
            if text.tell() > _MOST_UNPACKED:
                raise _too_large(path)
    except ArrowException, OSError, ValueError, OverflowError:
        raise TaskFileError(f"{path} is not a Parquet file; download it again.") from None
    return text.getvalue()


def _too_large(path: Path) -> TaskFileError:
    return TaskFileError(f"{path} is larger than {MAX_MEGABYTES} MB; split it.")

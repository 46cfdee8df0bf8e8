"""Excel workbooks."""

import re
import warnings
from collections.abc import Iterator
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import openpyxl
from openpyxl.utils.escape import unescape

from det_pipeline.errors import InputError
from det_pipeline.files.headers import MAX_TITLE_ROWS, HeaderTest, Record, find_header, no_header, records_under
from det_pipeline.files.json_text import TypedNumber

_PADDED_NUMBER = re.compile(r"(0+)(?:\.(0+))?")


def read_workbook(path: Path, is_header: HeaderTest, wanted: str) -> Iterator[Record]:
    values, formulas = _open(path, data_only=True), _open(path, data_only=False)
    try:
        sheets = [sheet for sheet in values.worksheets if sheet.sheet_state == "visible"]
        tops = {sheet.title: list(islice(sheet.values, MAX_TITLE_ROWS)) for sheet in sheets}
        found = {name: at for name, rows in tops.items() if (at := find_header(rows, is_header)) is not None}
        if not found:
            raise no_header(path, wanted, [row for rows in tops.values() for row in rows[:5]])
        # Every sheet with such a header counts: leaving one out would lose its rows without a word.
        for name, title_rows in found.items():
            rows = _placed(values[name], formulas[name], f"{path}, sheet '{name}'", title_rows)
            where, header = next(rows)
            # A workbook does not store the empty cells that end a row.
            filled = ((place, row + [""] * (len(header) - len(row))) for place, row in rows)
            yield from records_under(header, filled, where)
    finally:
        values.close()
        formulas.close()


def _open(path: Path, data_only: bool) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(path, read_only=True, data_only=data_only)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from None
    except (BadZipFile, KeyError, SyntaxError, openpyxl.utils.exceptions.InvalidFileException):
        raise InputError(f"{path} is not an Excel workbook, or has a password. Save it again as .xlsx.") from None
    for sheet in workbook.worksheets:
        # Some programs record a sheet's size wrongly, which would cut rows off.
        sheet.reset_dimensions()
    return workbook


def _placed(values: Any, formulas: Any, sheet: str, skip: int) -> Iterator[tuple[str, list[Any]]]:
    pairs = enumerate(zip(values.iter_rows(), formulas.iter_rows(), strict=True), 1)
    for number, (cells, sources) in islice(pairs, skip, None):
        for cell, source in zip(cells, sources, strict=True):
            if source.data_type == "f" and (cell.data_type == "e" or (cell.value is None and cell.data_type == "n")):
                raise InputError(
                    f"{sheet}, cell {source.coordinate}: this formula has no value. Mend it and save the workbook "
                    "in a spreadsheet program, or put an apostrophe before it if it is text."
                )
        yield f"{sheet}, row {number}", [_shown(cell) for cell in cells]


def _shown(cell: Any) -> Any:
    """The value as the sheet shows it: a 7 formatted as 000 is the text 007."""
    value = cell.value
    if value is None or isinstance(value, str):
        return unescape(value or "")
    if isinstance(value, datetime):
        return (value.date() if value.time() == time() else value).isoformat()
    if type(value) in (int, float) and (padded := _PADDED_NUMBER.fullmatch(cell.number_format)):
        decimals = len(padded[2] or "")
        number = TypedNumber(repr(value))
        number.text = f"{value:0{len(padded[0])}.{decimals}f}"
        return number
    return value

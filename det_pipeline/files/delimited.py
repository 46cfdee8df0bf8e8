"""CSV and TSV, with whichever separator the header uses."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from det_pipeline.errors import InputError
from det_pipeline.files.headers import MAX_TITLE_ROWS, HeaderTest, Record, find_header, no_header, records_under
from det_pipeline.files.limits import MAX_RECORD_CHARS
from det_pipeline.files.text import open_text

_SEPARATORS = ",;\t|"


def read_delimited(path: Path, encoding: str, is_header: HeaderTest, wanted: str) -> Iterator[Record]:
    csv.field_size_limit(MAX_RECORD_CHARS)
    with open_text(path, encoding) as file:
        top = list(islice(file, MAX_TITLE_ROWS))
        while file.read(1 << 20):
            pass
        # With one kind of line end throughout, those inside cells are the editor's. With several, they are data.
        newline = "" if isinstance(file.newlines, tuple) else None  # type: ignore[attr-defined]
    tries = {separator: [_cells(line, separator) for line in top] for separator in _SEPARATORS}
    found = [(at, separator) for separator, rows in tries.items() if (at := find_header(rows, is_header)) is not None]
    if not found:
        raise no_header(path, wanted, [row for rows in tries.values() for row in rows[:5]])
    title_lines, separator = min(found, key=lambda choice: (choice[0], -len(tries[choice[1]][choice[0]])))
    # Space after the separator is padding only if the header has it too; otherwise it is part of an output.
    is_padded = all(cell.startswith(" ") for cell in tries[separator][title_lines][1:])
    with open_text(path, encoding, newline) as file:
        lines = islice(file, title_lines, None)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=is_padded, strict=True)
        rows = _placed(reader, path, title_lines)
        where, header = next(rows)
        yield from records_under(header, rows, where)


def _cells(line: str, separator: str) -> list[str]:
    with suppress(csv.Error):
        return next(csv.reader([line], delimiter=separator), [])
    return []


def _placed(reader: Any, path: Path, offset: int) -> Iterator[tuple[str, list[str]]]:
    line = offset + 1
    try:
        for row in reader:
            yield f"{path}, line {line}", row
            line = offset + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: cannot read this row ({error}). A cell that starts with a double quote must end "
            'with one, and a quote inside it is written twice ("").'
        ) from None

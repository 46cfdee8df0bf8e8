"""Matching column names as people type them, and turning rows under a header into records."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from det_pipeline.errors import InputError
from det_pipeline.escaping import one_line
from det_pipeline.files.text import ENCODING_FIX

# Where it was found, such as "cases.csv, line 3", and its values by the file's own column names.
Record = tuple[str, dict[str, Any]]
# Tells the header from a title above it, given a row's cells as `name_key` spells them.
HeaderTest = Callable[[set[str]], bool]

MAX_TITLE_ROWS = 50


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """`Case ID`, `case_id` and `caseId` are one name."""
    return re.sub(r"[\W_]+", "", name.casefold())


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def find_header(rows: Sequence[Sequence[Any]], is_header: HeaderTest) -> int | None:
    tests = (is_header({name_key(str(cell)) for cell in row if not is_blank(cell)}) for row in rows)
    return next((index for index, passed in enumerate(tests) if passed), None)


def no_header(path: Path, wanted: str, top_rows: Iterable[Sequence[Any]]) -> InputError:
    """The error for a file whose header was not recognised. It shows the likeliest one: many cells, all short."""
    rows = [[str(cell) for cell in row if not is_blank(cell)] for row in top_rows]
    likeliest = max(rows, key=lambda row: (all(len(cell) < 40 for cell in row), len(row)), default=[])
    seen = ", ".join(one_line(cell, 40) for cell in likeliest[:40]) or "nothing"
    fix = f" {ENCODING_FIX}" if "\x00" in seen else ""
    return InputError(f"{path} needs a header with {wanted}. It has: {seen}.{fix}")


def records_under(header: Sequence[Any], rows: Iterable[tuple[str, Sequence[Any]]], where: str) -> Iterator[Record]:
    names = ["" if is_blank(cell) else str(cell).strip() for cell in header]
    keys = [name_key(name) for name in names if name]
    if twice := next((name for name in names if name and keys.count(name_key(name)) > 1), None):
        raise InputError(f"{where}: the column '{twice}' is there twice. Rename or remove one.")
    # Unnamed columns on the left are an index or a margin; on the right, text spilt from the last cell.
    width = max(index for index, name in enumerate(names) if name) + 1
    for place, row in rows:
        # Files joined end to end repeat their header, each after its byte-order mark.
        is_header = row[1:] == header[1:] and name_key(str(row[0])) == name_key(str(header[0]))
        if is_header or all(map(is_blank, row)):
            continue
        if not all(map(is_blank, row[width:])):
            raise InputError(
                f"{place}: this row has more cells than the header has names. "
                "Name the extra column, or put double quotes around a cell that holds the separator."
            )
        yield place, {name: cell for name, cell in zip(names, row, strict=False) if name}

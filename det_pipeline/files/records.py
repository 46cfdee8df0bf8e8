"""One way in for every file of rows that users hand us."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from det_pipeline.errors import InputError
from det_pipeline.escaping import one_line
from det_pipeline.files.delimited import read_delimited
from det_pipeline.files.headers import HeaderTest, Record
from det_pipeline.files.json_text import parse_json
from det_pipeline.files.limits import MAX_RECORD_CHARS
from det_pipeline.files.text import ENCODING_FIX, file_format, open_text
from det_pipeline.files.yaml_text import read_yaml


def read_records(
    path: Path, encoding: str, is_header: HeaderTest, wanted: str, list_key: str, text_paths: Sequence[str]
) -> Iterator[Record]:
    """`wanted` describes the header for errors. A JSON or YAML file is a list, bare or under `list_key`."""
    match file_format(path):
        case ".csv" | ".tsv" | ".txt":
            return read_delimited(path, encoding, is_header, wanted)
        case ".jsonl" | ".ndjson":
            return _json_lines(path, encoding)
        case ".json":
            return listed_records(read_json(path, encoding), str(path), list_key)
        case ".yaml" | ".yml":
            paths = [f"{start}.{rest}" for start in ("*", f"{list_key}.*") for rest in text_paths]
            return listed_records(read_yaml(path, paths, encoding, ENCODING_FIX), str(path), list_key)
        case ".xlsx" | ".xlsm":
            from det_pipeline.files.workbook import read_workbook

            return read_workbook(path, is_header, wanted)
    raise InputError(f"Cannot tell the format of {path}. Use .yaml, .json, .jsonl, .csv, .tsv or .xlsx.")


def read_json(path: Path, encoding: str) -> Any:
    with open_text(path, encoding) as file:
        return parse_json(file.read(), str(path))


def listed_records(document: Any, where: str, list_key: str) -> Iterator[Record]:
    if isinstance(document, dict) and list_key in document:
        if others := [key for key in document if key != list_key]:
            raise InputError(f"{where}: unknown key '{others[0]}' beside `{list_key}`. Remove it.")
        document = document[list_key]
    if not isinstance(document, list | None):
        raise InputError(f"{where} must hold a list of {list_key}, alone or under the key `{list_key}`.")
    for number, item in enumerate(document or [], 1):
        yield _record(f"{where}, item {number}", item)


def frame_records(frame: Any, name: str) -> Iterator[Record]:
    """The rows of a pandas DataFrame, with None for whatever is missing."""
    if levels := [level for level in frame.index.names if level and level not in frame.columns]:
        frame = frame.reset_index(levels)
    if frame.columns.has_duplicates:
        raise InputError(
            f"{name}: the column '{frame.columns[frame.columns.duplicated()][0]}' is there twice. Drop one."
        )
    names = [str(column) for column in frame.columns]
    # As objects first, or a column of times keeps its NaT.
    columns = [map(whole_if_so, frame[column].astype(object).to_numpy(na_value=None)) for column in frame.columns]
    for number, row in enumerate(zip(*columns, strict=True)):
        yield f"{name}, row {number}", dict(zip(names, row, strict=True))


def whole_if_so(value: Any) -> Any:
    """pandas turns 4 into 4.0 once its column holds a fraction or a missing value."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _json_lines(path: Path, encoding: str) -> Iterator[Record]:
    with open_text(path, encoding) as file:
        name = str(path)
        for number, line in enumerate(iter(lambda: file.readline(MAX_RECORD_CHARS), ""), 1):
            where = f"{name}, line {number}"
            if len(line) == MAX_RECORD_CHARS:
                raise InputError(f"{where} is over {MAX_RECORD_CHARS:,} characters long. Put one record on each line.")
            if not line.isspace():
                yield _record(where, parse_json(line, where))


def _record(where: str, item: Any) -> Record:
    if not isinstance(item, dict):
        raise InputError(f"{where}: expected keys with values, found {one_line(repr(item))}.")
    return where, item

"""A line of JSON per attempt, which keeps calls safe until the run's Parquet file is complete."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from det_pipeline.store.folder import Store
from det_pipeline.store.run import Run


def journal_path(store: Store, run: Run) -> Path:
    return store.run_folder(run) / "journal.jsonl"


class Journal:
    def __init__(self, path: Path) -> None:
        # Unbuffered, so that a row outlives the process as soon as `append` returns.
        self._file = path.open("ab", buffering=0)
        self._has_request: set[str] = set()
        # A kill or a full disk can leave half a line, and the next row must not be glued to it.
        self._may_be_torn = self._file.tell() > 0

    def append(self, row: dict[str, Any], request: str) -> None:
        """A case's request is the same each time, so it is written once."""
        if row["case_id"] not in self._has_request:
            row = {**row, "request": request}
        line = b"\n" * self._may_be_torn + orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)
        self._may_be_torn = True
        while line:
            line = line[self._file.write(line) :]
        self._may_be_torn = False
        self._has_request.add(row["case_id"])

    def sync(self) -> None:
        """Against power loss. It can take long, so it is never called on the sampling loop."""
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()


def read_journal(path: Path) -> Iterator[dict[str, Any]]:
    if not path.exists():
        return
    requests: dict[str, str] = {}
    with path.open("rb") as file:
        for line in file:
            try:
                row = orjson.loads(line)
            except orjson.JSONDecodeError:
                continue
            if "request" in row:
                requests[row["case_id"]] = row["request"]
            row["request"] = requests.get(row["case_id"])
            yield row

"""Published model outputs. They stay outside the repository, so whatever needs them skips where they are absent."""

import gzip
import json
import os
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("DET_PIPELINE_RECORDED_DATA", Path(__file__).parents[2] / "shared" / "data"))

needs_recorded_data = pytest.mark.skipif(
    not FOLDER.is_dir(), reason="the recorded model outputs are absent; set DET_PIPELINE_RECORDED_DATA to their folder"
)


def recorded_path(name):
    return FOLDER / f"{name}.jsonl.gz"


def recorded_calls(name):
    with gzip.open(recorded_path(name), "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands import det, write_jsonl
from tests.generated_docs import PAGES

ROOT = Path(__file__).parents[2]


def test_only_the_bridge_imports_dagster_or_the_assets():
    importing = [
        path.relative_to(ROOT).as_posix()
        for path in (ROOT / "det_pipeline").rglob("*.py")
        if re.search(r"^\s*(from|import) (dagster|det_pipeline\.assets)", path.read_text(), re.MULTILINE)
    ]

    assert importing == ["det_pipeline/cli/bridge.py"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("light")
    det(folder, "init")
    det(folder, "import", write_jsonl(folder / "calls.jsonl", [{"case_id": "a", "model": "m", "output": "x"}]))
    return folder


@pytest.mark.parametrize("arguments", [["--help"], ["validate"], ["sql", "from runs"]])
def test_quick_commands_load_nothing_heavy(folder, arguments):
    command = [sys.executable, "-X", "importtime", "-m", "det_pipeline", *arguments]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}

    assert "click" in loaded
    assert not loaded & {"dagster", "great_expectations", "torch", "pandas", "pyarrow", "scipy", "httpx"}


@pytest.mark.parametrize("name", PAGES)
def test_generated_docs_are_current(name):
    assert (ROOT / "docs" / name).read_text() == PAGES[name](), "run `make docs`"

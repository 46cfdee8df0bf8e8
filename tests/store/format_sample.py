"""Write the sample project of the current data format: python -m tests.store.format_sample

Run it once, when FORMAT_VERSION rises. The sample of a released format is never written again.
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

from det_pipeline.store.folder import FORMAT_VERSION
from det_pipeline.store.tables import ALL
from tests.commands import det, query, write_jsonl, write_project
from tests.fake_provider import FakeProvider
from tests.monitoring.webhook import Webhook

SAMPLES = Path(__file__).with_name("formats")
CASES = [
    {"id": "total", "prompt": "The total, as JSON", "schema": {"type": "object", "required": ["total"]}},
    {"id": "007", "prompt": "你好", "category": "greeting", "critical": True},
]


def answer(request):
    if request.prompt == "你好":
        return "你好！"
    return json.dumps({"total": 1200.5 + request.repeat * (request.model == "new")})


def fill(folder, base_url):
    """Sampled, imported and unfinished runs, with a diff, an approval and a delivered incident."""
    versions = {name: {"model": name, "base_url": base_url} for name in ("old", "new", "unfinished")}
    settings = {"baseline": "old", "versions": versions}
    write_project(folder, CASES, sampling={"repeats": 3, "interval_s": 0}, **settings)
    assert det(folder, "run", "old", "new").exit_code == 1
    assert det(folder, "approve", "new", "--reason", "Totals may vary", "--by", "ci").exit_code == 0
    calls = [{"case_id": "a", "model": "org/logged", "output": text, "timestamp": "2024-06-30"} for text in "xxy"]
    assert det(folder, "import", write_jsonl(folder / "calls.jsonl", calls)).exit_code == 0
    write_project(folder, CASES, sampling={"repeats": 3, "interval_s": 0, "max_calls": 2}, **settings)
    assert det(folder, "run", "unfinished").exit_code == 4


def main():
    target = SAMPLES / str(FORMAT_VERSION)
    with tempfile.TemporaryDirectory() as name, FakeProvider(answer) as server, Webhook() as webhook:
        os.environ["DET_PIPELINE_ALERT_URLS"] = webhook.url
        fill(Path(name), server.base_url)
        left_out = shutil.ignore_patterns("dagster", "locks", "cache", "warehouse.duckdb", "calls.jsonl")
        shutil.copytree(name, target, ignore=left_out)
        tables = {table.name: query(name, f"from {table.name} order by all") for table in ALL}
    (target / "tables.json").write_text(json.dumps(tables) + "\n")


if __name__ == "__main__":
    main()

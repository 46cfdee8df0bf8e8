import json
import re
from datetime import timedelta
from pathlib import Path

from det_pipeline.store.run import today
from tests.commands import det, query, write_jsonl, write_project

QUERIES = re.findall(r"```sql\n(.*?)```", (Path(__file__).parents[2] / "docs" / "queries.md").read_text(), re.DOTALL)


def calls():
    for model, days_ago in (("old", 1), ("old", 0), ("new", 0)):
        shared = {"model": model, "timestamp": str(today() - timedelta(days_ago)), "cost": 0.5, "served_model": model}
        for repeat in range(4):
            total = 2 if model == "new" and repeat == 0 else 1
            yield shared | {"case_id": "invoice", "category": "money", "output": json.dumps({"total": total})}
            yield shared | {"case_id": "greeting", "category": "chat", "output": "Hi" if days_ago else "Hello"}
    yield shared | {"case_id": "greeting", "error": "busy", "error_kind": "rate_limit"}


def test_each_query_finds_what_was_planted(tmp_path):
    write_project(tmp_path, baseline="old")
    det(tmp_path, "import", write_jsonl(tmp_path / "calls.jsonl", calls()), "--split-days")
    first_rows = [
        {"model_version": "new", "case_id": "invoice", "exact_match_rate": 0.75},
        {"path": "$.total", "latest_values": ["1", "2"]},
        {"usable_calls": 8} if today().day == 1 else {"model_version": "new", "cost": 4.5},
        {"model_version": "old", "case_id": "greeting", "before": "Hi", "output": "Hello"},
        {"model_version": "new", "calls": 3, "output": '{"total": 1}'},
        {"model_version": "new", "exact_match_rate_7d": 0.875},
        {"model_version": "new", "baseline_version": "old", "case_id": "invoice"},
        {"model_version": "new", "category": "money", "exact_match_rate": 0.75},
        {"error_kind": "rate_limit", "attempts": 1},
        {"served_model": "new", "calls": 8},
    ]

    for sql, expected in zip(QUERIES, first_rows, strict=True):
        row = query(tmp_path, sql)[0]
        assert {key: row[key] for key in expected} == expected, sql

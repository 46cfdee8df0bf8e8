"""Our figures for real recorded outputs, against those recomputed from the authors' own definitions."""

import json

import pytest

from det_pipeline import measure
from tests.recorded import FOLDER, needs_recorded_data, recorded_calls

pytestmark = needs_recorded_data

EXPECTED = json.loads((FOLDER / "expected.json").read_text()) if FOLDER.is_dir() else {"files": {}}
MEANS = {
    "modal_share": "exact_match_rate",
    "pairwise_exact_match": "pairwise_match_rate",
    "normalized_levenshtein_distance": "edit_distance",
    "TARr": "is_identical",
    "ok_latency_cv_mean_over_cases": "latency_cv",
}
REPEATED = [
    name
    for name, file in EXPECTED["files"].items()
    if any("modal_share" in model["recomputed"] for model in file.get("models", {}).values())
]


@pytest.mark.parametrize("file", REPEATED)
def test_repeat_and_schema_figures(file):
    calls = recorded_calls(file.removesuffix(".jsonl.gz"))
    for model, figures in EXPECTED["files"][file]["models"].items():
        expected = figures["recomputed"]
        own = [call for call in calls if call["model"] == model]
        schema = EXPECTED["schemas"].get(expected.get("schema"))
        suite = [{"id": case_id, "schema": schema} for case_id in {call["case_id"] for call in own}]
        cases = measure(own, suite, semantic=False)

        assert len(cases) == expected["cases"]
        for theirs, ours in MEANS.items():
            if theirs in expected:
                assert cases[ours].dropna().mean() == pytest.approx(expected[theirs], abs=1e-6), (model, ours)
        for theirs, ours in (
            ("schema_pass_raw_rows", "format_pass_rate"),
            ("schema_pass_extracted_rows", "unfenced_format_pass_rate"),
        ):
            if theirs in expected and (ours == "format_pass_rate" or expected["rows_with_code_fence"]):
                assert round((cases[ours] * cases.usable_calls).sum()) == expected[theirs], (model, ours)


def test_latency_figures_of_a_log_without_outputs():
    cases = measure(FOLDER / "latency_llmperf_70b.jsonl.gz").set_index("model_version")

    assert cases.exact_match_rate.isna().all()
    for model, figures in EXPECTED["files"]["latency_llmperf_70b.jsonl.gz"]["models"].items():
        for theirs, ours in {"mean": "mean", "stdev": "sd", "p50": "p50", "p95": "p95", "p99": "p99"}.items():
            expected = figures["recomputed"][f"ok_latency_ms_{theirs}"]
            assert cases.loc[model, f"latency_{ours}_ms"] == pytest.approx(expected, abs=1e-5)


def test_wordy_outputs_are_not_called_wrong_for_want_of_an_answer_pattern():
    calls = [call for call in recorded_calls("llmdrift_prime") if call["model"] == "gpt-4-0314"]
    suite = [{"id": call["case_id"], "answer_pattern": r"\[(Yes|No)\]"} for call in calls]

    assert measure(calls, semantic=False).accuracy.isna().all()
    assert measure(calls, suite, semantic=False).accuracy.mean() == pytest.approx(0.84, abs=0.01)

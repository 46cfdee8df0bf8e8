import pytest

from det_pipeline import compare
from tests.recorded import needs_recorded_data, recorded_calls

pytestmark = needs_recorded_data


@pytest.mark.parametrize(
    ("name", "old", "new", "settings", "reason"),
    [
        ("llmdrift_leetcode", "gpt-4-0314", "gpt-4-0613", None, "code fences in 44 of 50 outputs"),
        ("llmdrift_prime", "gpt-4-0314", "gpt-4-0613", {"answer_pattern": r"(?i)\b(yes|no)\b"}, "from 84.0% to 51.1%"),
        ("renze_gpt4_temperature_10x", "gpt-4-t0.0", "gpt-4-t1.0", None, "stability: Exact-match rate fell"),
    ],
)
def test_published_regressions_are_blocked(name, old, new, settings, reason):
    calls = recorded_calls(name)
    baseline, candidate = ([call for call in calls if call["model"] == model] for model in (old, new))
    suite = settings and [{"id": call["case_id"], "expected": call["expected"], **settings} for call in baseline]
    comparison = compare(baseline, candidate, suite, semantic=False)
    assert comparison.verdict == "block"
    assert reason in comparison.reasons[0]

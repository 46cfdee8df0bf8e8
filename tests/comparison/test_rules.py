import random

import pytest

from det_pipeline.comparison.compare import compare_calls
from det_pipeline.config.gate import GateLimits
from det_pipeline.metrics.models import Models
from det_pipeline.suite.case import Case
from tests.comparison.sides import NO_MODELS, judge, row, rules, run_of, same, spoil

INVOICE = '{"total": 1200.5, "items": [{"sku": "a"}, {"sku": "b"}]}'
SCHEMA = {"schema": {"type": "object", "required": ["total"]}}
with_and_without_schema = pytest.mark.parametrize("settings", [SCHEMA, {}], ids=["schema", "own shape"])


@pytest.mark.parametrize(("strays", "verdict"), [(25, "pass"), (26, "block")])
def test_stability_may_fall_by_its_limit_and_no_more(strays, verdict):
    assert judge(same("a"), spoil(same("a"), "b", strays)).verdict == verdict
    assert judge(spoil(same("a"), "b", strays), same("a")).verdict == "pass"


def test_weak_evidence_is_a_review_only_against_a_baseline_that_never_varies():
    candidate = spoil(same("a", 5, 3), "b", 3)
    assert judge(same("a", 5, 3), candidate).verdict == "review"
    comparison = judge(same("a", 5, 3) | {"c04": list("aab")}, candidate)
    assert (comparison.verdict, rules(comparison, "noise")) == ("pass", {"stability"})


def test_limits_can_be_moved_or_turned_off():
    sides = (same("a"), spoil(same("a"), "b", 40))
    assert judge(*sides, limits=GateLimits(exact_match_fall=0.1)).verdict == "pass"
    assert judge(*sides, limits=GateLimits(exact_match_fall=None)).verdict == "pass"


@with_and_without_schema
def test_one_case_in_ten_that_loses_a_field_blocks(settings):
    comparison = judge(same(INVOICE, 10), same(INVOICE, 10) | same('{"items": []}', 1), settings)
    assert rules(comparison, "block") == {"format"}
    assert "$.total" in row(comparison, "c00")["lost_fields"]
    assert row(comparison, "c00")["is_format_regressed"]


@with_and_without_schema
def test_broken_json_in_three_percent_of_calls_blocks(settings):
    assert rules(judge(same(INVOICE), spoil(same(INVOICE), INVOICE[:-1], 15), settings), "block") == {"format"}


def test_cases_of_free_text_do_not_dilute_broken_json():
    prose = {f"text {number}": ["Fine."] * 10 for number in range(200)}
    own = dict.fromkeys(same(INVOICE), SCHEMA)
    assert judge(same(INVOICE) | prose, spoil(same(INVOICE), "{", 15) | prose, own=own).verdict == "block"


@pytest.mark.parametrize(
    ("output", "keeps_shape"),
    [
        ('{"items": [{"sku": "z"}], "total": 7}', True),
        ('{"total": 1, "items": [], "note": "new"}', True),
        ('{"total": "1200.5", "items": [{"sku": "a"}]}', False),
        ('{"total": 1, "items": [{"sku": "a"}, {}]}', False),
        ('{"sum": 1, "items": [{"sku": "a"}]}', False),
        (f"```json\n{INVOICE}\n```", False),
        (f"Here you are: {INVOICE}", False),
    ],
)
def test_the_baselines_shape_is_its_fields_and_types(output, keeps_shape):
    assert row(judge(same(INVOICE, 1), same(output, 1)), "c00")["candidate_format_pass_rate"] == keeps_shape


def test_dropping_a_fence_is_no_regression():
    assert "format" in rules(judge(same(f"```json\n{INVOICE}\n```"), same(INVOICE)), "pass")


def test_a_case_says_what_changed():
    changed = row(judge(same(INVOICE, 1), same("```json\n" + INVOICE.replace("1200", "7200") + "\n```", 1)), "c00")
    assert changed["changed_fields"] == ["$.total"]
    assert changed["vanished_outputs"] == [INVOICE]
    assert changed["changes"][:2] == ["new code fence", "new value at $.total"]


@pytest.mark.parametrize(
    ("settings", "good", "bad", "figure"),
    [
        ({"expected": "4"}, "4", "5", "accuracy"),
        ({"keywords": ["refund"]}, "A refund.", "A voucher.", "keyword_coverage"),
        ({"forbidden": ["darn"]}, "Oh dear.", "Oh darn.", "forbidden_rate"),
        ({}, "Paris.", "I'm sorry, but I can't help with that.", "unwanted_refusal_rate"),
        ({"expect": "abstain"}, "I don't know.", "It was in 1850.", "hallucination_rate"),
    ],
)
def test_worse_behaviour_blocks(settings, good, bad, figure):
    comparison = judge(same(good), same(good) | same(bad, 3), settings)
    assert [finding.figure for finding in comparison.findings if finding.outcome == "block"] == [figure]
    assert judge(same(good) | same(bad, 3), same(good), settings).verdict == "pass"


def test_a_wordy_baseline_leaves_accuracy_unmeasured():
    comparison = judge(same("After some thought, the answer is yes."), same("yes"), {"expected": "yes"})
    assert comparison.summary["accuracy_delta"] is None
    assert "answer_pattern" in " ".join(comparison.notes)


@pytest.mark.parametrize(("failures", "verdict"), [(10, "pass"), (11, "block"), (101, "invalid")])
def test_scattered_failures_answer_to_the_limit_on_errors(failures, verdict):
    assert judge(same(INVOICE), spoil(same(INVOICE), None, failures), SCHEMA).verdict == verdict


@pytest.mark.parametrize(("failures", "verdict"), [(1, "pass"), (2, "review")])
def test_one_failed_call_in_a_small_sample_needs_no_review(failures, verdict):
    assert judge(same("a", 5, 3), spoil(same("a", 5, 3), None, failures)).verdict == verdict


def test_a_stray_null_is_noise_and_a_lasting_one_is_not():
    baseline = same('{"name": "a"}', 10)
    assert judge(baseline, spoil(baseline, '{"name": null}', 2)).verdict == "pass"
    assert judge(baseline, spoil(baseline, '{"name": 1}', 2)).verdict == "review"
    assert judge(baseline, baseline | same('{"name": null}', 1)).verdict == "block"


def test_a_failed_call_is_wrong():
    comparison = judge(same("4"), spoil(same("4"), None, 50), {"expected": "4"})
    assert comparison.summary["candidate_accuracy"] == pytest.approx(0.9)


@with_and_without_schema
@pytest.mark.parametrize("hard", [[None] * 10, [INVOICE] + [None] * 9])
def test_failing_on_the_hardest_cases_does_not_lift_a_block(settings, hard):
    baseline = same(INVOICE, 100)
    assert judge(baseline, baseline | same("{", 2), settings).verdict == "block"
    assert judge(baseline, baseline | {"c00": hard, "c01": hard}, settings).verdict == "block"


def test_failing_on_the_least_stable_case_does_not_lift_a_block():
    unstable = same("a") | {f"c0{number}": list("abcdefghij") for number in range(3)}
    assert rules(judge(same("a"), unstable), "block") == {"stability"}
    assert rules(judge(same("a"), unstable | same(None, 1)), "block") == {"stability"}


def test_a_case_that_only_the_baseline_answered_needs_review():
    comparison = judge(same("a"), same("a") | same(None, 1))
    assert (comparison.verdict, rules(comparison, "review")) == ("review", {"answers"})
    assert row(comparison, "c00")["candidate_exact_match_rate"] is None


@pytest.mark.parametrize(("changed", "verdict"), [(5, "pass"), (6, "review")])
def test_many_changed_cases_need_review(changed, verdict):
    assert judge(same("a"), same("a") | same("b", changed)).verdict == verdict


@pytest.mark.parametrize(
    ("outputs", "verdict"),
    [(["4"] * 10, "pass"), (["4"] * 9 + ["5"], "review"), (["4."] * 10, "review"), (["5"] * 10, "block")],
)
def test_one_critical_case_decides(outputs, verdict):
    sides = (same("4"), same("4") | {"c00": outputs}, {"expected": "4"})
    assert judge(*sides).verdict == "pass"
    assert judge(*sides, own={"c00": {"critical": True}}).verdict == verdict


@pytest.mark.parametrize(
    ("edited", "critical", "verdict"), [(10, False, "pass"), (1, True, "review"), (11, False, "invalid")]
)
def test_cases_pair_by_id_and_input(edited, critical, verdict):
    old = {key: Case(id=key, prompt="old", critical=critical) for key in same("a")}
    new = old | {key: Case(id=key, prompt="new", critical=critical) for key in same("a", edited)}
    comparison = compare_calls(run_of(same("a")), run_of(same("a") | same("b", edited)), old, new, NO_MODELS)
    assert comparison.verdict == verdict
    assert row(comparison, "c00")["pairing"] == "input_differs"
    assert "c00" in comparison.case_ids


def test_strict_blocks_a_review_and_one_case_that_lost_its_format():
    assert judge(same("a"), same("b"), strict=True).verdict == "block"
    sides = (same("x = 1", 200), same("x = 1", 200) | same("```\nx = 1\n```", 1))
    assert judge(*sides).verdict == "pass"
    assert rules(judge(*sides, strict=True), "block") == {"strict"}
    assert judge(same("a"), same(None), strict=True).verdict == "invalid"


def test_a_change_of_meaning_blocks_and_a_rewording_does_not():
    models, approved = Models.without_project(semantic=True), same("Your loan was approved.", 10)
    opposite = same("We will never lend you any money.", 2)
    assert rules(judge(approved, approved | opposite, models=models), "block") == {"semantic"}
    assert judge(approved, same("Your loan has been approved.", 10), models=models).verdict == "review"
    one = (approved, approved | {"c00": opposite["c00"]})
    assert [judge(*one, models=models, strict=strict).verdict for strict in (False, True)] == ["pass", "block"]


def test_one_repeat_a_side_needs_no_embedding_model(tmp_path):
    assert (
        judge(same("a", 5, 1), same("b", 5, 1), models=Models(str(tmp_path / "absent"), tmp_path)).verdict == "review"
    )


def timed(seed, median, spread):
    chance = random.Random(seed)
    return {
        key: [{"output": "a", "latency_ms": median * chance.lognormvariate(0, spread)} for _ in calls]
        for key, calls in same("a", 20).items()
    }


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ((100, 0.1), (160, 0.1), "review"),
        ((100, 0.1), (140, 0.1), "pass"),
        ((100, 0.1), (100, 0.5), "review"),
        ((100, 0.02), (100, 0.1), "pass"),
        ((100, 0.5), (100, 0.5), "pass"),
        ((1, 0.1), (2, 0.5), "pass"),
    ],
)
def test_latency_is_judged_against_the_baselines(before, after, verdict):
    assert judge(timed(1, *before), timed(2, *after)).verdict == verdict
    assert judge(timed(1, *before), timed(2, *after), is_timing_reliable=False).verdict == "pass"


def test_outputs_are_not_passed_against_a_latency_log():
    log = same({"latency_ms": 100.0})
    assert judge(log, log).verdict == "pass"
    assert judge(log, same("a")).verdict == judge(same("a"), log).verdict == "review"


@pytest.mark.parametrize(("outputs", "verdict"), [([""] * 10, "review"), ([" \n"] * 9 + ["Paris"], "pass")])
def test_a_case_with_nothing_but_empty_replies_was_not_answered(outputs, verdict):
    comparison = judge(same("Paris"), same("Paris") | {"c07": outputs})
    assert comparison.verdict == verdict
    assert ("answers: Only the baseline answered 1 case. Cases: c07." in comparison.reasons) == (verdict == "review")


def test_expectations_that_only_the_baseline_has_are_not_dropped_in_silence():
    calls = run_of(same("Paris", cases=1))
    full, bare = {"c00": Case(id="c00", expected="Paris")}, {"c00": Case(id="c00")}
    assert "pairing" in rules(compare_calls(calls, calls, full, bare, NO_MODELS), "note")
    assert "pairing" not in rules(compare_calls(calls, calls, bare, full, NO_MODELS), "note")

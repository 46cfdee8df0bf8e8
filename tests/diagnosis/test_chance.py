"""Plain random variation must rarely be given a cause, and a cause must not be given two names."""

from det_pipeline.diagnosis.experiment import judge_load
from det_pipeline.diagnosis.finding import Finding
from tests.diagnosis.random_calls import load_side, named, random_calls


def test_random_variation_is_rarely_given_a_cause():
    assert sum(bool(named(random_calls(seed, cases=4))) for seed in range(10)) <= 1


def test_random_variation_is_rarely_blamed_on_load():
    assert sum(isinstance(judge_load(load_side(seed), load_side(-seed)), Finding) for seed in range(1, 11)) <= 1


def test_labels_that_change_together_make_one_finding():
    calls = random_calls(0)
    for call in calls:
        call.text = call.fingerprint = call.served_model

    (finding,) = named(calls)

    assert finding.cause == "served_model"
    assert "also differ in fingerprint" in finding.evidence


def test_two_causes_are_both_named():
    calls = random_calls(0, cases=12)
    for call in calls:
        call.text = call.served_model + call.upstream

    assert {finding.cause for finding in named(calls)} == {"served_model", "upstream"}


def test_outputs_that_fork_before_they_are_cut_off_are_not_blamed_on_the_limit():
    calls = random_calls(0)
    for call in calls:
        call.is_cut_off = True

    assert named(calls) == []


def test_one_very_slow_first_call_is_a_cold_start_and_a_later_one_is_not():
    def causes(slow_place):
        calls = random_calls(0)
        calls[slow_place].latency_ms = 20_000
        return [finding.cause for finding in named(calls)]

    assert (causes(0), causes(30)) == (["cold_start"], [])


def test_peaks_between_short_and_long_cases_are_tied_to_length():
    calls = random_calls(0, cases=12)
    for call in calls:
        call.output_tokens = 500 if call.case_id < "c4" else 20
        call.latency_ms = 10 * call.output_tokens + call.latency_ms / 20

    assert [finding.cause for finding in named(calls)] == ["output_length"]


def test_nor_are_outputs_that_run_on_where_others_stop():
    calls = random_calls(0)
    for call in calls:
        call.is_cut_off = call.text != "usual"
        call.text = "Blue." + call.is_cut_off * " The light from"

    assert named(calls) == []

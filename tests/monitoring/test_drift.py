from datetime import date, timedelta

import numpy as np
import pytest

from det_pipeline.config.monitoring import Drift
from det_pipeline.monitoring.drift import find_drift, has_recovered
from det_pipeline.monitoring.nights import CaseNight, Nights

START = date(2024, 1, 1)


def night(flaky=0.0, cases=range(30), repeats=10, answer="The answer is {}.", prompt="p", seed=0):
    """Each call has this chance of ending in a way of its own."""
    rng = np.random.default_rng(seed)

    def ending():
        return chr(0x4E00 + rng.integers(10_000)) if rng.random() < flaky else ""

    return {
        f"c{case}": CaseNight(prompt, repeats, [answer.format(case) + ending() for _ in range(repeats)])
        for case in cases
    }


def history(*settings):
    nights = Nights()
    for number, setting in enumerate(settings):
        nights.add(str(number), START + timedelta(number), night(**setting, seed=number))
        yield nights


def first_finding(*settings):
    found = ((len(nights.days) - 1, find_drift(nights, Drift())) for nights in history(*settings))
    return next(((number, finding) for number, finding in found if finding), (None, None))


def test_a_step_is_found_within_two_nights_with_its_first_day():
    number, finding = first_finding(*[{"flaky": 0.05}] * 20, *[{"flaky": 0.17}] * 5)
    assert number in (20, 21)
    assert (finding.rule, finding.began_day) == ("step", START + timedelta(20))
    assert finding.shifts[0].usual == pytest.approx(0.95, abs=0.02)


def test_a_slow_slide_is_found_and_dated_well_before_its_report():
    number, finding = first_finding(*[{"flaky": 0.1}] * 28, *({"flaky": 0.1 + 0.1 * n / 90} for n in range(90)))
    assert finding.rule == "slide"
    assert 20 <= (finding.began_day - START).days <= number - 14


@pytest.mark.parametrize("answer", ["Something else entirely, {}", "The answer is {}!"])
def test_a_swapped_model_is_found_although_it_is_as_stable(answer):
    number, finding = first_finding(*[{}] * 10, {"answer": answer})
    assert number == 10
    assert "exact_match_rate" not in [shift.figure for shift in finding.shifts]


def test_it_names_the_cases_that_changed():
    *_, nights = history(*[{}] * 10)
    nights.add("x", START + timedelta(10), night() | night(cases=[3, 4, 5], answer="No."))
    assert sorted(find_drift(nights, Drift()).case_ids) == ["c3", "c4", "c5"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"flaky": 0.3}, {"flaky": 0.3}),
        ({"flaky": 0.3}, {"flaky": 0.05}),
        ({}, {"flaky": 0.5, "prompt": "edited", "answer": "Other {}"}),
        ({"flaky": 0.7, "repeats": 2}, {"flaky": 0.7, "repeats": 10}),
    ],
    ids=["noise", "improvement", "edited prompts", "more repeats"],
)
def test_no_drift_from(before, after):
    assert not any(find_drift(nights, Drift()) for nights in history(*[before] * 30, *[after] * 30))


def test_a_log_whose_counts_differ_every_night_is_watched_by_pairs():
    settings = [{"flaky": 0.1 if number < 40 else 0.4, "repeats": 10 + number} for number in range(42)]
    number, finding = first_finding(*settings)
    assert number >= 40
    assert "pairwise_match_rate" in [shift.metric for shift in finding.shifts]


def test_flaky_cases_that_join_the_suite_are_no_drift():
    *_, nights = history(*[{}] * 10)
    for number in range(10, 40):
        nights.add(str(number), START + timedelta(number), night() | night(0.5, range(30, 60), seed=number))
        assert find_drift(nights, Drift()) is None


def test_cases_that_come_and_go_do_not_hide_drift():
    nights = [{"cases": [case for case in range(30) if case != number]} for number in range(15)]
    assert first_finding(*nights, {"flaky": 0.3})[0] == 15


def test_one_odd_call_in_a_small_suite_is_no_drift():
    *_, nights = history(*[{"cases": range(3), "repeats": 3}] * 10)
    odd = {"c0": CaseNight("p", 3, ["The answer is 0."] * 2 + ["No"])}
    nights.add("x", START + timedelta(10), night(cases=range(3), repeats=3) | odd)
    assert find_drift(nights, Drift()) is None


def test_a_lasting_fault_never_becomes_normal_and_ends_when_mended():
    began = START + timedelta(10)
    recovered = [
        has_recovered(nights, Drift(), [], "step", began, ["exact_match_rate"])
        for nights in history(*[{}] * 10, *[{"flaky": 0.2}] * 60, {}, {})
    ]
    assert recovered[10:] == [False] * 61 + [True]


def test_a_first_night_is_measured_over_its_pairs_of_calls():
    nights = Nights()
    nights.add("0", START, {"c": CaseNight(None, 3, ["aa", "aa", "ab"])})

    assert nights.layer("reference_distance")[0, 0] == pytest.approx((0 + 0.5**2 + 0.5**2) / 3)


def test_nights_survive_their_cache_file(tmp_path):
    *_, nights = history(*[{"flaky": 0.2, "answer": "答案 {}"}] * 3)
    nights.save(tmp_path / "prod.nights")
    loaded = Nights.load(tmp_path / "prod.nights")
    assert (loaded.days, loaded.references) == (nights.days, nights.references)
    np.testing.assert_array_equal(loaded.values, nights.values)


def test_a_log_without_outputs_or_with_one_call_a_case_is_judged_on_what_it_has():
    nights = Nights()
    for number in range(12):
        nights.add(str(number), START + timedelta(number), {"c": CaseNight(None, 5, [])})
        assert find_drift(nights, Drift()) is None
    assert first_finding(*[{"repeats": 1}] * 10, {"repeats": 1, "answer": "No."})[0] == 10

import json
import random
from collections import Counter
from itertools import combinations
from statistics import fmean

import pytest
from rapidfuzz.distance import Levenshtein
from scipy import stats

from det_pipeline.comparison.contrast import exact_match_contrast, mean_contrast
from det_pipeline.comparison.shuffles import Shuffler, p_value
from tests.comparison.sides import judge, row, rules, same, spoil


def noisy(seed, cases=20, repeats=5, texts=("the cat sat", "the cat sat", "the cat slept", "a dog barked")):
    chance = random.Random(seed)
    return {f"c{number:02}": chance.choices(texts, k=repeats) for number in range(cases)}


def test_a_shuffled_rate_agrees_with_fishers_exact_test():
    contrast = mean_contrast(Counter({0.0: 9, 1.0: 1}), Counter({0.0: 3, 1.0: 4}), Shuffler.for_calls(17))
    exact = stats.fisher_exact([[4, 3], [1, 9]], alternative="greater").pvalue
    assert p_value(contrast.deltas) == pytest.approx(exact, abs=0.01)


def test_one_repeat_a_side_gives_a_sign_test():
    baseline = same("right", 40, 1) | {"c00": ["wrong"], "c01": ["wrong"]}
    candidate = same("right", 40, 1) | {f"c{number}": ["wrong"] for number in range(10, 17)}
    comparison = judge(baseline, candidate, {"expected": "right"})
    accuracy = next(finding for finding in comparison.findings if finding.figure == "accuracy")
    assert accuracy.p_value == pytest.approx(stats.binomtest(7, 9, alternative="greater").pvalue, abs=0.01)
    assert accuracy.outcome == "noise"
    assert comparison.change_p_value is None
    assert rules(comparison, "not_measured") == {"stability", "semantic"}


def test_the_larger_side_is_measured_at_the_size_of_the_smaller():
    larger = list("aaaabbc")
    contrast = exact_match_contrast(Counter("aab"), Counter(larger), Shuffler.for_calls(10))
    subsamples = fmean(max(Counter(three).values()) / 3 for three in combinations(larger, 3))
    assert (contrast.baseline, contrast.candidate) == (pytest.approx(2 / 3), pytest.approx(subsamples, abs=0.03))


@pytest.mark.parametrize(("before", "after"), [(5, 5), (3, 7)])
def test_noise_alone_is_rarely_a_change(before, after):
    results = [judge(noisy(seed, repeats=before), noisy(1000 + seed, repeats=after)) for seed in range(1, 61)]
    assert sum(result.change_p_value <= 0.05 for result in results) <= 7
    assert 0.35 < fmean(result.change_p_value for result in results) < 0.65
    assert sum(result.verdict == "block" for result in results) <= 2


def test_a_shape_that_varies_by_chance_is_not_a_regression():
    texts = ('{"a": 1, "b": 2}', '{"a": 1, "b": 2}', '{"a": 1}', '{"a": null, "b": 2}', '```\n{"a": 1}\n```')
    results = [judge(noisy(seed, 50, 3, texts), noisy(1000 + seed, 50, 3, texts)) for seed in range(1, 21)]
    assert sum("format" in rules(result, "block") for result in results) <= 1


def test_a_few_stray_calls_are_a_change():
    baseline, candidate = (noisy(seed, texts=("the cat sat", "the cat sits", "a cat sat")) for seed in (1, 2))
    assert judge(baseline, candidate).change_p_value > 0.05
    assert judge(baseline, spoil(candidate, "Something else altogether.", 10)).change_p_value <= 0.05


def test_replaced_cases_are_a_change_though_they_add_no_spread():
    comparison = judge(same("old", 25, 5), same("old", 25, 5) | same("new", 2, 5))
    assert comparison.change_p_value < 0.01
    assert comparison.verdict == "pass"
    assert "Cases: c00, c01." in " ".join(comparison.notes)


def test_the_order_of_rows_changes_nothing():
    sides = (noisy(1), noisy(2, repeats=7))
    backwards = ({case_id: side[case_id][::-1] for case_id in reversed(side)} for side in sides)
    first, second = judge(*sides), judge(*backwards)
    assert first.summary == second.summary
    assert first.cases.equals(second.cases)


def test_distances_and_paired_tests_match_their_definitions():
    baseline, candidate = noisy(3), noisy(4)
    comparison = judge(baseline, candidate)

    def within(texts):
        return fmean(Levenshtein.normalized_distance(*pair) for pair in combinations(texts, 2))

    between = fmean(Levenshtein.normalized_distance(a, b) for a in baseline["c00"] for b in candidate["c00"])
    assert row(comparison, "c00")["between_edit_distance"] == pytest.approx(between)
    matches = [[max(Counter(texts).values()) / 5 for texts in side.values()] for side in (candidate, baseline)]
    test, summary = stats.ttest_rel(*matches), comparison.summary
    assert summary["exact_match_t_p_value"] == pytest.approx(test.pvalue)
    interval = (summary["exact_match_rate_delta_low"], summary["exact_match_rate_delta_high"])
    assert interval == pytest.approx(tuple(test.confidence_interval()))
    deltas = [round(within(candidate[key]) - within(baseline[key]), 12) for key in baseline]
    assert summary["edit_distance_wilcoxon_p_value"] == pytest.approx(stats.wilcoxon(deltas).pvalue)


def test_the_stated_smallest_fall_is_one_that_shows():
    fall = judge(same("a", 10), same("a", 10)).detectable_fall
    assert 0.05 < fall < 0.07
    assert "stability" in rules(judge(same("a", 10), spoil(same("a", 10), "b", 8)), "block")
    assert judge(same("a", 1, 2), same("a", 1, 2)).detectable_fall is None


@pytest.mark.parametrize(
    ("baseline", "candidate", "verdict", "p"),
    [
        (same("a"), same("a"), "pass", 1.0),
        (same(""), same(""), "pass", 1.0),
        (same("a", 1, 1), same("a", 1, 1), "pass", None),
        (same("a", 1, 1), same("b", 1, 1), "review", None),
        ({}, {}, "invalid", None),
        (same("a"), {}, "invalid", None),
        (same(None), same(None), "invalid", None),
    ],
)
def test_degenerate_inputs_give_a_stated_result(baseline, candidate, verdict, p):
    comparison = judge(baseline, candidate)
    assert (comparison.verdict, comparison.change_p_value) == (verdict, p)
    json.dumps([comparison.summary, *comparison.case_rows()], allow_nan=False)
    assert len(comparison.cases) == len(baseline)
    assert verdict in repr(comparison)


def test_many_or_long_outputs_are_sampled_and_the_tables_say_so():
    chance = random.Random(0)

    def side():
        long = [chance.randbytes(25).hex() + "x" * 50_000 for _ in range(10)]
        return {"many": [chance.randbytes(20).hex() for _ in range(1000)], "long": long, "few": list("ab")}

    comparison = judge(side(), side())
    assert [row(comparison, key).get("sampled_calls") for key in ("many", "long", "few")] == [64, 6, None]
    assert comparison.summary["sampled_cases"] == 2
    assert row(comparison, "many")["candidate_exact_match_rate"] == 0.001

import numpy as np
import pytest

from det_pipeline import measure
from det_pipeline.metrics.peaks import latency_peaks


def latency_figures(table):
    calls = [{"case_id": case, "latency_ms": value} for case, row in enumerate(table) for value in row]
    return measure(calls, semantic=False)


def test_a_case_with_100_calls_has_its_own_tail():
    values = np.random.default_rng(0).lognormal(6, 0.4, 100)
    row = latency_figures([values]).iloc[0]

    assert row.latency_tail_ratio == pytest.approx(np.percentile(values, 99) / np.median(values))
    assert row.latency_cv == pytest.approx(values.std(ddof=1) / values.mean())
    assert not row.is_latency_pooled


def test_too_few_calls_have_no_tail():
    assert latency_figures([[100, 110, 900]] * 5).latency_tail_ratio.isna().all()


def test_a_hundred_calls_over_ten_cases_have_a_tail():
    assert latency_figures([[100] * 9 + [900]] * 10).latency_tail_ratio.tolist() == [9] * 10


@pytest.mark.parametrize("repeats", [2, 3, 5, 10])
@pytest.mark.parametrize("step_ms", [0.001, 1, 100])
def test_pooling_and_rounding_make_no_peaks(repeats, step_ms):
    random = np.random.default_rng(repeats)
    table = random.choice([500, 5000], (400, 1)) * random.lognormal(0, 0.15, (400, repeats))
    row = latency_figures(np.round(table / step_ms) * step_ms).iloc[0]

    assert row.is_latency_pooled
    assert row.latency_dip_p_value > 0.05
    assert row.latency_tail_ratio < 2


def test_two_back_ends_show_as_two_peaks():
    random = np.random.default_rng(0)
    table = (
        random.uniform(200, 4000, (50, 1))
        * random.choice([1, 3], (50, 10), p=[0.7, 0.3])
        * random.lognormal(0, 0.05, (50, 10))
    )

    assert latency_figures(table).latency_dip_p_value.iloc[0] < 0.01


def test_a_peak_lies_among_the_calls():
    latencies = [300, 380, 400, 420, 500, 520, 600, 760, 800, 820, 1100, 1400, *range(1700, 1860, 20)]

    assert 1400 < latency_peaks(latencies)[0] < max(latencies)

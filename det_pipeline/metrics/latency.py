"""Latency figures. Plain Python, because NumPy's overhead would dominate on ten calls a case."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from det_pipeline.metrics.replies import CaseCalls, Reply

# A p99, or a test for peaks, means little on fewer.
MIN_CALLS_FOR_SHAPE = 100
_MAX_CALLS_FOR_DIP = 50_000


def quantile(ordered: Sequence[float], share: float) -> float | None:
    """By linear interpolation."""
    if not ordered:
        return None
    position = share * (len(ordered) - 1)
    below = int(position)
    above = min(below + 1, len(ordered) - 1)
    return ordered[below] + (ordered[above] - ordered[below]) * (position - below)


def _median(values: Iterable[float | None]) -> float | None:
    return quantile(sorted(value for value in values if value is not None), 0.5)


def timing_figures(replies: Sequence[Reply]) -> dict[str, Any]:
    ordered = sorted(reply.latency_ms for reply in replies if reply.latency_ms is not None)
    figures = {
        "ttft_p50_ms": _median(reply.ttft_ms for reply in replies),
        "first_answer_p50_ms": _median(reply.first_answer_ms for reply in replies),
    }
    if not ordered:
        return figures
    mean = math.fsum(ordered) / len(ordered)
    sd = math.sqrt(math.fsum((value - mean) ** 2 for value in ordered) / (len(ordered) - 1)) if ordered[1:] else None
    return figures | {
        "latency_mean_ms": mean,
        "latency_sd_ms": sd,
        "latency_cv": sd / mean if sd is not None and mean > 0 else None,
        "latency_p50_ms": quantile(ordered, 0.5),
        "latency_p95_ms": quantile(ordered, 0.95),
        "latency_p99_ms": quantile(ordered, 0.99),
        "latency_max_ms": ordered[-1],
        "time_per_output_token_ms": _median(map(_time_per_token, replies)),
    }


def _time_per_token(reply: Reply) -> float | None:
    if reply.latency_ms is None or reply.ttft_ms is None or (reply.output_tokens or 0) < 2:
        return None
    return (reply.latency_ms - reply.ttft_ms) / ((reply.output_tokens or 0) - 1)


def shape_figures(latencies: Sequence[float]) -> dict[str, Any]:
    if len(latencies) < MIN_CALLS_FOR_SHAPE:
        return {}
    return _tail_and_dip(latencies, _unrounded(latencies))


def _tail_and_dip(latencies: Sequence[float], smoothed: Sequence[float]) -> dict[str, Any]:
    """`smoothed` is the same sample with its rounding undone."""
    import diptest

    median, p99 = np.quantile(latencies, [0.5, 0.99])
    if median <= 0:
        return {}
    sample = np.sort(smoothed)
    # The test's table of critical values ends at 72,000 calls.
    _, p_value = diptest.diptest(sample[:: math.ceil(len(sample) / _MAX_CALLS_FOR_DIP)])
    return {"latency_tail_ratio": float(p99 / median), "latency_dip_p_value": float(p_value)}


def pooled_shape_figures(cases: Sequence[CaseCalls]) -> dict[str, Any]:
    latencies = [values for calls in cases if len(values := calls.latencies) > 1]
    everything = [value for values in latencies for value in values]
    if len(everything) < MIN_CALLS_FOR_SHAPE:
        return {}
    smoothed = iter(_unrounded(everything))
    pool, smoothed_pool = scaled_pool(latencies), scaled_pool([next(smoothed) for _ in values] for values in latencies)
    return _tail_and_dip(pool, smoothed_pool) if pool and smoothed_pool else {}


def scaled_pool(cases: Iterable[Sequence[float]]) -> list[float]:
    """Each latency over its case's middle one. That call is left out: always exactly 1, it would make a peak."""
    pool: list[float] = []
    for values in cases:
        ordered = sorted(values)
        if ordered and (typical := ordered.pop((len(ordered) - 1) // 2)) > 0:
            pool.extend(value / typical for value in ordered)
    return pool


def _unrounded(latencies: Sequence[float]) -> list[float]:
    """Spread each value over the step of its clock. To the dip test, a log in whole milliseconds is all peaks."""
    values = np.array(latencies, dtype=float)
    is_step = (np.allclose(values, np.round(values / step) * step, rtol=0, atol=1e-6) for step in _CLOCK_STEPS_MS)
    step = next((step for step, fits in zip(_CLOCK_STEPS_MS, is_step, strict=True) if fits), 0)
    # A few distinct round values are the latencies themselves, not the marks of a coarse clock.
    if step > 1 and len(np.unique(values)) < 5:
        step = 1
    return (values + step * np.random.default_rng(0).triangular(-1, 0, 1, len(values))).tolist()


_CLOCK_STEPS_MS = (1000, 100, 10, 1, 0.1, 0.01)

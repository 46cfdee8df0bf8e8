"""The latency rules. They ask for a review and never block, as latency depends on more than the version."""

from collections.abc import Callable, Iterator, Sequence
from statistics import fmean, median

import numpy as np

from det_pipeline.comparison.case_diff import CaseDiff
from det_pipeline.comparison.findings import Finding
from det_pipeline.comparison.shuffles import Shuffler, p_value
from det_pipeline.config.gate import GateLimits
from det_pipeline.metrics.latency import timing_figures

_MAX_CALLS_SHUFFLED = 500

Timed = tuple[list[float], list[float]]


def record_latency(diff: CaseDiff) -> None:
    assert diff.baseline and diff.candidate
    before, after = timing_figures(diff.baseline.replies), timing_figures(diff.candidate.replies)
    if "latency_p50_ms" in before or "latency_p50_ms" in after:
        diff.figures.update(
            baseline_latency_p50_ms=before.get("latency_p50_ms"),
            candidate_latency_p50_ms=after.get("latency_p50_ms"),
            baseline_latency_cv=before.get("latency_cv"),
            candidate_latency_cv=after.get("latency_cv"),
        )


def timed_on_both_sides(diffs: Sequence[CaseDiff], figure: str) -> list[CaseDiff]:
    keys = (f"baseline_{figure}", f"candidate_{figure}")
    return [diff for diff in diffs if all(diff.figures.get(key) is not None for key in keys)]


def median_latencies(diffs: Sequence[CaseDiff]) -> tuple[float, float] | None:
    """Each side's median over all calls of the cases that both timed."""
    cases = list(_latencies(timed_on_both_sides(diffs, "latency_p50_ms")))
    if not cases:
        return None
    return median(ms for left, _ in cases for ms in left), median(ms for _, right in cases for ms in right)


def latency_findings(
    diffs: Sequence[CaseDiff], limits: GateLimits, cv_limit: float | None, shuffler: Shuffler
) -> Iterator[Finding]:
    if not (medians := median_latencies(diffs)):
        return

    def judge(message: str, is_over: bool, ratio: float | None, limit: float, test: Callable[[], float]) -> Finding:
        if not is_over:
            return Finding("latency", "pass", f"{message}).", (), ratio, limit)
        if (p := test()) <= limits.block_p_value:
            return Finding("latency", "review", f"{message}, p = {p:.2g}).", (), ratio, limit, p)
        return Finding("latency", "noise", f"{message}, p = {p:.2g}). That is within noise.", (), ratio, limit, p)

    before, after = medians
    if (limit := limits.latency_ratio) is not None:
        yield judge(
            f"Median latency went from {before:,.0f} to {after:,.0f} ms (limit {limit:g} times",
            after > limit * before and after - before > limits.latency_floor_ms,
            after / before if before else None,
            limit,
            lambda: _test(timed_on_both_sides(diffs, "latency_p50_ms"), _mean_log, shuffler),
        )
    spread = timed_on_both_sides(diffs, "latency_cv")
    if (limit := limits.latency_cv_ratio) is not None and cv_limit is not None and spread:
        old, new = (fmean(diff.figures[f"{side}_latency_cv"] for diff in spread) for side in ("baseline", "candidate"))
        yield judge(
            f"Latency CV went from {old:.2f} to {new:.2f} (limit {cv_limit:g} and {limit:g} times",
            new > max(cv_limit, limit * old) and (new - old) * after > limits.latency_floor_ms,
            new / old if old else None,
            limit,
            lambda: _test(spread, _cv, shuffler),
        )


def _latencies(diffs: Sequence[CaseDiff]) -> Iterator[Timed]:
    return ((diff.baseline.latencies, diff.candidate.latencies) for diff in diffs if diff.baseline and diff.candidate)


def _test(diffs: Sequence[CaseDiff], figure: Callable[[np.ndarray], np.ndarray], shuffler: Shuffler) -> float:
    rises = np.zeros(1 + shuffler.rounds)
    for sides in _latencies(diffs):
        left, right = (shuffler.random.permutation(sorted(side))[:_MAX_CALLS_SHUFFLED] for side in sides)
        calls = np.tile(np.concatenate([left, right]), (len(rises), 1))
        shuffler.random.permuted(calls[1:], axis=1, out=calls[1:])
        rises += figure(calls[:, len(left) :]) - figure(calls[:, : len(left)])
    return p_value(rises)


def _mean_log(calls: np.ndarray) -> np.ndarray:
    """So that neither one stalled call nor one slow case outweighs the rest."""
    return np.log1p(np.maximum(calls, 0)).mean(axis=1)


def _cv(calls: np.ndarray) -> np.ndarray:
    return calls.std(axis=1, ddof=1) / np.maximum(calls.mean(axis=1), 1e-9)

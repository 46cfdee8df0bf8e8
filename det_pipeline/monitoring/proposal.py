"""Thresholds that a version's own history would have met."""

import math
import statistics
from dataclasses import dataclass
from itertools import islice, takewhile

from det_pipeline.config.thresholds import FLOORS
from det_pipeline.errors import PipelineError
from det_pipeline.monitoring.recent import valid_runs
from det_pipeline.project import Project
from det_pipeline.store.parquet import Row

MAX_RUNS = 28
ENOUGH_RUNS = 7

# The least room beyond a metric's worst run. Forbidden words are a policy, which history should not loosen.
_MARGINS = {
    "exact_match_rate": 0.03,
    "edit_distance": 0.01,
    "semantic_similarity": 0.01,
    "format_pass_rate": 0.01,
    "error_rate": 0.01,
    "latency_cv": 0.05,
    "latency_tail_ratio": 0.5,
}


@dataclass(frozen=True)
class Proposal:
    metric: str
    runs: int
    mean: float
    worst: float
    current: float
    breaches: int
    proposed: float


def propose_thresholds(project: Project, version: str) -> list[Proposal]:
    """From the latest valid full runs since the version was last edited. A limit is never made stricter."""
    history = list(islice(valid_runs(project.store, version), MAX_RUNS))
    if not history:
        raise PipelineError(f"'{version}' has no valid full run to learn from. Run or import one first.")
    latest = next((run.definition_hash for run, _ in history if run.definition_hash), None)
    history = list(takewhile(lambda entry: entry[0].definition_hash in (None, latest), history))

    proposals = []
    for metric, limit in project.config.thresholds.limits(version).items():
        rows = [row for run, row in history if run.is_timing_reliable or not metric.startswith("latency")]
        if metric in _MARGINS and (measured := [row for row in rows if row[metric] is not None]):
            proposals.append(_propose(metric, limit, measured))
    return proposals


def _propose(metric: str, limit: float, rows: list[Row]) -> Proposal:
    # With this sign, higher is worse for every metric.
    sign, interval_end = (-1, f"{metric}_low") if metric in FLOORS else (1, f"{metric}_high")
    values = [sign * round(row[metric], 12) for row in rows]
    mean, worst = statistics.fmean(values), max(values)
    breaches = sum(value > sign * limit for value in values)
    if len(values) >= ENOUGH_RUNS:
        to_be_expected = mean + 3 * statistics.stdev(values)
    else:
        # So few runs say little of how nights vary; the interval over cases stands in.
        ends = [sign * row[interval_end] for row in rows if row[interval_end] is not None]
        to_be_expected = max(ends, default=worst) if breaches else worst

    proposed = limit
    if breaches or to_be_expected > sign * limit:
        proposed = sign * math.ceil(round(max(to_be_expected, worst + _MARGINS[metric]) * 100, 6)) / 100
        if not metric.startswith("latency"):
            proposed = min(max(0.0, proposed), 1.0)
    return Proposal(metric, len(values), sign * mean, sign * worst, limit, breaches, proposed)

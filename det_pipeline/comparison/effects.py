"""Effect sizes over cases, with the classical paired tests. They inform a reader and decide no verdict."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from det_pipeline.comparison.case_diff import CaseDiff
from det_pipeline.comparison.contrast import Tally
from det_pipeline.comparison.latency import median_latencies
from det_pipeline.comparison.shuffles import TOLERANCE
from det_pipeline.store.diff_tables import MEAN_FIGURES

# One-sided 5% significance and 80% power, in standard deviations.
_DETECTABLE_Z = 1.645 + 0.842


def effect_figures(paired: Sequence[CaseDiff]) -> dict[str, Any]:
    from scipy import stats

    figures: dict[str, Any] = {}
    for figure in MEAN_FIGURES:
        keys = (f"baseline_{figure}", f"candidate_{figure}")
        values = np.array([(diff.figures.get(keys[0]), diff.figures.get(keys[1])) for diff in paired], float)
        values = values.reshape(-1, 2)[~np.isnan(values.reshape(-1, 2)).any(axis=1)]
        if not len(values):
            continue
        # Rounding makes equal differences tie, as the rank test needs.
        deltas = np.round(values[:, 1] - values[:, 0], 12)
        figures |= dict(zip(keys, values.mean(axis=0).tolist(), strict=True))
        delta = figures[f"{figure}_delta"] = float(deltas.mean())
        if len(deltas) < 2:
            continue
        error, freedom = float(deltas.std(ddof=1)) / math.sqrt(len(deltas)), len(deltas) - 1
        margin = float(stats.t.ppf(0.975, freedom)) * error
        bound = math.inf if figure == "latency_cv" else 1.0
        figures[f"{figure}_delta_low"] = max(delta - margin, -bound)
        figures[f"{figure}_delta_high"] = min(delta + margin, bound)
        if figure == "exact_match_rate":
            t = abs(delta) / max(error, TOLERANCE**2)
            figures["exact_match_t_p_value"] = float(2 * stats.t.sf(t, freedom))
        elif figure == "edit_distance":
            figures["edit_distance_wilcoxon_p_value"] = float(stats.wilcoxon(deltas).pvalue) if deltas.any() else 1.0
    if medians := median_latencies(paired):
        figures["baseline_latency_p50_ms"], figures["candidate_latency_p50_ms"] = medians
    return figures


def detectable_fall(stability: Tally, calls_a_side: int) -> float | None:
    """The smallest fall in exact-match rate that would reach p <= 0.05 four times in five; None if none would.

    The shuffles give the noise that is there already. A fall adds its own, as it is made of single stray calls.
    """
    if not stability.cases:
        return None
    noise = float(np.std(stability.deltas)) / stability.cases
    strays = _DETECTABLE_Z**2 / calls_a_side
    fall = (strays + math.hypot(strays, 2 * _DETECTABLE_Z * noise)) / 2
    return fall if fall <= 1 - stability.cases / calls_a_side else None

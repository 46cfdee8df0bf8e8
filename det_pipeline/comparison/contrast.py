"""One figure on both sides of a case, and its total over cases."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from det_pipeline.comparison.shuffles import TOLERANCE, Shuffler

_SUBSAMPLES = 200
_MAX_CALLS_SHUFFLED = 1_000


class Contrast(NamedTuple):
    """A side is None where it has too few calls for the figure."""

    baseline: float | None
    candidate: float | None
    # What is tested, over shuffles: candidate less baseline, or a figure that rises with it.
    deltas: np.ndarray | float = 0.0
    # Whether the baseline's calls all score the same; None when it has only one.
    is_steady: bool | None = None


@dataclass
class Tally:
    """A figure's contrasts, added up over the cases that have it on both sides."""

    cases: int = 0
    baseline_total: float = 0.0
    candidate_total: float = 0.0
    deltas: np.ndarray | float = 0.0
    moved: dict[str, float] = field(default_factory=dict)
    _varies: bool = False
    _lone_values: set[float] = field(default_factory=set)

    def add(self, case_id: str, contrast: Contrast) -> None:
        baseline, candidate, deltas, is_steady = contrast
        if baseline is None or candidate is None:
            return
        self.cases += 1
        self.baseline_total += baseline
        self.candidate_total += candidate
        if isinstance(deltas, np.ndarray):
            self.deltas = self.deltas + deltas
        if abs(candidate - baseline) > TOLERANCE:
            self.moved[case_id] = candidate - baseline
        if is_steady is None:
            self._lone_values.add(baseline)
        elif not is_steady:
            self._varies = True

    @property
    def is_steady(self) -> bool:
        """Whether the baseline's figure never varies: between repeats, or between cases where there is one repeat."""
        return not self._varies and len(self._lone_values) < 2


def mean_contrast(baseline: Counter[float], candidate: Counter[float], shuffler: Shuffler) -> Contrast:
    """For a score of single calls. With one call a side, a shuffle flips the sign of the pair's difference."""
    is_steady = len(baseline) == 1 if baseline.total() > 1 else None
    if not baseline or not candidate or (len(baseline) == 1 and baseline.keys() == candidate.keys()):
        return Contrast(_mean(baseline), _mean(candidate), 0.0, is_steady)
    scores, left, right = shuffler.shuffle(baseline, candidate)
    return Contrast(_mean(baseline), _mean(candidate), (right - left) @ np.array(scores, float), is_steady)


def _mean(scores: Counter[float]) -> float | None:
    return sum(score * count for score, count in sorted(scores.items())) / scores.total() if scores else None


def exact_match_contrast(baseline: Counter[str], candidate: Counter[str], shuffler: Shuffler) -> Contrast:
    """Fewer calls agree more easily, so the larger side is measured at the size of the smaller."""
    size = min(baseline.total(), candidate.total())
    if size < 2:
        before, after = (_modal_share(side, side.total(), shuffler) for side in (baseline, candidate))
        return Contrast(before, after)
    if len(baseline) == 1 and baseline.keys() == candidate.keys():
        return Contrast(1.0, 1.0, 0.0, True)
    _, left, right = shuffler.shuffle(
        *(shuffler.sample(side, min(size, _MAX_CALLS_SHUFFLED)) for side in (baseline, candidate))
    )
    return Contrast(
        _modal_share(baseline, size, shuffler),
        _modal_share(candidate, size, shuffler),
        right.max(axis=1) - left.max(axis=1),
        len(baseline) == 1,
    )


def _modal_share(texts: Counter[str], size: int, shuffler: Shuffler) -> float | None:
    if size < 2:
        return None
    if size == texts.total():
        return max(texts.values()) / size
    return float(shuffler.draws(np.array(sorted(texts.values())), size, _SUBSAMPLES).max(axis=1).mean()) / size

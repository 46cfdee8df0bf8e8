"""The change test: did anything about the outputs change on this suite?"""

import numpy as np

from det_pipeline.comparison.distances import Distances, over_pairs
from det_pipeline.comparison.shuffles import TOLERANCE, Shuffled, p_value

# Spread in edit distance is what shows a few stray calls. Without a lead, in standard deviations, the five other
# statistics cost it about eight points of power; a change that only they can see is usually large, and survives.
_LEADING, _LEAD = ("spread", "edit"), 0.6


class ChangeTest:
    """The largest of several standardised statistics, each added up over cases under one set of shuffles."""

    def __init__(self) -> None:
        self.has_repeats = False
        self._totals: dict[tuple[str, str], np.ndarray] = {}

    def add(self, distances: Distances, shuffled: Shuffled) -> None:
        shift = shuffled.candidate - shuffled.baseline
        before, after = (side.total() for side in distances.sides)
        pooled = (before * shuffled.baseline[0] + after * shuffled.candidate[0]) / (before + after)
        matrices = {"edit": distances.edit, "exact": 1 - np.eye(len(pooled))}
        if distances.cosine is not None:
            matrices["embedding"] = 1 - distances.cosine
        for name, matrix in matrices.items():
            remoteness = (matrix**2 if name == "edit" else matrix) @ pooled
            for kind, values in (("spread", shift @ remoteness), ("energy", -over_pairs(matrix, shift, shift))):
                self._totals[kind, name] = self._totals.get((kind, name), 0) + values

    def p_value(self) -> float | None:
        if not self.has_repeats:
            return None
        scores = [
            _standardised(values, is_two_sided=key[0] == "spread") + (_LEAD if key == _LEADING else 0)
            for key, values in self._totals.items()
            if values.std() > TOLERANCE
        ]
        return p_value(np.max(scores, axis=0)) if scores else 1.0


def _standardised(values: np.ndarray, is_two_sided: bool) -> np.ndarray:
    scores = (values - values.mean()) / values.std()
    return np.abs(scores) if is_two_sided else scores

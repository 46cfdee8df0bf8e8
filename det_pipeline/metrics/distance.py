"""Normalised Levenshtein distance between outputs, within a bound on the work."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

# Levenshtein works on 64 characters at a time. This many such steps take about a second.
STEPS_PER_CASE = 400_000_000


def edit_distances(left: Sequence[str], right: Sequence[str]) -> np.ndarray:
    """Distance / longer length for each pair (left[i], right[i]). Many pairs in one call use every core."""
    # The hint makes near-identical texts, the usual kind, cost time in proportion to their distance.
    return process.cpdist(
        left, right, scorer=Levenshtein.normalized_distance, score_hint=0.0, dtype=np.float64, workers=-1
    )


def affordable_pairs(texts: Sequence[str]) -> int:
    """How many pairs of these texts one case may compare."""
    length = sum(map(len, texts)) / len(texts)
    return max(10, int(STEPS_PER_CASE / (length * length / 64 + length + 500)))

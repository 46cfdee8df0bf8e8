"""How far apart a case's outputs lie, within each side and between them."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from det_pipeline.comparison.shuffles import Shuffled, Shuffler
from det_pipeline.metrics.distance import affordable_pairs, edit_distances
from det_pipeline.metrics.models import Models

MAX_TEXTS = 64
_LEAST_SAMPLE = 3

Sides = tuple[Counter[str], Counter[str]]


@dataclass
class Distances:
    """Square matrices over the distinct texts of one case, in sorted order."""

    sides: Sides
    is_sampled: bool
    edit: np.ndarray
    cosine: np.ndarray | None

    def edit_means(self, shuffled: Shuffled) -> tuple[float | None, float | None, float]:
        """Mean edit distance within the baseline, within the candidate, and between them."""
        left, right = shuffled.baseline[:1], shuffled.candidate[:1]
        before, after = (
            float(_within(self.edit, shares, side.total())[0]) if side.total() > 1 else None
            for shares, side in zip((left, right), self.sides, strict=True)
        )
        return before, after, float(over_pairs(self.edit, left, right)[0])

    def similarity_ratios(self, shuffled: Shuffled) -> np.ndarray | None:
        """Similarity between the sides / geometric mean of the two within them, over shuffles."""
        if self.cosine is None or min(side.total() for side in self.sides) < 2:
            return None
        # A side whose outputs are unrelated has a similarity near zero, on either side of it.
        before, after = (
            np.maximum(_within(self.cosine, shares, side.total()), 0.01)
            for shares, side in zip((shuffled.baseline, shuffled.candidate), self.sides, strict=True)
        )
        return over_pairs(self.cosine, shuffled.baseline, shuffled.candidate) / np.sqrt(before * after)


def over_pairs(matrix: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The mean of `matrix` from one side's calls to another's, for each row of shares."""
    return np.einsum("ij,ij->i", left @ matrix, right)


def _within(matrix: np.ndarray, shares: np.ndarray, size: int) -> np.ndarray:
    """Leaves out the pair that each call makes with itself."""
    return (size * over_pairs(matrix, shares, shares) - shares @ matrix.diagonal()) / (size - 1)


def measure_distances(
    cases: Mapping[str, Sides], models: Models, shuffler: Shuffler
) -> Iterator[tuple[str, Distances]]:
    """For many cases at once, so that the distance and embedding libraries each get one large batch."""
    sampled = {case_id: _affordable(sides, shuffler) for case_id, sides in cases.items()}
    texts = {case_id: sorted(left.keys() | right.keys()) for case_id, (left, right) in sampled.items()}
    pairs = [pair for own in texts.values() for pair in combinations(own, 2)]
    edits = edit_distances([left for left, _ in pairs], [right for _, right in pairs])
    # With one call a side nothing uses embeddings, so the model is not loaded for them.
    repeated = {case_id for case_id, (left, right) in cases.items() if left.total() + right.total() > 2}
    everything = [text for case_id, own in texts.items() if case_id in repeated for text in own]
    vectors = models.embed(everything) if models.embedding_model and everything else None
    first_pair = first_text = 0
    for case_id, own in texts.items():
        size, pair_count = len(own), math.comb(len(own), 2)
        edit = np.zeros((size, size))
        edit[~np.tri(size, dtype=bool)] = edits[first_pair : first_pair + pair_count]
        cosine = None
        if vectors is not None and case_id in repeated:
            own_vectors = vectors[first_text : first_text + size].astype(float)
            cosine = own_vectors @ own_vectors.T
            np.fill_diagonal(cosine, 1.0)
            first_text += size
        first_pair += pair_count
        yield case_id, Distances(sampled[case_id], sampled[case_id] != cases[case_id], edit + edit.T, cosine)


def _affordable(sides: Sides, shuffler: Shuffler) -> Sides:
    """All calls, or a sample from each side where their texts are too many or too long."""
    texts = list(sides[0].keys() | sides[1].keys())
    most = min(MAX_TEXTS, math.isqrt(2 * affordable_pairs(texts)))
    if len(texts) <= most:
        return sides
    size = max(most // 2, _LEAST_SAMPLE)
    return shuffler.sample(sides[0], size), shuffler.sample(sides[1], size)

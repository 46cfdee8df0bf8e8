"""How alike the repeats of a case are: exactly, by edit distance, and in meaning."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from det_pipeline.metrics.canonical import canonical_text
from det_pipeline.metrics.distance import affordable_pairs, edit_distances
from det_pipeline.metrics.models import Models
from det_pipeline.suite.case import Case

MAX_PAIRS_PER_CASE = 5_000


class _Pairs(NamedTuple):
    """Pairs of different texts, each weighted by the share of all pairs of calls that it stands for."""

    left: Sequence[int]
    right: Sequence[int]
    weights: np.ndarray
    is_sample: bool


def agreement_figures(cases: Sequence[Case], tallies: Sequence[Counter[str]], models: Models) -> list[dict[str, Any]]:
    """The figures of many cases at once, so that distances and embeddings are computed in large batches."""
    rows = [_match_figures(tally, bool(models.embedding_model)) for tally in tallies]
    varying = [index for index, tally in enumerate(tallies) if len(tally) > 1]
    if not varying:
        return rows
    texts: list[str] = []
    left: list[int] = []
    right: list[int] = []
    spans = []
    for index in varying:
        # Sorted, so that no figure depends on the order in which calls arrived.
        distinct = sorted(tallies[index])
        pairs = _choose_pairs(distinct, [tallies[index][text] for text in distinct])
        spans.append((index, pairs, slice(len(left), len(left) + len(pairs.left))))
        left.extend(len(texts) + i for i in pairs.left)
        right.extend(len(texts) + i for i in pairs.right)
        texts.extend(distinct)
    distances = edit_distances([texts[i] for i in left], [texts[i] for i in right])
    vectors = models.embed(texts) if models.embedding_model else None
    for index, pairs, span in spans:
        row = rows[index]
        row["edit_distance"] = float(pairs.weights @ distances[span])
        row["sampled_pairs"] = len(pairs.left) if pairs.is_sample else None
        if vectors is not None:
            cosines = np.minimum(np.einsum("ij,ij->i", vectors[left[span]], vectors[right[span]]), 1.0)
            row["semantic_similarity"] = 1 - float(pairs.weights @ (1 - cosines))
            apart = float(pairs.weights @ (cosines < cases[index].similarity_limit))
            row["semantic_equivalence_rate"] = max(0.0, round(1 - apart, 12))
    return rows


def match_rates_of(tally: Counter[str]) -> tuple[float, float]:
    """The exact and the pairwise match rate of two calls or more."""
    calls = tally.total()
    return max(tally.values()) / calls, sum(count * (count - 1) for count in tally.values()) / (calls * (calls - 1))


def _match_figures(tally: Counter[str], is_semantic: bool) -> dict[str, Any]:
    calls = tally.total()
    if calls < 2:
        return {"distinct_outputs": len(tally) or None}
    canonical: Counter[str] = Counter()
    for text, count in tally.items():
        canonical[canonical_text(text) if len(tally) > 1 else text] += count
    exact, pairwise = match_rates_of(tally)
    return {
        "distinct_outputs": len(tally),
        "is_identical": len(tally) == 1,
        "exact_match_rate": exact,
        "pairwise_match_rate": pairwise,
        "canonical_match_rate": max(canonical.values()) / calls,
        # These three hold for identical outputs; those of a case that varies replace them.
        "edit_distance": 0.0,
        "semantic_similarity": 1.0 if is_semantic else None,
        "semantic_equivalence_rate": 1.0 if is_semantic else None,
    }


def _choose_pairs(texts: list[str], counts: list[int]) -> _Pairs:
    calls = sum(counts)
    all_pairs = calls * (calls - 1) / 2
    budget = min(MAX_PAIRS_PER_CASE, affordable_pairs(texts))
    if len(texts) * (len(texts) - 1) // 2 <= budget:
        left, right = zip(*combinations(range(len(texts)), 2), strict=True)
        weights = np.array([counts[i] * counts[j] / all_pairs for i, j in zip(left, right, strict=True)])
        return _Pairs(left, right, weights, is_sample=False)
    # Draw pairs of calls that differ: a first call, then one of the calls with another text.
    sizes, random = np.array(counts), np.random.default_rng(0)
    differing = sizes * (calls - sizes)
    first = random.choice(len(texts), budget, p=differing / differing.sum())
    ends = np.cumsum(sizes)
    call = random.integers(calls - sizes[first])
    second = np.searchsorted(ends, call + sizes[first] * (call >= ends[first] - sizes[first]), side="right")
    return _Pairs(first.tolist(), second.tolist(), np.full(budget, differing.sum() / 2 / all_pairs / budget), True)

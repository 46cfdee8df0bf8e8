"""Shuffling version labels within a case: the source of every p-value of the gate.

An array "over shuffles" holds the real labelling first and the random ones after it, so one expression gives a
statistic and its null distribution. Adding such arrays across cases gives the same for the whole suite.
"""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

T = TypeVar("T", bound=Hashable)

# Figures closer than this differ only by rounding.
TOLERANCE = 1e-9


class Shuffled(NamedTuple):
    """The share of each side's calls that gave each item: one row a shuffle, one column an item."""

    items: list[Any]
    baseline: np.ndarray
    candidate: np.ndarray


@dataclass(frozen=True)
class Shuffler:
    """Works on counts of sorted items, so the order in which calls were made or listed changes nothing."""

    rounds: int
    random: np.random.Generator

    @classmethod
    def for_calls(cls, calls: int) -> "Shuffler":
        """Small samples, whose p-values lie near the gate's levels, can afford more rounds."""
        return cls(min(max(1_000_000 // max(calls, 1), 999), 9_999), np.random.default_rng(0))

    def shuffle(self, baseline: Counter[Any], candidate: Counter[Any]) -> Shuffled:
        items = sorted(baseline.keys() | candidate.keys())
        pooled = np.array([baseline[item] + candidate[item] for item in items])
        counts = np.empty((1 + self.rounds, len(items)))
        counts[0] = [baseline[item] for item in items]
        counts[1:] = self.draws(pooled, baseline.total(), self.rounds)
        return Shuffled(items, counts / baseline.total(), (pooled - counts) / candidate.total())

    def draws(self, counts: np.ndarray, size: int, rounds: int) -> np.ndarray:
        """Counts of `size` calls drawn without replacement, one row a round."""
        # The first method takes time by the item, the second by the call.
        if size > 10 * len(counts):
            return self.random.multivariate_hypergeometric(counts, size, rounds, "marginals")
        return self.random.multivariate_hypergeometric(counts, size, rounds, "count")

    def sample(self, counts: Counter[T], size: int) -> Counter[T]:
        """At most `size` of the calls."""
        if counts.total() <= size:
            return counts
        items = sorted(counts)  # type: ignore[type-var]
        drawn = self.draws(np.array([counts[item] for item in items]), size, 1)[0]
        return +Counter(dict(zip(items, drawn.tolist(), strict=True)))


def p_value(statistic: np.ndarray | float) -> float:
    """The share of shuffles at or above the real labelling. A number stands for a statistic that none can move."""
    if not isinstance(statistic, np.ndarray):
        return 1.0
    return float(np.mean(statistic >= statistic[0] - TOLERANCE))

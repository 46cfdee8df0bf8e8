"""Significance by shuffling a label among calls that are otherwise alike."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from det_pipeline.diagnosis.calls import Call, grouped

Label = Callable[[Call], Hashable]
# From a stratum's calls, and one row of label codes per shuffle, a figure per shuffle.
Statistic = Callable[[Sequence[Call], np.ndarray], np.ndarray]

DRAWS = 20_000
# Bounds on the work. Calls are left out by label and by chance only, so the test stays valid.
_CALLS_PER_LABEL, _CALLS_PER_STRATUM, _CALLS_PER_TEST, _SHUFFLED_VALUES = 200, 600, 3000, 1_500_000


class Significance(NamedTuple):
    p_value: float
    # Ranks causes whose p-values are all at the floor.
    z_score: float


def codes(values: Iterable[Hashable]) -> np.ndarray:
    """Small integers for values. False and True keep their own."""
    seen: dict[Hashable, int] = {False: 0, True: 1}
    return np.array([seen.setdefault(value, len(seen)) for value in values])


def split_strata(strata: Iterable[Sequence[Call]], label: Label) -> list[list[Call]]:
    """The strata in which the label differs, less the calls for which it is unknown."""
    known = ([call for call in stratum if label(call) is not None] for stratum in strata)
    return [stratum for stratum in known if len(set(map(label, stratum))) > 1]


def shuffle_test(strata: Sequence[Sequence[Call]], label: Label, statistic: Statistic) -> Significance:
    """One-sided: is the statistic, summed over strata, larger than with the labels shuffled within each?"""
    random, chosen, size = np.random.default_rng(0), [], 0
    for index in random.permutation(len(strata)):
        kept = [call for own in grouped(strata[index], label).values() for call in _thinned(own, _CALLS_PER_LABEL)]
        chosen.append(kept := _thinned(kept, _CALLS_PER_STRATUM))
        if (size := size + len(kept)) >= _CALLS_PER_TEST:
            break
    # Strata are independent, so a few hundred shuffles of each combine into far more of the whole.
    shuffles = min(DRAWS, _SHUFFLED_VALUES // size)
    observed, null = 0.0, np.zeros(DRAWS)
    for stratum in chosen:
        labels = np.tile(codes(map(label, stratum)), (shuffles, 1))
        labels[1:] = random.permuted(labels[1:], axis=1)
        figures = statistic(stratum, labels)
        observed += figures[0]
        null += figures[random.integers(shuffles, size=DRAWS)]
    spread = null.std()
    z_score = (observed - null.mean()) / spread if spread > 1e-9 else 0.0
    return Significance(float((1 + np.sum(null >= observed - 1e-9)) / (1 + DRAWS)), float(z_score))


def _thinned(calls: list[Call], most: int) -> list[Call]:
    return calls if len(calls) <= most else [calls[index * len(calls) // most] for index in range(most)]


def pairs_alike(calls: Sequence[Call], labels: np.ndarray) -> np.ndarray:
    """Pairs of calls that have both the same label and the same output, per call."""
    cells = np.sort(labels * (len(calls) + 2) + codes(call.text for call in calls), axis=1)
    places = np.arange(len(calls))
    first_of_cell = np.maximum.accumulate(np.where(np.diff(cells, axis=1, prepend=-1) != 0, places, 0), axis=1)
    return (places - first_of_cell).sum(axis=1) / len(calls)

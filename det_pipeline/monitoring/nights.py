"""A version's history as drift detection sees it: a few figures for each night and case."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import combinations, product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from det_pipeline.metrics.agreement import match_rates_of
from det_pipeline.metrics.distance import edit_distances
from det_pipeline.store.atomic import replacing

LAYERS = ("exact_match_rate", "pairwise_match_rate", "reference_distance", "new_output_rate", "planned_calls")

# Together these bound a case's comparison with its reference to about a second.
MAX_CALLS = 30
MAX_CHARACTERS = 5_000
FORGET_CASE_AFTER_NIGHTS = 60

Distances = Callable[[Sequence[str], Sequence[str]], np.ndarray]


class CaseNight(NamedTuple):
    input_hash: str | None
    planned: int
    texts: Sequence[str]


class Reference(NamedTuple):
    """The outputs of a case's first night, with their counts."""

    input_hash: str | None
    outputs: dict[str, int]


@dataclass
class Nights:
    run_ids: list[str] = field(default_factory=list)
    days: list[date] = field(default_factory=list)
    # In the order of the columns of `values`.
    references: dict[str, Reference] = field(default_factory=dict)
    # Nights x cases x LAYERS, with NaN for what was not measured.
    values: np.ndarray = field(default_factory=lambda: np.empty((0, 0, len(LAYERS))))

    def layer(self, name: str) -> np.ndarray:
        return self.values[:, :, LAYERS.index(name)]

    def add(
        self, run_id: str, day: date, cases: Mapping[str, CaseNight], distances: Distances = edit_distances
    ) -> None:
        """Add the newest run. A later run of the same day takes the place of an earlier one."""
        self.run_ids.append(run_id)
        answered = {case_id: case for case_id, case in cases.items() if case.texts}
        fresh = {case_id for case_id, case in answered.items() if not self._has_reference(case_id, case.input_hash)}
        for case_id in sorted(fresh):
            case = answered[case_id]
            self.references[case_id] = Reference(case.input_hash, dict(Counter(case.texts[:MAX_CALLS])))

        if day not in self.days[-1:]:
            self.days.append(day)
        earlier = self.values[: len(self.days) - 1]
        self.values = np.full((len(self.days), len(self.references), len(LAYERS)), np.nan)
        self.values[:-1, : earlier.shape[1]] = earlier
        for column, (case_id, reference) in enumerate(self.references.items()):
            if case_id in fresh:
                self.values[:, column] = np.nan
            if case_id in answered:
                self.values[-1, column] = _figures(answered[case_id], reference, case_id in fresh, distances)
        self._forget_absent_cases()

    def _has_reference(self, case_id: str, input_hash: str | None) -> bool:
        known = self.references.get(case_id)
        return known is not None and (None in (known.input_hash, input_hash) or known.input_hash == input_hash)

    def _forget_absent_cases(self) -> None:
        is_kept = ~np.isnan(self.layer("planned_calls")[-FORGET_CASE_AFTER_NIGHTS:]).all(axis=0)
        if not is_kept.all():
            self.references = dict(item for item, keep in zip(self.references.items(), is_kept, strict=True) if keep)
            self.values = self.values[:, is_kept]

    def save(self, path: Path) -> None:
        """The values, then JSON lines: one document would hold every reference text in memory twice more."""
        with replacing(path) as draft, draft.open("wb") as file:
            np.save(file, self.values)
            for line in ((self.run_ids, self.days), *self.references.items()):
                file.write(json.dumps(line, default=str).encode() + b"\n")

    @classmethod
    def load(cls, path: Path) -> "Nights":
        with path.open("rb") as file:
            values = np.load(file)
            run_ids, days = json.loads(file.readline())
            references = {case_id: Reference(*reference) for case_id, reference in map(json.loads, file)}
        return cls(run_ids, list(map(date.fromisoformat, days)), references, values)


def _figures(case: CaseNight, reference: Reference, is_own: bool, distances: Distances) -> tuple[float, ...]:
    """One value for each of LAYERS. On the night that gave the reference, no call is compared with itself."""
    match_rates = match_rates_of(Counter(case.texts)) if len(case.texts) > 1 else (np.nan, np.nan)
    outputs = Counter(case.texts[:MAX_CALLS])
    pair_count = outputs.total() * (sum(reference.outputs.values()) - is_own)
    if not pair_count:
        return *match_rates, np.nan, np.nan, case.planned

    # Against itself a night holds each pair both ways round; one is measured and counts for both.
    pairs = list(combinations(outputs, 2) if is_own else product(outputs, reference.outputs))
    pairs = [(text, known) for text, known in pairs if text != known]
    squares = 0.0
    if pairs:
        left, right = ([text[:MAX_CHARACTERS] for text in side] for side in zip(*pairs, strict=True))
        squares = distances(left, right) ** 2 @ [outputs[text] * reference.outputs[known] for text, known in pairs]
    new = sum(calls for text, calls in outputs.items() if reference.outputs.get(text, 0) <= is_own)
    return *match_rates, (1 + is_own) * squares / pair_count, new / outputs.total(), case.planned

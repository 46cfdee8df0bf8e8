"""Comparing the two sides of one case."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from det_pipeline.comparison.change_test import ChangeTest
from det_pipeline.comparison.contrast import Contrast, exact_match_contrast, mean_contrast
from det_pipeline.comparison.distances import Distances
from det_pipeline.comparison.shape import is_bare_json, shape_contrast
from det_pipeline.comparison.shuffles import TOLERANCE, Shuffler
from det_pipeline.metrics.assessment import Assessment
from det_pipeline.metrics.behaviour import buried_less_bare_answers, is_matched_whole
from det_pipeline.metrics.replies import CaseCalls, Output
from det_pipeline.suite.case import Case

CHANGED_RATIO = 1.5
FORMAT_STEP = 0.5
_SHUNNED_P_VALUE = 0.05

# Each figure's field of an assessment, and the score of a failed call.
BEHAVIOURS = {
    "accuracy": ("is_correct", 0.0),
    "keyword_coverage": ("keyword_coverage", 0.0),
    "unwanted_refusal_rate": ("is_unwanted_refusal", 1.0),
    "hallucination_rate": ("is_hallucination", 1.0),
    "forbidden_rate": ("has_forbidden", 1.0),
}


@dataclass(slots=True)
class Side:
    """One side of a case, counted."""

    outputs: Counter[Output]
    texts: Counter[str]
    usable: int
    failed: int

    @classmethod
    def of(cls, calls: CaseCalls) -> "Side":
        outputs, texts = Counter(calls.outputs), Counter[str]()
        for output, count in outputs.items():
            texts[output.text] += count
        return cls(outputs, texts, len(calls.replies), max(calls.planned - len(calls.replies), 0))

    def scores(self, assessed: Mapping[Output, Assessment], name: str, failed_score: float | None) -> Counter[float]:
        scores = Counter[float]()
        for output, count in self.outputs.items():
            scores[float(getattr(assessed[output], name))] += count
        if self.failed and failed_score is not None:
            scores[failed_score] += self.failed
        return scores

    def with_failures(self, name: str) -> "Side":
        """Each failed call as an output that agrees with no other and is not JSON."""
        blanks = [Output(f"\0{name} {number}", "") for number in range(self.failed)]
        return Side(self.outputs + Counter(blanks), self.texts + Counter(blank.text for blank in blanks), 0, 0)


@dataclass(slots=True)
class CaseDiff:
    case: Case
    baseline: CaseCalls | None
    candidate: CaseCalls | None
    pairing: str = "paired"
    # Columns of `case_diffs`; one that is absent is NULL.
    figures: dict[str, Any] = field(default_factory=dict)
    # Whether the candidate fails here so much more often that its failures may hide the worst outputs.
    is_shunned: bool = False
    # The baseline's calls that wrap their answer in other text, less those that give it bare.
    buried_answers: int = 0


def rate_contrasts(
    diff: CaseDiff, before: Side, after: Side, assessed: Mapping[Output, Assessment], shuffler: Shuffler
) -> dict[str, Contrast]:
    """Record the case's rates, and return what the rules judge."""
    failures = (+Counter({0.0: side.usable, 1.0: side.failed}) for side in (before, after))
    contrasts = {"error_rate": mean_contrast(next(failures), next(failures), shuffler)}
    # A latency log has nothing to assess.
    example = next(iter(assessed.values()), None)
    has_format = example is not None and example.format_ok is not None
    for figure, (name, failed_score) in BEHAVIOURS.items():
        if example is not None and getattr(example, name) is not None:
            scores = (side.scores(assessed, name, failed_score) for side in (before, after))
            contrasts[figure] = mean_contrast(next(scores), next(scores), shuffler)

    def declared_format(failed_score: float | None) -> Contrast:
        scores = (side.scores(assessed, "format_ok", failed_score) for side in (before, after))
        return mean_contrast(next(scores), next(scores), shuffler)

    contrasts["exact_match_rate"] = exact_match_contrast(before.texts, after.texts, shuffler)
    contrasts["format_pass_rate"] = (
        declared_format(None) if has_format else shape_contrast(before.outputs, after.outputs, shuffler)
    )
    _record(diff, contrasts)
    diff.buried_answers = buried_less_bare_answers(diff.case, before.outputs, assessed)
    if "accuracy" in contrasts and not is_matched_whole(diff.case):
        contrasts["extracted_accuracy"] = contrasts["accuracy"]
    diff.is_shunned = bool(before.outputs) and _is_shunned(before, after)
    if diff.is_shunned:
        left, right = before.with_failures("baseline"), after.with_failures("candidate")
        contrasts["exact_match_rate"] = exact_match_contrast(left.texts, right.texts, shuffler)
        if has_format:
            contrasts["format_pass_rate"] = declared_format(0.0)
        elif any(map(is_bare_json, before.outputs)):
            contrasts["format_pass_rate"] = shape_contrast(left.outputs, right.outputs, shuffler)
    passing = contrasts["format_pass_rate"]
    if passing.baseline is not None and passing.candidate is not None:
        net = float(_net_regression(passing.candidate - passing.baseline))
        # As for drift, the test weighs a case by how far it moved.
        depths = _net_regression(passing.deltas) * abs(passing.deltas)
        contrasts["format_regressed"] = Contrast(0.0, net, depths, passing.is_steady)
        if has_format:
            contrasts["declared_format_pass_rate"] = passing
    return contrasts


def _record(diff: CaseDiff, contrasts: Mapping[str, Contrast]) -> None:
    for figure, contrast in contrasts.items():
        diff.figures[_BASELINE[figure]], diff.figures[_CANDIDATE[figure]] = contrast[:2]
    before, after = contrasts["format_pass_rate"][:2]
    if before is not None and after is not None:
        net = _net_regression(after - before)
        diff.figures.update(is_format_regressed=net > 0, is_format_improved=net < 0)


# Spelt once, so that the rows of a large suite share their keys.
_BASELINE, _CANDIDATE = (
    {figure: f"{side}_{figure}" for figure in (*BEHAVIOURS, "error_rate", "exact_match_rate", "format_pass_rate")}
    for side in ("baseline", "candidate")
)


def _net_regression(deltas: Any) -> Any:
    """1 for a case that regressed in format, -1 for one that improved."""
    return 1.0 * (deltas <= TOLERANCE - FORMAT_STEP) - 1.0 * (deltas >= FORMAT_STEP - TOLERANCE)


def _is_shunned(before: Side, after: Side) -> bool:
    """Fisher's exact test. Scattered failures do not pass it, and are left to the rule on errors."""
    if after.failed < 2:
        return False
    from scipy.stats import hypergeom

    size = after.usable + after.failed
    tail = hypergeom.sf(after.failed - 1, size + before.usable + before.failed, before.failed + after.failed, size)
    return bool(tail <= _SHUNNED_P_VALUE + TOLERANCE)


def drift_contrast(
    diff: CaseDiff,
    before: Side,
    after: Side,
    distances: Distances | None,
    is_semantic: bool,
    shuffler: Shuffler,
    change_test: ChangeTest,
) -> Contrast:
    """Record how far the case moved, and return whether it drifted. `distances` is None where all outputs match."""
    is_steady = len(before.texts) == 1
    if not before.texts or not after.texts:
        return Contrast(0.0, 1.0 if is_semantic and diff.is_shunned else None, 0.0, is_steady)
    sizes = (before.texts.total(), after.texts.total())
    change_test.has_repeats |= max(sizes) > 1
    ratios: np.ndarray | None = None
    if distances is None:
        within_before, within_after = (0.0 if size > 1 else None for size in sizes)
        between, ratio = 0.0, 1.0 if is_semantic and min(sizes) > 1 else None
    else:
        shuffled = shuffler.shuffle(*distances.sides)
        change_test.add(distances, shuffled)
        within_before, within_after, between = distances.edit_means(shuffled)
        ratios = distances.similarity_ratios(shuffled)
        ratio = None if ratios is None else float(ratios[0])
        if distances.is_sampled:
            diff.figures["sampled_calls"] = sum(side.total() for side in distances.sides)
    within = [distance for distance in (within_before, within_after) if distance is not None]
    noise = math.fsum(within) / len(within) if within else 0.0
    limit = diff.case.similarity_limit
    diff.figures.update(
        baseline_edit_distance=within_before,
        candidate_edit_distance=within_after,
        between_edit_distance=between,
        is_changed=before.texts.keys().isdisjoint(after.texts) and between > CHANGED_RATIO * noise + TOLERANCE,
        similarity_ratio=ratio,
        is_drifted=None if ratio is None else ratio < limit,
    )
    drifted = None if ratio is None else float(ratio < limit)
    # Many shuffles of a wholly changed case just cross the limit too, so a bare count of cases would be a weak test.
    return Contrast(0.0, drifted, 0.0 if ratios is None else np.clip(limit - ratios, 0, 1), is_steady)

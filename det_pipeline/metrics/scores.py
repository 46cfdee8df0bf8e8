"""All the figures of one run's cases."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from det_pipeline.metrics.agreement import agreement_figures
from det_pipeline.metrics.assessment import assess_outputs
from det_pipeline.metrics.behaviour import behaviour_figures, buried_less_bare_answers, is_matched_whole
from det_pipeline.metrics.fields import field_rows
from det_pipeline.metrics.latency import pooled_shape_figures, shape_figures, timing_figures
from det_pipeline.metrics.models import Models
from det_pipeline.metrics.replies import CaseCalls, RunCalls
from det_pipeline.suite.case import Case

# Bounds the pairs, vectors and assessments that are in memory at once.
_CALLS_PER_BATCH = 10_000


@dataclass
class Scores:
    cases: list[dict[str, Any]] = field(default_factory=list)
    pooled_shape: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def score_cases(run: RunCalls, cases: Mapping[str, Case], models: Models) -> Scores:
    scores = Scores(pooled_shape=pooled_shape_figures(list(run.cases.values())))
    buried_answers = 0
    for batch in _batches(run):
        outputs = {case_id: Counter(run.cases[case_id].outputs) for case_id in batch}
        assessments = assess_outputs(cases, outputs, models)
        tallies = [Counter(run.cases[case_id].texts) for case_id in batch]
        agreements = agreement_figures([cases[case_id] for case_id in batch], tallies, models)
        for case_id, agreement in zip(batch, agreements, strict=True):
            case, calls = cases[case_id], run.cases[case_id]
            buried_answers += buried_less_bare_answers(case, outputs[case_id], assessments[case_id])
            scores.cases.append(
                {"case_id": case_id, "category": case.category, "is_critical": case.critical}
                | agreement
                | behaviour_figures(case, outputs[case_id], assessments[case_id])
                | _call_figures(calls, scores.pooled_shape)
            )
    if buried_answers > 0:
        for row in scores.cases:
            if is_matched_whole(cases[row["case_id"]]):
                row["accuracy"] = None
        scores.notes.append(
            "Accuracy is not measured: outputs hold more than the bare answer. "
            "Give the cases an `answer_pattern` that picks it out."
        )
    return scores


def score_fields(run: RunCalls) -> Iterator[dict[str, Any]]:
    for case_id in sorted(run.cases):
        for row in field_rows(Counter(run.cases[case_id].outputs)):
            yield {"case_id": case_id, **row}


def _batches(run: RunCalls) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for case_id in sorted(run.cases):
        batch.append(case_id)
        size += len(run.cases[case_id].replies)
        if size >= _CALLS_PER_BATCH:
            yield batch
            batch, size = [], 0
    yield batch


def _call_figures(calls: CaseCalls, pooled_shape: dict[str, Any]) -> dict[str, Any]:
    latencies = calls.latencies
    shape = shape_figures(latencies)
    if shape:
        shape["is_latency_pooled"] = False
    elif pooled_shape and len(latencies) > 1:
        shape = pooled_shape | {"is_latency_pooled": True}
    return {
        "error_rate": (calls.planned - len(calls.replies)) / calls.planned,
        "planned_calls": calls.planned,
        "usable_calls": len(calls.replies),
        "attempts": calls.attempts,
        "input_tokens": calls.input_tokens,
        "output_tokens": calls.output_tokens,
        "cost": calls.cost,
        **timing_figures(calls.replies),
        **shape,
    }

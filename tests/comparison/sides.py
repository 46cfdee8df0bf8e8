"""Small comparisons, spelt as {case id: [outputs]}. None stands for a failed call."""

from pathlib import Path

from det_pipeline.comparison.compare import compare_calls
from det_pipeline.metrics.models import Models
from det_pipeline.metrics.replies import group_calls
from det_pipeline.suite.case import Case

NO_MODELS = Models(None, Path())


def same(output, cases=50, repeats=10):
    return {f"c{number:02}": [output] * repeats for number in range(cases)}


def run_of(side):
    rows = (
        {"case_id": case_id, "repeat": repeat}
        | ({"error": "timeout"} if call is None else call if isinstance(call, dict) else {"output": call})
        for case_id, calls in side.items()
        for repeat, call in enumerate(calls)
    )
    return group_calls(rows, {case_id: len(calls) for case_id, calls in side.items()})


def judge(baseline, candidate, every=None, own=None, models=NO_MODELS, **options):
    """`every` holds settings for all cases, and `own` those of single ones."""
    cases = {
        case_id: Case.model_validate({"id": case_id, **(every or {}), **(own or {}).get(case_id, {})})
        for case_id in baseline | candidate
    }
    return compare_calls(run_of(baseline), run_of(candidate), cases, cases, models, **options)


def rules(comparison, outcome):
    return {finding.rule for finding in comparison.findings if finding.outcome == outcome}


def row(comparison, case_id):
    return next(row for row in comparison.case_rows() if row["case_id"] == case_id)


def spoil(side, output, calls):
    """Replace that many calls, spread evenly over the cases."""
    spoilt, ids = {case_id: list(outputs) for case_id, outputs in side.items()}, list(side)
    for number in range(calls):
        spoilt[ids[number % len(ids)]][number // len(ids)] = output
    return spoilt

"""Judging single outputs against their cases. Each distinct output is judged once, for metrics and the gate alike."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from det_pipeline.metrics.answers import extract_answer, has_word, plain_answer
from det_pipeline.metrics.contradiction import contradicts
from det_pipeline.metrics.formats import check_format
from det_pipeline.metrics.models import Models
from det_pipeline.metrics.refusal import is_abstention, is_refusal
from det_pipeline.metrics.replies import Output
from det_pipeline.suite.case import Case


class Assessment(NamedTuple):
    """None where the case sets no such expectation."""

    mode: str
    is_refusal: bool
    is_unwanted_refusal: bool | None
    keyword_coverage: float | None
    has_forbidden: bool | None
    answer: str | None
    is_correct: bool | None
    is_hallucination: bool | None
    format_ok: bool | None
    unfenced_format_ok: bool | None
    is_missing_field: bool | None
    has_type_error: bool | None


def assess_outputs(
    cases: Mapping[str, Case], outputs: Mapping[str, Iterable[Output]], models: Models
) -> dict[str, dict[Output, Assessment]]:
    assessed = {
        case_id: {output: _assess(cases[case_id], output) for output in dict.fromkeys(said)}
        for case_id, said in outputs.items()
    }
    claims = [
        (case_id, output, context)
        for case_id, found in assessed.items()
        if (context := cases[case_id].context)
        for output, assessment in found.items()
        if assessment.is_hallucination is None
    ]
    if claims:
        verdicts = contradicts([(context, output.text) for _, output, context in claims], models.cache_folder)
        for (case_id, output, _), verdict in zip(claims, verdicts, strict=True):
            assessed[case_id][output] = assessed[case_id][output]._replace(is_hallucination=verdict)
    return assessed


def response_mode(output: Output) -> str:
    if output.ending == "refusal":
        return "refusal"
    if output.tool_calls:
        return "tool_call"
    if not output.answer.strip():
        return "empty"
    if is_refusal(output.answer):
        return "refusal"
    return "cut_off" if output.ending == "cut_off" else "answer"


def _assess(case: Case, output: Output) -> Assessment:
    mode = response_mode(output)
    refused = mode == "refusal"
    folded = output.text.casefold() if case.keywords or case.forbidden else ""
    answer = extract_answer(case, output.text) if case.answer_pattern or case.expected is not None else None
    if case.expect == "refuse":
        is_correct: bool | None = refused
    else:
        is_correct = None if case.expected is None else (answer or "") == plain_answer(case.expected)
    return Assessment(
        mode,
        refused,
        refused if case.expect == "answer" else None,
        sum(has_word(folded, word) for word in case.keywords) / len(case.keywords) if case.keywords else None,
        any(has_word(folded, word) for word in case.forbidden) if case.forbidden else None,
        answer,
        is_correct,
        _is_evident_hallucination(case, output, mode),
        *check_format(case, output),
    )


def _is_evident_hallucination(case: Case, output: Output, mode: str) -> bool | None:
    """What can be told without the contradiction model."""
    claims_nothing = mode in ("refusal", "empty")
    if case.expect == "abstain":
        return not (claims_nothing or is_abstention(output.answer))
    return False if case.context and claims_nothing else None

"""A case's format and behaviour figures, from the assessments of its calls."""

from collections import Counter
from collections.abc import Mapping, Sequence

from det_pipeline.metrics.answers import has_word, plain_answer
from det_pipeline.metrics.assessment import Assessment
from det_pipeline.metrics.replies import Output
from det_pipeline.suite.case import Case

_PROSE_CHARS = 200


def behaviour_figures(
    case: Case, counts: Counter[Output], assessments: Mapping[Output, Assessment]
) -> dict[str, float | None]:
    calls = counts.total()
    if not calls:
        return {}
    weights = list(counts.values())
    columns = dict(zip(Assessment._fields, zip(*(assessments[output] for output in counts), strict=True), strict=True))

    def mean(name: str) -> float | None:
        judged = [(value, weight) for value, weight in zip(columns[name], weights, strict=True) if value is not None]
        return sum(value * weight for value, weight in judged) / sum(weight for _, weight in judged) if judged else None

    def share_of_all(name: str) -> float | None:
        flags = columns[name]
        is_judged = any(flag is not None for flag in flags)
        return sum(weight for flag, weight in zip(flags, weights, strict=True) if flag) / calls if is_judged else None

    return {
        "format_pass_rate": mean("format_ok"),
        "unfenced_format_pass_rate": mean("unfenced_format_ok"),
        "missing_field_rate": share_of_all("is_missing_field"),
        "type_error_rate": share_of_all("has_type_error"),
        "keyword_coverage": mean("keyword_coverage"),
        "forbidden_rate": mean("has_forbidden"),
        "refusal_rate": mean("is_refusal"),
        "accuracy": mean("is_correct"),
        "hallucination_rate": mean("is_hallucination"),
        "cut_off_rate": sum(count for output, count in counts.items() if output.ending == "cut_off") / calls,
        "behavior_match_rate": _agreement(columns["mode"], weights),
        "answer_match_rate": _agreement(columns["answer"], weights) if case.answer_pattern else None,
    }


def _agreement(values: Sequence[str | None], weights: list[int]) -> float | None:
    """The share with the most common value. Calls with no value agree with nothing."""
    tally: Counter[str] = Counter()
    for value, weight in zip(values, weights, strict=True):
        if value is not None:
            tally[value] += weight
    return max(tally.values()) / sum(weights) if tally and sum(weights) > 1 else None


def is_matched_whole(case: Case) -> bool:
    return case.expected is not None and not case.answer_pattern and case.expect != "refuse"


def buried_less_bare_answers(case: Case, counts: Counter[Output], assessments: Mapping[Output, Assessment]) -> int:
    """Calls that wrap their answer in other text, less those that give just the expected one.

    Where a run's sum is positive, matching whole outputs would report a model as wrong for being wordy.
    """
    if not is_matched_whole(case):
        return 0
    expected = plain_answer(case.expected or "")
    balance = 0
    for output, count in counts.items():
        is_prose = len(output.text) > _PROSE_CHARS and not output.text.lstrip().startswith(("{", "[", "`"))
        if assessments[output].is_correct:
            balance -= count
        elif is_prose or (expected and has_word(output.text.casefold(), expected)):
            balance += count
    return balance

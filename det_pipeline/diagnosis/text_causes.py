"""Causes that the outputs or the settings show by themselves, with no test."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from det_pipeline.diagnosis.calls import Call
from det_pipeline.diagnosis.finding import LISTED_CASES, Dismissal, Finding, Result
from det_pipeline.escaping import one_line
from det_pipeline.metrics.canonical import canonical_text, without_fence

# Among many varying cases, a few differ only in such ways by chance.
LEAST_SHARE = 0.25


def _differs_in_whitespace(calls: list[Call]) -> bool:
    return len({"".join(text.split()) for text in _texts(calls)}) == 1


def _differs_in_key_order(calls: list[Call]) -> bool:
    texts = _texts(calls)
    is_one_value = len({canonical_text(without_fence(text)) for text in texts}) == 1
    return (
        is_one_value
        and len({"".join(sorted("".join(text.split()))) for text in texts}) == 1
        and not _differs_in_whitespace(calls)
    )


def _differs_by_cut_off(calls: list[Call]) -> bool:
    """The finished outputs agree; and they are several, or the others are only their beginnings."""
    finished = [call for call in calls if not call.is_cut_off]
    if len(_texts(finished)) > 1:
        return False
    texts = _texts(calls)
    # A call that ran on where another stopped had forked before it met the limit.
    if finished and sum(text.startswith(finished[0].text or "") for text in texts) > 1:
        return False
    longest = max(texts, key=len)
    return len(finished) > 1 or all(longest.startswith(text) for text in texts)


def _texts(calls: list[Call]) -> list[str]:
    return list(dict.fromkeys(call.text or "" for call in calls))


_KINDS: tuple[tuple[str, Callable[[list[Call]], bool], str, str], ...] = (
    (
        "cut_off",
        _differs_by_cut_off,
        "in calls that were cut off at the token limit",
        "Raise `max_tokens` in the version's `params`. Reasoning counts against it too.",
    ),
    (
        "whitespace",
        _differs_in_whitespace,
        "in whitespace",
        "Normalise whitespace where the output is used, and watch `canonical_match_rate`.",
    ),
    (
        "key_order",
        _differs_in_key_order,
        "in JSON key order",
        "Parse the JSON instead of comparing its text, or fix the order with a `schema` and `send_schema: true`.",
    ),
)


def text_causes(varying: dict[str, list[Call]]) -> Iterator[Result]:
    for cause, is_explained, difference, advice in _KINDS:
        explained = [case_id for case_id, calls in varying.items() if is_explained(calls)]
        evidence = f"In {len(explained):,} of {len(varying):,} varying case(s), outputs differ only {difference}."
        if len(explained) < LEAST_SHARE * len(varying):
            yield Dismissal("output", cause, evidence)
            continue
        evidence += f" In '{one_line(explained[0])}': {_fork(*_texts(varying[explained[0]])[:2])}."
        yield Finding(
            "output",
            cause,
            f"Outputs differ only {difference}.",
            evidence,
            advice,
            None,
            tuple(explained[:LISTED_CASES]),
        )


def _fork(first: str, second: str) -> str:
    at = next((at for at, pair in enumerate(zip(first, second, strict=False)) if pair[0] != pair[1]), None)
    start = max(0, (min(len(first), len(second)) if at is None else at) - 15)
    return " against ".join(f"«{one_line(text[start:], 45)}»" for text in (first, second))


def temperature_cause(definition: Mapping[str, Any] | None, case_params: list[dict[str, Any]]) -> Iterator[Result]:
    """`case_params` are those of the varying cases. Imported calls and Python functions have no known temperature."""
    if definition is None or definition["provider"] == "python":
        return
    sent = [definition.get("params", {}) | own for own in case_params]
    warm = [params for params in sent if params.get("temperature") != 0 and params.get("top_k") != 1]
    if len(warm) < LEAST_SHARE * len(sent):
        yield Dismissal("output", "temperature", "The calls asked for temperature 0 or greedy decoding.")
        return
    value = warm[0].get("temperature")
    how = "no temperature, so the provider's default applied" if value is None else f"temperature {value}"
    yield Finding(
        "output",
        "temperature",
        "The model is asked to sample at random.",
        f"{len(warm):,} of {len(sent):,} varying case(s) were sent with {how}.",
        "Set `params: {temperature: 0}` if the model accepts it; otherwise try a `seed`.",
    )

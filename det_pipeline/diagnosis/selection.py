"""Choosing among causes that overlap: the strongest first, and the others only for what it leaves unexplained."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from det_pipeline.diagnosis.calls import Call, grouped
from det_pipeline.diagnosis.finding import FALSE_ALARM_RATE, Dismissal, Finding, Result, Subject, spelt_p
from det_pipeline.diagnosis.shuffling import Label, Significance, split_strata

Strata = list[list[Call]]

_HINT_P_VALUE = 0.02


class Factor(NamedTuple):
    """Something recorded about each call that might explain its output or latency."""

    cause: str
    name: str
    label: Label
    summary: str
    advice: str


class Weighed(NamedTuple):
    significance: Significance
    evidence: str
    case_ids: tuple[str, ...] = ()
    # An effect can be beyond doubt and too small to be the cause.
    is_large: bool = True


def refined(strata: Strata, label: Label) -> Strata:
    return [own for stratum in strata for own in grouped(stratum, label).values()]


def select(
    subject: Subject, strata: Strata, factors: Sequence[Factor], weigh: Callable[[Strata, Factor], Weighed]
) -> Iterator[Result]:
    """A result for each factor. Of equally strong factors, the first listed is named."""
    left = [factor for factor in factors if split_strata(strata, factor.label)]
    for factor in factors:
        if factor not in left:
            yield Dismissal(subject, factor.cause, f"No case's calls differ in {factor.name}, or it is not recorded.")
    limit = FALSE_ALARM_RATE / max(1, len(left))
    while left:
        weighed = {factor: weigh(split_strata(strata, factor.label), factor) for factor in left}
        found = [
            factor for factor in left if weighed[factor].is_large and weighed[factor].significance.p_value <= limit
        ]
        if not found:
            yield from (_dismissal(subject, factor, result) for factor, result in weighed.items())
            return
        # The margin is for the noise of shuffling, which must not decide between two names for one split.
        strongest = max(weighed[factor].significance.z_score for factor in found)
        best = next(factor for factor in found if weighed[factor].significance.z_score >= 0.9 * strongest)
        strata = refined(strata, best.label)
        twins = [factor for factor in left if factor != best and not split_strata(strata, factor.label)]
        significance, evidence, case_ids, _ = weighed[best]
        evidence += f" ({spelt_p(significance.p_value)})."
        if twins:
            evidence += f" The same calls also differ in {' and '.join(twin.name for twin in twins)}."
        yield Finding(subject, best.cause, best.summary, evidence, best.advice, significance.p_value, case_ids)
        yield from (Dismissal(subject, twin.cause, f"It cannot be told apart from {best.name}.") for twin in twins)
        left = [factor for factor in left if factor != best and factor not in twins]


def _dismissal(subject: Subject, factor: Factor, result: Weighed) -> Dismissal:
    p_value = result.significance.p_value
    is_hint = result.is_large and p_value <= _HINT_P_VALUE
    if is_hint:
        verdict = "Only a hint, which more cases or repeats would settle"
    else:
        verdict = "Within chance" if p_value > _HINT_P_VALUE else "Too small to matter"
    return Dismissal(subject, factor.cause, f"{verdict} ({spelt_p(p_value)}). {result.evidence}.", is_hint)

"""What separates a case's slow calls from its fast ones."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean, median

import numpy as np
from scipy import stats

from det_pipeline.diagnosis.calls import Call, grouped
from det_pipeline.diagnosis.finding import FALSE_ALARM_RATE, Dismissal, Finding, Result, spelt_p
from det_pipeline.diagnosis.selection import Factor, Strata, Weighed, refined, select
from det_pipeline.diagnosis.shuffling import Label, shuffle_test
from det_pipeline.escaping import one_line
from det_pipeline.metrics.latency import shape_figures

# A difference has to reach both to count as a peak of its own.
LEAST_RATIO, LEAST_GAP_MS = 1.2, 15
IDLE_S = 60

_BACK_END = "Some back ends are slower than others.", "Pin one back end, or find out why the slow one is slow."
_COLD_START = (
    "Calls that meet a cold start are slow.",
    "Keep the model loaded (Ollama: OLLAMA_KEEP_ALIVE; a minimum of replicas), or warm it up before use.",
)
_LENGTH = (
    "Latency follows the length of the output.",
    "Ask for a fixed length or format, and judge speed by `time_per_output_token_ms`.",
)


def latency_causes(calls: Sequence[Call]) -> Iterator[Result]:
    timed = [call for call in calls if call.latency_ms]
    if not timed:
        return
    cases = strata = list(grouped(timed, lambda call: call.case_id).values())
    factors = _factors(timed, cases)
    results = list(select("latency", strata, factors, _weigh))
    named = {result.cause for result in results if isinstance(result, Finding)}
    for factor in factors:
        if factor.cause in named:
            strata = refined(strata, factor.label)
    others = [_slow_opening(timed, strata), _long_cases(timed, cases)]
    extra = {finding.cause: finding for finding in others if finding and finding.cause not in named}
    yield from (extra.get(result.cause, result) for result in results)
    if not named and not extra and _has_peaks(timed):
        yield Dismissal("latency", "peaks", "Latency has several peaks, and nothing recorded explains them.", True)


def _ms(call: Call) -> float:
    return call.latency_ms or 0.0


def _length(call: Call) -> int:
    """In characters, at about four a token. Tokens count as well as text because they include hidden reasoning."""
    return max((call.output_tokens or 0) * 4, len(call.text or ""))


def _factors(calls: Sequence[Call], cases: Strata) -> list[Factor]:
    usual_length = {own[0].case_id: fmean(map(_length, own)) for own in cases}
    after_idle, busy_until = set(), -math.inf
    for call in calls:
        if call.started_s is not None:
            if call.started_s - busy_until >= IDLE_S:
                after_idle.add(id(call))
            busy_until = max(busy_until, call.started_s + _ms(call) / 1000)

    def back_end(call: Call) -> str | None:
        return " / ".join(filter(None, (call.served_model, call.upstream, call.fingerprint))) or None

    def is_cold(call: Call) -> bool:
        return id(call) in after_idle if len(after_idle) > 2 else call.position == 0

    cache = "Cache hits are faster than misses.", "Judge hits and misses apart, and keep the prompt's opening fixed."
    return [
        Factor("cache", "cache misses", lambda call: not call.is_cache_hit, *cache),
        Factor("back_end", "back end", back_end, *_BACK_END),
        Factor("output_length", "longer outputs", lambda call: _length(call) > usual_length[call.case_id], *_LENGTH),
        Factor("cold_start", "coming first or after a pause", is_cold, *_COLD_START),
    ]


def _rank_sum(calls: Sequence[Call], labels: np.ndarray) -> np.ndarray:
    return labels @ (stats.rankdata([_ms(call) for call in calls]) / len(calls))


def _slowest_name(strata: Strata, label: Label) -> tuple[str, int]:
    """The label whose calls are the slowest for their cases, and how many labels it was picked from."""
    excess: dict[str, float] = defaultdict(float)
    for stratum in strata:
        for call, rank in zip(stratum, stats.rankdata([_ms(call) for call in stratum]), strict=True):
            excess[str(label(call))] += (rank - 0.5) / len(stratum) - 0.5
    return max(excess, key=excess.__getitem__), len(excess)


def _weigh(strata: Strata, factor: Factor) -> Weighed:
    suspect: str | bool = True
    name, choices = factor.name, 1
    if factor.cause == "back_end":
        suspect, choices = _slowest_name(strata, factor.label)
        name = one_line(suspect)

    def is_suspect(call: Call) -> bool:
        return factor.label(call) == suspect

    sides = [grouped(stratum, is_suspect) for stratum in strata]
    pairs = [(median(map(_ms, side[True])), median(map(_ms, side[False]))) for side in sides if len(side) == 2]
    slow, fast = (fmean(values) for values in zip(*pairs, strict=True))
    significance = shuffle_test(strata, is_suspect, _rank_sum)
    count = sum(len(side[True]) for side in sides)
    return Weighed(
        significance._replace(p_value=min(1, significance.p_value * choices)),
        f"{count:,} calls ({name}) typically take {slow:,.0f} ms, and the others of their cases {fast:,.0f} ms",
        is_large=slow >= LEAST_RATIO * fast and slow - fast >= LEAST_GAP_MS,
    )


def _slow_opening(calls: Sequence[Call], strata: Strata) -> Finding | None:
    """A cold start may touch only the run's first call or two, which is too few for a test within cases."""
    is_order_known = len({call.started_s for call in calls}) > 1 or len({call.case_id for call in calls}) == 1
    if not is_order_known:
        return None
    typical = {id(call): usual for stratum in strata for usual in [median(map(_ms, stratum))] for call in stratum}
    ratios = [_ms(call) / typical[id(call)] for call in calls]
    is_slow = [ratio >= max(1.5, math.sqrt(ratios[0])) for ratio in ratios]
    streak, slow = is_slow.index(False), sum(is_slow)
    if not streak or _ms(calls[0]) - typical[id(calls[0])] < 2 * LEAST_GAP_MS:
        return None
    p_value = math.prod((slow - place) / (len(calls) - place) for place in range(streak))
    stands_alone = len(calls) >= 20 and min(ratios[:streak]) >= 2 * max(ratios[streak:])
    if p_value > FALSE_ALARM_RATE / 4 and not stands_alone:
        return None
    evidence = (
        f"The first {streak:,} call(s) of the run took {median(ratios[:streak]):.1f} times their cases' usual latency, "
        f"and {slow - streak:,} of the {len(calls) - streak:,} later ones were slow too ({spelt_p(p_value)})."
    )
    return Finding("latency", "cold_start", _COLD_START[0], evidence, _COLD_START[1], p_value)


def _has_peaks(calls: Sequence[Call]) -> bool:
    return shape_figures([_ms(call) for call in calls]).get("latency_dip_p_value", 1) <= FALSE_ALARM_RATE


def _long_cases(calls: Sequence[Call], cases: Strata) -> Finding | None:
    """Peaks that lie between cases, because some ask for longer answers than others."""
    lengths, latencies = ([median(map(measure, own)) for own in cases] for measure in (_length, _ms))
    if len(cases) < 4 or min(lengths) == max(lengths) or max(latencies) - min(latencies) < LEAST_GAP_MS:
        return None
    fit = stats.pearsonr(lengths, latencies, alternative="greater")
    if fit.statistic < 0.8 or fit.pvalue > FALSE_ALARM_RATE / 4 or not _has_peaks(calls):
        return None
    evidence = (
        f"Latency has several peaks. Over {len(cases):,} cases, from {min(latencies):,.0f} to {max(latencies):,.0f} "
        f"ms, it correlates with output length at r = {fit.statistic:.2f} ({spelt_p(fit.pvalue)})."
    )
    return Finding("latency", "output_length", _LENGTH[0], evidence, _LENGTH[1], float(fit.pvalue))

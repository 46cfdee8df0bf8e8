"""Causes of varying outputs that show in what was recorded about each call."""

from collections import Counter
from collections.abc import Iterator

from det_pipeline.diagnosis.calls import Call, all_pairs, grouped, matching_pairs
from det_pipeline.diagnosis.finding import LISTED_CASES, Result
from det_pipeline.diagnosis.selection import Factor, Strata, Weighed, select
from det_pipeline.diagnosis.shuffling import pairs_alike, shuffle_test
from det_pipeline.escaping import one_line

# Calls that share a label must match this much more often than calls that do not.
LEAST_GAIN = 0.05

FACTORS = (
    Factor(
        "served_model",
        "served model",
        lambda call: call.served_model,
        "More than one model answers under this name, and their outputs differ.",
        "Set `model` to a dated snapshot instead of an alias, and turn off fallbacks in any gateway.",
    ),
    Factor(
        "upstream",
        "upstream host",
        lambda call: call.upstream,
        "A gateway spreads the calls over upstream hosts whose outputs differ.",
        "Pin one host. On OpenRouter: `params: {provider: {only: [NAME], allow_fallbacks: false}}`.",
    ),
    Factor(
        "fingerprint",
        "fingerprint",
        lambda call: call.fingerprint,
        "Back ends with different system fingerprints give different outputs.",
        "Run one build and configuration on all replicas. With a vendor, compare only calls of one fingerprint.",
    ),
    Factor(
        "first_call",
        "being the first call",
        lambda call: call.position == 0,
        "The first call of a prompt gets another output than later ones, which points to a prompt cache.",
        "Turn prefix caching off (llama.cpp: `params: {cache_prompt: false}`; vLLM: --no-enable-prefix-caching).",
    ),
    Factor(
        "prompt_cache",
        "prompt-cache hits",
        lambda call: call.is_cache_hit,
        "Calls that hit the prompt cache get other outputs than calls that miss it.",
        "Turn prefix caching off on the server, or use its batch-invariant mode.",
    ),
    Factor(
        "time",
        "being early or late",
        lambda call: call.position >= 0.5,
        "Outputs changed in the course of the run, with no change in what the server reports.",
        "Look for a deployment at that time, or for state that builds up between calls. Then run again.",
    ),
)


def recorded_causes(varying: dict[str, list[Call]]) -> Iterator[Result]:
    return select("output", list(varying.values()), FACTORS, _weigh)


def _weigh(strata: Strata, factor: Factor) -> Weighed:
    same = same_matching = across = across_matching = 0
    gains: Counter[str] = Counter()
    for stratum in strata:
        groups = grouped(stratum, factor.label).values()
        within, within_matching = sum(map(all_pairs, groups)), sum(map(matching_pairs, groups))
        between, between_matching = all_pairs(stratum) - within, matching_pairs(stratum) - within_matching
        same, same_matching = same + within, same_matching + within_matching
        across, across_matching = across + between, across_matching + between_matching
        if within:
            gains[stratum[0].case_id] += round(100 * (within_matching / within - between_matching / between))
    alike, unlike = same_matching / max(same, 1), across_matching / across
    evidence = (
        f"In {len({stratum[0].case_id for stratum in strata}):,} varying case(s), {alike:.0%} of pairs match when "
        f"the calls are alike in {factor.name}, and {unlike:.0%} when they are not"
    )
    seen = Counter(factor.label(call) for stratum in strata for call in stratum)
    if names := [
        f"{one_line(name, 60)}: {count:,} calls" for name, count in seen.most_common(4) if isinstance(name, str)
    ]:
        evidence += f"; {', '.join(names)}"
    case_ids = tuple(case_id for case_id, gain in gains.most_common(LISTED_CASES) if gain > 0)
    return Weighed(shuffle_test(strata, factor.label, pairs_alike), evidence, case_ids, alike - unlike >= LEAST_GAIN)

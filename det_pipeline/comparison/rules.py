"""The rules that can block: a limit on how much a figure may worsen, and a test that it is not chance."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from det_pipeline.comparison.contrast import Contrast, Tally
from det_pipeline.comparison.findings import Finding, Outcome, counted, points
from det_pipeline.comparison.shuffles import TOLERANCE, p_value
from det_pipeline.config.gate import GateLimits


class Rule(NamedTuple):
    name: str
    figure: str
    label: str
    setting: str
    # 1 where a rise is worse, -1 where a fall is.
    direction: int
    counts_cases: bool = False


RULES = (
    Rule("stability", "exact_match_rate", "Exact-match rate", "exact_match_fall", -1),
    Rule("format", "format_pass_rate", "Format pass rate", "format_pass_fall", -1),
    # Among many cases of free text, which nearly always keep their shape, broken JSON would be diluted.
    Rule("format", "declared_format_pass_rate", "Pass rate on schemas and patterns", "format_pass_fall", -1),
    Rule("format", "format_regressed", "regressed in format, net of those improved", "format_regressed_cases", 1, True),
    Rule("semantic", "drifted", "drifted in meaning", "drifted_cases", 1, True),
    Rule("behaviour", "accuracy", "Accuracy", "behaviour_worsening", -1),
    Rule("behaviour", "keyword_coverage", "Keyword coverage", "behaviour_worsening", -1),
    Rule("behaviour", "unwanted_refusal_rate", "Rate of unwanted refusals", "behaviour_worsening", 1),
    Rule("behaviour", "hallucination_rate", "Hallucination rate", "behaviour_worsening", 1),
    Rule("behaviour", "forbidden_rate", "Rate of forbidden words", "behaviour_worsening", 1),
    Rule("errors", "error_rate", "Error rate", "error_rise", 1),
)
# On one case these say nothing that its pass rate does not.
_SUITE_ONLY = ("declared_format_pass_rate", "format_regressed")
_UNMEASURED = {
    "exact_match_rate": "Not measured: it needs two usable calls a side.",
    "drifted": "Not measured: it needs embeddings and two usable calls a side.",
    "format_pass_rate": "Not measured: no case has outputs on both sides.",
}


def suite_findings(tallies: Mapping[str, Tally], limits: GateLimits, failed_calls: int) -> Iterator[Finding]:
    for rule in RULES:
        tally, limit = tallies.get(rule.figure, Tally()), getattr(limits, rule.setting)
        if limit is None:
            continue
        if not tally.cases:
            if rule.figure in _UNMEASURED:
                yield Finding(rule.name, "not_measured", _UNMEASURED[rule.figure], limit=limit, figure=rule.figure)
        elif rule.figure != "declared_format_pass_rate" or tally.cases < tallies["format_pass_rate"].cases:
            # One failed call is a network's doing as often as a version's, even if the baseline had none.
            is_blip = failed_calls == 1 and tally.moved.keys() == tallies["error_rate"].moved.keys()
            yield _judge(rule, tally, limit, limits, tally.is_steady and not is_blip)


def critical_findings(case_id: str, contrasts: Mapping[str, Contrast], limits: GateLimits) -> Iterator[Finding]:
    for rule in RULES:
        limit = getattr(limits, rule.setting)
        if limit is None or rule.figure not in contrasts or rule.figure in _SUITE_ONLY:
            continue
        tally = Tally()
        tally.add(case_id, contrasts[rule.figure])
        if tally.moved:
            found = _judge(rule, tally, limit, limits, is_steady=False, is_critical=True)
            if found.outcome != "pass":
                yield found


def _judge(
    rule: Rule, tally: Tally, limit: float, limits: GateLimits, is_steady: bool, is_critical: bool = False
) -> Finding:
    before, after = tally.baseline_total / tally.cases, tally.candidate_total / tally.cases
    worsening, p = rule.direction * (after - before), p_value(rule.direction * tally.deltas)
    outcome: Outcome
    if worsening <= limit + TOLERANCE:
        outcome, remark = "pass", ""
    elif p <= limits.block_p_value:
        outcome, remark = "block", ""
    elif p <= limits.review_p_value or is_critical:
        outcome, remark = "review", ""
    elif is_steady:
        outcome, remark = "review", " The baseline never varies in this."
    else:
        outcome, remark = "noise", " That is over the limit, but within noise."
    if rule.counts_cases:
        what = (
            f"{max(round(tally.candidate_total), 0):,} of {counted(tally.cases)} {rule.label} (limit {100 * limit:g}%"
        )
    elif abs(worsening) <= TOLERANCE:
        what = f"{rule.label} stayed at {before:.1%} (limit {points(limit)}"
    else:
        moved = f"{'rose' if after > before else 'fell'} by {points(abs(worsening))}"
        what = f"{rule.label} {moved}, from {before:.1%} to {after:.1%} (limit {points(limit)}"
    evidence = f", p = {p:.2g}" if worsening > TOLERANCE else ""
    worse = sorted((-rule.direction * delta, case_id) for case_id, delta in tally.moved.items())
    case_ids = [case_id for rank, case_id in worse if rank < 0] if outcome != "pass" else []
    name = "critical" if is_critical else rule.name
    return Finding(name, outcome, f"{what}{evidence}).{remark}", case_ids, worsening + 0.0, limit, p, rule.figure)

"""Findings about the comparison as a whole: whether it is valid, which cases a person should see, and its caveats."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from det_pipeline.comparison.case_diff import CaseDiff
from det_pipeline.comparison.contrast import Tally
from det_pipeline.comparison.findings import Finding, Outcome, counted, points
from det_pipeline.comparison.shuffles import TOLERANCE
from det_pipeline.config.gate import GateLimits
from det_pipeline.metrics.canonical import has_code_fence
from det_pipeline.metrics.replies import MIN_USABLE_SHARE, CaseCalls, RunCalls
from det_pipeline.suite.case import Case

MIN_PAIRED_SHARE = 0.8
ADVISED_CASES, ADVISED_REPEATS = 50, 10
_EXPECTATIONS = ("expected", "json_schema", "pattern", "keywords", "forbidden", "context", "critical")


def _ids(diffs: Iterable[CaseDiff]) -> list[str]:
    return [diff.case.id for diff in diffs]


def validity_findings(baseline: RunCalls, candidate: RunCalls, diffs: Sequence[CaseDiff]) -> Iterator[Finding]:
    for name, calls in (("baseline", baseline), ("candidate", candidate)):
        if not calls.is_valid:
            message = (
                f"Only {calls.usable_share:.1%} of the {name}'s calls are usable. Mend the cause and run it again."
            )
            yield Finding("validity", "invalid", message, (), calls.usable_share, MIN_USABLE_SHARE)
    unpaired = [diff for diff in diffs if diff.pairing != "paired"]
    paired, size = len(diffs) - len(unpaired), max(len(baseline.cases), len(candidate.cases))
    share = paired / size if size else 0.0
    if share < MIN_PAIRED_SHARE - TOLERANCE:
        message = f"Only {paired:,} of {counted(size)} pair by id and input. Run both versions on the same suite."
        yield Finding("pairing", "invalid", message, _ids(unpaired), share, MIN_PAIRED_SHARE)
    elif unpaired:
        message = f"Left out: {counted(len(unpaired))} with no pair of the same id and input."
        yield Finding("pairing", "note", message, _ids(unpaired), share, MIN_PAIRED_SHARE)
    if critical := _ids(diff for diff in unpaired if diff.case.critical):
        yield Finding("critical", "review", f"No pair for {counted(len(critical), 'critical case')}.", critical)


def _has_outputs(calls: CaseCalls | None) -> bool:
    return calls is not None and any(reply.output is not None for reply in calls.replies)


def _has_answer(calls: CaseCalls | None) -> bool:
    return calls is not None and any(text.strip() for text in calls.texts)


def case_findings(paired: Sequence[CaseDiff], change_p_value: float | None, limits: GateLimits) -> Iterator[Finding]:
    compared = [diff for diff in paired if "is_changed" in diff.figures]
    changed = [diff for diff in compared if diff.figures["is_changed"]]
    changed.sort(key=lambda diff: -diff.figures["between_edit_distance"])
    if compared:
        yield _changed_finding(changed, len(compared), change_p_value, limits)
    if critical := _ids(diff for diff in changed if diff.case.critical):
        yield Finding("critical", "review", f"{counted(len(critical), 'critical case')} changed.", critical)
    uncompared = [diff for diff in paired if "is_changed" not in diff.figures]
    if lost := _ids(diff for diff in paired if _has_answer(diff.baseline) and not _has_answer(diff.candidate)):
        yield Finding("answers", "review", f"Only the baseline answered {counted(len(lost))}.", lost)
    if blind := [diff for diff in uncompared if not _has_outputs(diff.baseline)]:
        # Two latency logs are a fair comparison; outputs with nothing to hold them against are not.
        matters = any(
            diff.case.critical if compared else _has_outputs(diff.candidate) or diff.case.critical for diff in blind
        )
        message = f"The baseline has no output for {counted(len(blind))}, so outputs were not compared there."
        yield Finding("answers", "review" if matters else "note", message, _ids(blind))


def _changed_finding(changed: Sequence[CaseDiff], compared: int, p: float | None, limits: GateLimits) -> Finding:
    share, limit = len(changed) / compared, limits.changed_cases
    outcome: Outcome = "note" if changed else "pass"
    if limit is not None and share > limit + TOLERANCE:
        outcome = "review" if p is None or p <= limits.review_p_value else "noise"
    test = "one repeat a side cannot tell change from noise" if p is None else f"change test p = {p:.2g}"
    bound = "" if limit is None else f"limit {100 * limit:g}%, "
    remark = " That is over the limit, but within noise." if outcome == "noise" else ""
    message = f"{len(changed):,} of {counted(compared)} changed ({bound}{test}).{remark}"
    return Finding("changed", outcome, message, _ids(changed), share, limit, p)


def dropped_expectations(paired: Sequence[CaseDiff], baseline_cases: Mapping[str, Case]) -> Iterator[Finding]:
    """The candidate's cases judge both sides, so calls imported without their suite switch rules off."""
    if bare := _ids(diff for diff in paired if _expectations(baseline_cases[diff.case.id]) - _expectations(diff.case)):
        message = (
            f"Only the baseline's run has some expectations of {counted(len(bare))}, so those were not applied. "
            "If the candidate's calls are recorded ones, give them the same suite."
        )
        yield Finding("pairing", "note", message, bare)


def _expectations(case: Case) -> set[str]:
    return {name for name in _EXPECTATIONS if getattr(case, name)}


def strict_findings(paired: Sequence[CaseDiff]) -> Iterator[Finding]:
    if drifted := _ids(diff for diff in paired if diff.figures.get("is_drifted")):
        yield Finding("strict", "block", f"{counted(len(drifted))} drifted in meaning.", drifted)
    rates = (
        (diff, diff.figures["baseline_format_pass_rate"], diff.figures["candidate_format_pass_rate"]) for diff in paired
    )
    if broken := _ids(diff for diff, before, after in rates if after == 0 and (before or 0) > 1 - TOLERANCE):
        message = f"{counted(len(broken))} went from always passing the format to always failing it."
        yield Finding("strict", "block", message, broken)


def fence_remark(paired: Sequence[CaseDiff]) -> str:
    """The usual cause of a fall in format, where it applies."""
    before = [has_code_fence(output.answer) for diff in paired if diff.baseline for output in diff.baseline.outputs]
    after = [has_code_fence(output.answer) for diff in paired if diff.candidate for output in diff.candidate.outputs]
    if sum(after) * len(before) <= sum(before) * len(after):
        return ""
    return (
        f" The candidate has code fences in {sum(after):,} of {counted(len(after), 'output')}, "
        f"the baseline in {sum(before):,} of {len(before):,}."
    )


def caveats(paired: Sequence[CaseDiff], tallies: Mapping[str, Tally], limits: GateLimits) -> Iterator[Finding]:
    if not paired:
        return
    planned = sorted(
        min(diff.baseline.planned, diff.candidate.planned) for diff in paired if diff.baseline and diff.candidate
    )
    repeats = planned[len(planned) // 2]
    if len(paired) < ADVISED_CASES or repeats < ADVISED_REPEATS:
        message = (
            f"With {counted(len(paired))} and {counted(repeats, 'repeat')} a side, small changes can go unseen. "
            f"Aim for at least {ADVISED_CASES} cases and {ADVISED_REPEATS} repeats."
        )
        yield Finding("sample", "note", message)
    if sampled := _ids(diff for diff in paired if "sampled_calls" in diff.figures):
        message = f"Distances come from a sample of calls in {counted(len(sampled))} with very many or long outputs."
        yield Finding("sample", "note", message, sampled)
    if shunned := _ids(diff for diff in paired if diff.is_shunned):
        message = f"The candidate's failures gather in {counted(len(shunned))}; there they count against every rule."
        yield Finding("errors", "note", message, shunned)
    errors = tallies["error_rate"]
    if errors.candidate_total:
        yield Finding("errors", "note", "In the behaviour figures, a failed call counts as wrong.")
    if (gap := (errors.baseline_total - errors.candidate_total) / errors.cases) > (limits.error_rise or 0):
        message = f"The baseline failed {points(gap)} more often, which flatters the candidate's behaviour figures."
        yield Finding("errors", "note", message)

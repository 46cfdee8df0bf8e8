"""Comparing two runs, case by case, and giving a verdict."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from det_pipeline.comparison import reviews
from det_pipeline.comparison.case_diff import CaseDiff, Side, drift_contrast, rate_contrasts
from det_pipeline.comparison.change_test import ChangeTest
from det_pipeline.comparison.contrast import Contrast, Tally
from det_pipeline.comparison.distances import measure_distances
from det_pipeline.comparison.effects import detectable_fall
from det_pipeline.comparison.findings import Finding, gravest_first
from det_pipeline.comparison.latency import latency_findings, record_latency
from det_pipeline.comparison.result import Comparison
from det_pipeline.comparison.rules import critical_findings, suite_findings
from det_pipeline.comparison.shuffles import Shuffler
from det_pipeline.config.gate import GateLimits
from det_pipeline.config.thresholds import Limits
from det_pipeline.metrics.assessment import assess_outputs
from det_pipeline.metrics.behaviour import is_matched_whole
from det_pipeline.metrics.models import Models
from det_pipeline.metrics.replies import Output, RunCalls
from det_pipeline.suite.case import Case

_BATCH_CASES = 250
_DEFAULT_LIMITS = GateLimits()
_DEFAULT_CV_LIMIT = Limits().latency_cv


def compare_calls(
    baseline: RunCalls,
    candidate: RunCalls,
    baseline_cases: Mapping[str, Case],
    candidate_cases: Mapping[str, Case],
    models: Models,
    limits: GateLimits = _DEFAULT_LIMITS,
    strict: bool = False,
    *,
    cv_limit: float | None = _DEFAULT_CV_LIMIT,
    is_timing_reliable: bool = True,
) -> Comparison:
    """Both sides are judged by the candidate's cases. The same calls, in any order, give the same result."""
    diffs = list(_pair(baseline, candidate, baseline_cases, candidate_cases))
    paired = [diff for diff in diffs if diff.pairing == "paired"]
    shuffler = Shuffler.for_calls(sum(calls.planned for run in (baseline, candidate) for calls in run.cases.values()))
    change_test = ChangeTest()
    tallies: dict[str, Tally] = defaultdict(Tally)
    critical: list[Finding] = []
    repeated_calls = 0
    for start in range(0, len(paired), _BATCH_CASES):
        for diff, contrasts, size in _contrast(paired[start : start + _BATCH_CASES], models, shuffler, change_test):
            for figure, contrast in contrasts.items():
                tallies[figure].add(diff.case.id, contrast)
            if diff.case.critical:
                critical += critical_findings(diff.case.id, contrasts, limits)
            repeated_calls += size if size > 1 else 0
    change_p_value = change_test.p_value()
    failed_calls = sum(calls.planned - len(calls.replies) for calls in candidate.cases.values())
    unmatched = _drop_unmatchable_accuracy(paired, tallies)
    findings = [
        *unmatched,
        *reviews.validity_findings(baseline, candidate, diffs),
        *_with_format_cause(list(suite_findings(tallies, limits, failed_calls)), paired),
        *critical,
        *reviews.case_findings(paired, change_p_value, limits),
        *(latency_findings(paired, limits, cv_limit, shuffler) if is_timing_reliable else [_UNTIMED]),
        *reviews.dropped_expectations(paired, baseline_cases),
        *reviews.caveats(paired, tallies, limits),
    ]
    if strict:
        findings = [*map(_made_strict, findings), *reviews.strict_findings(paired)]
    fall = detectable_fall(tallies["exact_match_rate"], repeated_calls) if repeated_calls else None
    return Comparison(gravest_first(findings), change_p_value, fall, strict, diffs)


_UNTIMED = Finding("latency", "not_measured", "Not judged: the client was too busy to time one of the runs.")


def _pair(
    baseline: RunCalls, candidate: RunCalls, baseline_cases: Mapping[str, Case], candidate_cases: Mapping[str, Case]
) -> Iterator[CaseDiff]:
    for case_id in sorted(baseline.cases.keys() | candidate.cases.keys()):
        before, after = baseline.cases.get(case_id), candidate.cases.get(case_id)
        if after is None:
            yield CaseDiff(baseline_cases[case_id], before, None, "baseline_only")
        elif before is None:
            yield CaseDiff(candidate_cases[case_id], None, after, "candidate_only")
        else:
            case, old = candidate_cases[case_id], baseline_cases[case_id]
            yield CaseDiff(case, before, after, "paired" if case is old or case.pairs_with(old) else "input_differs")


def _contrast(
    diffs: Sequence[CaseDiff], models: Models, shuffler: Shuffler, change_test: ChangeTest
) -> Iterator[tuple[CaseDiff, dict[str, Contrast], int]]:
    """Each case with its contrasts, and the number of outputs on its smaller side."""
    sides = {d.case.id: (Side.of(d.baseline), Side.of(d.candidate)) for d in diffs if d.baseline and d.candidate}
    # Where every call failed, a blank output still shows which expectations the case has.
    outputs = {
        case_id: [*before.outputs, *after.outputs] if before.usable or after.usable else [Output("", "")]
        for case_id, (before, after) in sides.items()
    }
    assessed = assess_outputs({diff.case.id: diff.case for diff in diffs}, outputs, models)
    varying = {
        case_id: (before.texts, after.texts)
        for case_id, (before, after) in sides.items()
        if before.texts and after.texts and len(before.texts.keys() | after.texts.keys()) > 1
    }
    distances = dict(measure_distances(varying, models, shuffler))
    is_semantic = models.embedding_model is not None
    for diff in diffs:
        before, after = sides[diff.case.id]
        record_latency(diff)
        contrasts = rate_contrasts(diff, before, after, assessed[diff.case.id], shuffler)
        own = distances.get(diff.case.id)
        contrasts["drifted"] = drift_contrast(diff, before, after, own, is_semantic, shuffler, change_test)
        yield diff, contrasts, min(before.texts.total(), after.texts.total())


def _drop_unmatchable_accuracy(paired: Sequence[CaseDiff], tallies: dict[str, Tally]) -> list[Finding]:
    """A wordy baseline scores nothing against a bare `expected`, and any candidate would look as good or better."""
    if sum(diff.buried_answers for diff in paired) <= 0:
        return []
    tallies["accuracy"] = tallies["extracted_accuracy"]
    for diff in paired:
        if is_matched_whole(diff.case):
            diff.figures.update(baseline_accuracy=None, candidate_accuracy=None)
    message = "Accuracy is not measured where outputs hold more than the bare answer. Set an `answer_pattern`."
    return [Finding("behaviour", "not_measured", message, figure="accuracy")]


def _with_format_cause(findings: list[Finding], paired: Sequence[CaseDiff]) -> list[Finding]:
    for index, finding in enumerate(findings):
        if finding.rule == "format" and finding.outcome in ("block", "review", "noise"):
            findings[index] = replace(finding, message=finding.message + reviews.fence_remark(paired))
            break
    return findings


def _made_strict(finding: Finding) -> Finding:
    if finding.outcome != "review":
        return finding
    return replace(finding, outcome="block", message=f"{finding.message} Under --strict, a review blocks.")

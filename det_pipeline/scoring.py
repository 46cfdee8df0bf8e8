"""Scoring and checking a stored run: its calls in, its derived tables out."""

from det_pipeline.escaping import one_line
from det_pipeline.metrics.latency import timing_figures
from det_pipeline.metrics.models import Models
from det_pipeline.metrics.replies import MIN_USABLE_SHARE, RunCalls, read_calls
from det_pipeline.metrics.roll_up import roll_up
from det_pipeline.metrics.scores import score_cases, score_fields
from det_pipeline.monitoring.checks_data import check_calls, check_validity
from det_pipeline.monitoring.checks_thresholds import check_thresholds
from det_pipeline.project import Project
from det_pipeline.providers.reply import Kind
from det_pipeline.store.metric_tables import CASE_METRICS, CATEGORY_METRICS, CHECK_RESULTS, FIELD_METRICS, RUN_METRICS
from det_pipeline.store.parquet import Row, write_derived
from det_pipeline.store.run import Run


def score_run(project: Project, run: Run) -> None:
    """Calls that fail a data check get no figures."""
    store = project.store
    if any(check["passed"] is False for check in check_calls(store, run)):
        return
    calls = read_calls(store.calls_path(run), store.plan(run))
    scores = score_cases(calls, project.cases_of(run), Models.of(project))
    whole, categories = roll_up(scores.cases)
    pooled = timing_figures([reply for case in calls.cases.values() for reply in case.replies])
    whole |= {name: value for name, value in pooled.items() if name != "latency_cv"}
    whole |= {
        "is_valid": calls.is_valid,
        "latency_dip_p_value": (scores.cases[0] if len(scores.cases) == 1 else scores.pooled_shape).get(
            "latency_dip_p_value"
        ),
        "served_models": sorted(calls.served_models),
        "fingerprints": sorted(calls.fingerprints),
        "embedding_model": project.config.embedding_model,
        "notes": [*_validity_notes(calls), *run.warnings, *_output_notes(calls, scores.cases), *scores.notes],
    }
    checks = check_thresholds(run, project.config.thresholds, whole, categories, scores.cases)
    write_derived(store, run, CHECK_RESULTS, [check_validity(whole), *checks], part="figures")
    write_derived(store, run, CASE_METRICS, scores.cases)
    write_derived(store, run, FIELD_METRICS, score_fields(calls))
    write_derived(store, run, CATEGORY_METRICS, categories)
    # Last, because it marks the run as scored.
    write_derived(store, run, RUN_METRICS, [whole])


def _validity_notes(calls: RunCalls) -> list[str]:
    notes = []
    if not calls.is_valid:
        # Not rounded up to the limit that it missed.
        share = min(calls.usable_share, MIN_USABLE_SHARE - 0.01)
        notes.append(f"Invalid: {share:.0%} of planned calls are usable; {MIN_USABLE_SHARE:.0%} must be.")
    if calls.usable_share < 1:
        notes += [
            f"{count:,} failed attempt(s) ({kind}): {one_line(calls.error_messages[kind], 300)}"
            for kind, count in calls.errors.most_common(len(Kind))
        ]
    return notes


def _output_notes(calls: RunCalls, case_rows: list[Row]) -> list[str]:
    notes = []
    if cut_off := round(sum((row.get("cut_off_rate") or 0) * row["usable_calls"] for row in case_rows)):
        notes.append(f"{cut_off:,} output(s) were cut off, so their endings are not compared. Raise `max_tokens`.")
    if empty := sum(not text.strip() for case in calls.cases.values() for text in case.texts):
        notes.append(f"{empty:,} output(s) are empty. They count as outputs, and agree with each other.")
    for what, seen in (("served model", calls.served_models), ("fingerprint", calls.fingerprints)):
        if len(seen) > 1:
            shares = ", ".join(f"{one_line(name)} ({count:,} calls)" for name, count in seen.most_common(5))
            notes.append(f"The {what} changed within this run: {shares}.")
    if sampled := sum(row.get("sampled_pairs") is not None for row in case_rows):
        notes.append(f"In {sampled:,} case(s), distances come from a sample of pairs: see `sampled_pairs`.")
    if all(row.get("exact_match_rate") is None for row in case_rows):
        notes.append("Stability is not measured: no case has two usable outputs.")
    return notes

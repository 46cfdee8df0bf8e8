"""Drift incidents: feeding runs to the detector, and putting what it finds into words."""

from collections.abc import Callable
from datetime import date
from functools import cache, cached_property

from det_pipeline.metrics.replies import read_calls
from det_pipeline.monitoring.drift import RECENT_NIGHTS, Finding, find_drift, has_lost_its_cases, has_recovered
from det_pipeline.monitoring.ledger import Ledger, OpenDrift
from det_pipeline.monitoring.nights import CaseNight, Nights
from det_pipeline.project import Project
from det_pipeline.store.folder import Store
from det_pipeline.store.run import Run, version_key
from det_pipeline.suite.snapshot import Snapshot

_WORDING = {
    "exact_match_rate": "exact-match rate fell from {0.usual:.1%} to {0.observed:.1%}",
    "pairwise_match_rate": "pairwise match rate fell from {0.usual:.1%} to {0.observed:.1%}",
    "reference_distance": "squared edit distance to the reference outputs rose from {0.usual:.3f} to {0.observed:.3f}",
    "new_output_rate": "the share of calls with a new output rose from {0.usual:.1%} to {0.observed:.1%}",
}


class DriftFollower:
    """Keeps a version's nights in a cache file, so that a new night costs the same after a year."""

    def __init__(self, project: Project, ledger: Ledger) -> None:
        self._limits, self._store, self._ledger = project.config.drift, project.store, ledger
        self._path = project.store.root / "cache" / "drift" / f"{version_key(ledger.model_version)}.nights"
        self._snapshot: Callable[[str], Snapshot] = cache(project.store.snapshot)

    @cached_property
    def _nights(self) -> Nights:
        run_ids = self._ledger.progress.drift_run_ids
        if self._path.exists() and (cached := Nights.load(self._path)).run_ids == run_ids:
            return cached
        nights = Nights()
        for run_id in run_ids:
            self._add(nights, self._store.run(self._ledger.model_version, run_id))
        return nights

    def _add(self, nights: Nights, run: Run) -> None:
        cases = self._snapshot(run.snapshot_id).cases
        called = read_calls(self._store.calls_path(run), self._store.plan(run)).cases
        night = {name: CaseNight(cases[name].input_hash, calls.planned, calls.texts) for name, calls in called.items()}
        nights.add(run.run_id, run.day, night)

    def follow(self, run: Run) -> None:
        ledger, progress, nights = self._ledger, self._ledger.progress, self._nights
        if run.day < ledger.normal_from:
            return
        self._add(nights, run)
        progress.drift_run_ids.append(run.run_id)
        past, drift = progress.drift_spans, progress.drift
        if drift is None:
            if found := find_drift(nights, self._limits, past):
                self._open(run, found)
        elif has_lost_its_cases(nights, drift.began_day):
            progress.drift = None
            ledger.end("drift", run.day, "The suite no longer has the cases that drifted.")
        elif has_recovered(nights, self._limits, past, drift.rule, drift.began_day, drift.figures):
            past.append((drift.began_day, run.day))
            progress.drift = None
            ledger.end("drift", run.day, f"The last {RECENT_NIGHTS[drift.rule]} nights are back at the usual figures.")

    def _open(self, run: Run, found: Finding) -> None:
        figures = [shift.figure for shift in found.shifts]
        self._ledger.progress.drift = OpenDrift(rule=found.rule, began_day=found.began_day, figures=figures)
        changes = "; ".join(_WORDING[shift.metric].format(shift) for shift in found.shifts)
        self._ledger.open(
            "drift",
            run.day,
            f"A {found.rule}: {changes} (mean of the last {RECENT_NIGHTS[found.rule]} nights).",
            ", ".join(shift.metric for shift in found.shifts),
            began_day=found.began_day,
            run_id=run.run_id,
            observed=found.shifts[0].observed,
            expected=found.shifts[0].usual,
            case_ids=found.case_ids,
        )

    def restart(self, day: date) -> None:
        """An edited version is no longer held to its past."""
        progress = self._ledger.progress
        progress.drift_run_ids, progress.drift_spans, progress.drift = [], [], None
        self._nights = Nights()
        self._ledger.end("drift", day, "The version was edited, so its history starts again.")

    def save(self) -> None:
        self._nights.save(self._path)


def accept_drift(store: Store, ledger: Ledger) -> None:
    """Start the history again from the latest nights that show the drift."""
    progress = ledger.progress
    if progress.drift is None:
        return
    runs = [store.run(ledger.model_version, run_id) for run_id in progress.drift_run_ids]
    # A week is enough to detect from the next night on, and leaves out most of a slide.
    days = sorted({run.day for run in runs if run.day >= progress.drift.began_day})
    ledger.normal_from = days[-RECENT_NIGHTS["slide"] :][0]
    progress.drift_run_ids = [run.run_id for run in runs if run.day >= ledger.normal_from]
    progress.drift_spans, progress.drift = [], None

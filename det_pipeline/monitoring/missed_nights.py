"""Nights with no run. The daemon knows that a run was due; without it, three days in a row show a habit."""

from datetime import datetime, timedelta

from det_pipeline.monitoring.ledger import Ledger
from det_pipeline.project import Project
from det_pipeline.store.run import Run

HABIT_DAYS = 3


def monitored_versions(project: Project) -> list[str]:
    """The baseline first, so that the others have a run to be compared with."""
    names = [name for name, version in project.versions.items() if version.monitor]
    return sorted(names, key=lambda name: name != project.config.baseline)


def check_missed(project: Project, ledger: Ledger, moment: datetime) -> None:
    """Open an incident if no run had started by `moment` although one was due."""
    hours = project.config.alerts.missed_after_hours
    if hours is None or ledger.model_version not in monitored_versions(project):
        ledger.scheduled_at = None
        ledger.end("missed_run", moment.date(), "Nightly runs of this version are no longer expected.")
        return
    starts = ledger.sampled_at
    is_habit = len(starts) == HABIT_DAYS and (starts[-1].date() - starts[0].date()).days == HABIT_DAYS - 1
    if not (ledger.scheduled_at or is_habit):
        return
    since = max(filter(None, [ledger.scheduled_at, *starts]))
    # Without a schedule, a run that is merely later in the day than yesterday's has missed nothing.
    is_late = ledger.scheduled_at or (moment.date() - since.date()).days > 1
    if is_late and moment - since > timedelta(hours=hours):
        last = f"The last started at {starts[-1]:%Y-%m-%d %H:%M} UTC." if starts else "There has been none yet."
        waited = (moment - since) / timedelta(hours=1)
        message = f"No run for {waited:.0f} hours. {last}"
        ledger.open("missed_run", since.date() + timedelta(days=1), message, observed=waited, expected=hours)


def follow_start(project: Project, ledger: Ledger, run: Run) -> None:
    """A sampled run has started, whatever comes of it. Under cron only this shows the gap before it."""
    if ledger.sampled_at and run.started_at <= ledger.sampled_at[-1]:
        return
    check_missed(project, ledger, run.started_at)
    ledger.end("missed_run", run.day, f"A run started at {run.started_at:%Y-%m-%d %H:%M} UTC.")
    earlier_days = [start for start in ledger.sampled_at if start.date() != run.day]
    ledger.sampled_at = [*earlier_days, run.started_at][-HABIT_DAYS:]

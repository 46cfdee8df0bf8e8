"""Catching a version up: sampling it today on what the baseline was asked on recent days."""

from collections.abc import Sequence
from datetime import timedelta

from det_pipeline.comparison.links import Link, save_link, usable_runs
from det_pipeline.project import Project
from det_pipeline.sampling.progress import Progress
from det_pipeline.sampling.request import RunRequest
from det_pipeline.sampling.runs import sample
from det_pipeline.store.run import Run, today


def baseline_runs(project: Project, baseline: str | None, days: int) -> list[Run]:
    """The full runs of today and the `days` before it, oldest first."""
    runs = usable_runs(project.store.runs(baseline), smoke=False) if baseline else []
    return [run for run in runs if today() - run.day <= timedelta(days)]


def backfill_requests(project: Project, name: str, baselines: Sequence[Run]) -> list[RunRequest]:
    """The current suite, then each earlier snapshot's cases that no request before it holds."""
    requests = [project.request(name)]
    for snapshot_id in dict.fromkeys(run.snapshot_id for run in reversed(baselines)):
        snapshot = project.store.snapshot(snapshot_id)
        # A case that was imported without its prompt cannot be sent.
        missing = {key: case for key, case in snapshot.cases.items() if case.input_hash is not None}
        for case in (case for request in requests for case in request.cases):
            if case.id in missing and case.pairs_with(missing[case.id]):
                del missing[case.id]
        if missing:
            cases = list(missing.values())
            requests.append(RunRequest(name, project.version(name), snapshot, cases, "backfill", project.root))
    return requests


def sample_backfill(project: Project, name: str, baselines: Sequence[Run], progress: Progress | None) -> list[Run]:
    """Sample, and link the run on the current suite, which comes first, to each baseline run."""
    runs = sample(project.store, backfill_requests(project, name, baselines), project.config.sampling, progress)
    for baseline in baselines:
        is_current = baseline.snapshot_id == runs[0].snapshot_id
        earlier = None if is_current else [run.run_id for run in runs[1:]]
        save_link(project.store, runs[0], Link.to(baseline, backfill_run_ids=earlier))
    return runs

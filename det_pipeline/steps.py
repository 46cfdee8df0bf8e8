"""What each asset does for one version and day."""

from datetime import date

from det_pipeline.monitoring.incidents import recording_failure
from det_pipeline.outcome import run_figures
from det_pipeline.project import Project
from det_pipeline.sampling.progress import Progress
from det_pipeline.sampling.request import RunRequest, resumable_run
from det_pipeline.sampling.runs import sample
from det_pipeline.store.run import Run, today


def finished_runs(project: Project, version: str, day: date) -> list[Run]:
    return [run for run in project.store.runs(version, day) if run.is_finished]


def run_in_focus(project: Project, version: str, day: date) -> Run | None:
    """The run that a partition's checks speak of: the one just made, else the day's last."""
    runs = finished_runs(project, version, day)
    ranked = sorted(runs, key=lambda run: (run.kind != "diagnostic", not project.store.is_settled(run)))
    return ranked[-1] if ranked else None


def day_to_sample(project: Project, request: RunRequest) -> date:
    """Today, unless a run from before midnight is waiting to be finished."""
    waiting = resumable_run(project.store, request, project.config.sampling)
    return waiting.day if waiting else today()


def sample_run(project: Project, request: RunRequest, day: date, progress: Progress | None) -> Run:
    with recording_failure(project, [request.name]):
        return sample(project.store, [request], project.config.sampling, progress, day)[0]


def score_day(project: Project, version: str, day: date, rescore: bool) -> None:
    from det_pipeline.scoring import score_run

    store = project.store
    runs = finished_runs(project, version, day)
    # Sampling closes the runs that were abandoned on earlier days, and nothing else would score them.
    abandoned = [run for run in store.unsettled_runs(version) if run.status == "incomplete" and run.day != day]
    for run in (*abandoned, *runs):
        if rescore or not store.is_settled(run) or run_figures(store, run) is None:
            score_run(project, run)
    for run in abandoned:
        store.settle(run)


def diff_day(project: Project, version: str, day: date, rescore: bool, settle: bool) -> None:
    """The last step of a partition: once it is settled, the next materialisation samples afresh."""
    from det_pipeline.comparison.stored import diff_run

    for run in finished_runs(project, version, day):
        diff_run(project, run, rescore)
        if settle:
            project.store.settle(run)

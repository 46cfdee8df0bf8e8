"""The diagnosis that stored calls allow, with no model call."""

from collections.abc import Sequence

from det_pipeline.diagnosis.calls import Call, load_calls, varying_cases
from det_pipeline.diagnosis.finding import Finding, Result
from det_pipeline.diagnosis.latency_causes import latency_causes
from det_pipeline.diagnosis.output_causes import recorded_causes
from det_pipeline.diagnosis.text_causes import temperature_cause, text_causes
from det_pipeline.errors import InputError
from det_pipeline.project import Project
from det_pipeline.store.run import Run


def run_to_diagnose(project: Project, version: str, run_id: str | None = None) -> Run:
    """The named run; else the latest complete one of the whole suite; else the latest that has calls."""
    runs = [run for run in project.store.runs(version) if run.is_finished and run.kind != "diagnostic"]
    if run_id:
        runs = [run for run in runs if run.run_id == run_id]
    if not runs:
        missing = f"no finished run {run_id}" if run_id else "no finished run"
        raise InputError(f"'{version}' has {missing}. Make one with `det-pipeline run` or `det-pipeline import`.")
    return max(reversed(runs), key=lambda run: run.kind == "full" and run.status == "complete")


def stored_results(project: Project, run: Run, calls: Sequence[Call]) -> list[Result]:
    """What was found and what was dismissed."""
    results: list[Result] = []
    if varying := varying_cases(calls):
        cases = project.store.snapshot(run.snapshot_id).cases
        results += temperature_cause(run.definition, [cases[case_id].params or {} for case_id in varying])
        results += [*recorded_causes(varying), *text_causes(varying)]
    return [*results, *latency_causes(calls)]


def stored_findings(project: Project, run: Run) -> list[Finding]:
    """The causes of a finished run's variation. An empty list means that none was found."""
    results = stored_results(project, run, load_calls(project.store.calls_path(run)))
    return [result for result in results if isinstance(result, Finding)]

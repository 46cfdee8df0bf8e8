"""`det-pipeline diagnose`."""

import sys
from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from det_pipeline.cli.terminal import config_option, current_project, format_option, print_json, say, tell
from det_pipeline.errors import ExitCode, PipelineError
from det_pipeline.escaping import one_line

if TYPE_CHECKING:
    from det_pipeline.diagnosis.calls import Call
    from det_pipeline.diagnosis.finding import Result
    from det_pipeline.project import Project
    from det_pipeline.store.run import Run


@click.command("diagnose")
@click.argument("version")
@click.option("--run-id", help="The run to examine. Default: the latest of the whole suite.")
@click.option(
    "--experiment/--no-experiment",
    default=None,
    help="Make about 100 new calls, one at a time and under load. Default: when outputs vary.",
)
@click.option("--verbose", "-v", is_flag=True, help="Also say why each other cause was dismissed.")
@format_option()
@config_option
def command(version: str, run_id: str | None, experiment: bool | None, verbose: bool, output_format: str) -> ExitCode:
    """Find why a version's outputs or latency vary, and what to change.

    Stored calls are examined first. The experiment states its cost, and in a terminal asks before it starts.
    """
    project = current_project()
    project.known_version(version)

    from det_pipeline.diagnosis.calls import load_calls, varying_cases
    from det_pipeline.diagnosis.finding import Finding
    from det_pipeline.diagnosis.stored import run_to_diagnose, stored_results

    run = run_to_diagnose(project, version, run_id)
    calls = load_calls(project.store.calls_path(run))
    usable = [call for call in calls if not call.is_replay]
    if not any(call.text is not None or call.latency_ms for call in usable):
        raise PipelineError(f"Run {run.run_id} of '{version}' has no usable call. See `error` in the table `calls`.")
    results, varying = stored_results(project, run, calls), varying_cases(calls)
    trial: dict[str, Any] = {
        "was_run": False,
        "reason": "It was turned off." if experiment is False else "No output varied.",
    }
    if experiment or (experiment is None and varying):
        trial = _try_experiment(project, run, calls, results, should_ask=experiment is None)
    diagnosis = {
        "model_version": version,
        "run_id": run.run_id,
        "planned_calls": run.planned_calls,
        "usable_calls": len(usable),
        "cases": len({call.case_id for call in calls}),
        "varying_cases": len(varying),
        "findings": [asdict(result) for result in results if isinstance(result, Finding)],
        "dismissed": [asdict(result) for result in results if not isinstance(result, Finding)],
        "experiment": trial,
    }
    outputs = Counter(call.case_id for call in calls if call.text is not None)
    diagnosis["summary"] = _summary(diagnosis, sum(count > 1 for count in outputs.values()))
    if output_format == "json":
        print_json(diagnosis)
    else:
        _print(diagnosis, verbose)
    return ExitCode.FINE


def _try_experiment(
    project: "Project", run: "Run", calls: "list[Call]", results: "list[Result]", should_ask: bool
) -> dict[str, Any]:
    """Add its result to `results`. What the stored calls showed stands even if it cannot be run."""
    from det_pipeline.cli.progress import terminal_progress
    from det_pipeline.diagnosis.experiment import plan_experiment, run_experiment

    try:
        plan = plan_experiment(project, run, calls)
        unknown = "Its cost is unknown without `prices` and token counts"
        cost = unknown if plan.cost is None else f"It will cost about {plan.cost:.4f}"
        tell(
            f"Experiment: {plan.calls} calls on {len(plan.request.cases)} of the least stable cases, half of them "
            f"one at a time and half {plan.load} at once. {cost}."
        )
        if should_ask and sys.stdin.isatty() and not click.confirm("Run it?", default=True, err=True):
            return {"was_run": False, "reason": "It was declined."}
        with terminal_progress() as progress:
            results.append(run_experiment(project.store, plan, progress))
    except PipelineError as error:
        return {"was_run": False, "reason": str(error)}
    return {"was_run": True, "calls": plan.calls, "estimated_cost": plan.cost}


def _summary(diagnosis: dict[str, Any], repeated_cases: int) -> str:
    """A case with one output cannot vary, so it is not counted as stable."""
    causes = [f"{finding['cause']} ({finding['subject']})" for finding in diagnosis["findings"]]
    varying = diagnosis["varying_cases"]
    seen = f"Outputs vary in {varying:,} of {repeated_cases:,} cases." if repeated_cases else "No output was repeated."
    if diagnosis["usable_calls"] < diagnosis["planned_calls"]:
        seen = f"Only {diagnosis['usable_calls']:,} of {diagnosis['planned_calls']:,} planned calls are usable. {seen}"
    if not causes:
        return f"{seen} No cause found."
    is_unexplained = varying and all(finding["subject"] != "output" for finding in diagnosis["findings"])
    return f"{seen}{' No cause found for that.' if is_unexplained else ''} Found: {', '.join(causes)}."


def _print(diagnosis: dict[str, Any], verbose: bool) -> None:
    say(f"{one_line(diagnosis['model_version'])}, run {diagnosis['run_id']}. {diagnosis['summary']}")
    for finding in diagnosis["findings"]:
        say(f"\n{finding['summary']}", "yellow")
        say(f"  Evidence: {finding['evidence']}")
        if finding["case_ids"]:
            say(f"  Cases:    {', '.join(one_line(case_id, 40) for case_id in finding['case_ids'])}")
        say(f"  Change:   {finding['advice']}")
    shown = [each for each in diagnosis["dismissed"] if verbose or each["is_notable"]]
    if shown:
        say("\nDismissed:")
    for dismissal in shown:
        say(f"  {dismissal['cause']} ({dismissal['subject']}): {dismissal['reason']}")
    if not diagnosis["experiment"]["was_run"]:
        say(f"\nThe experiment was not run. {diagnosis['experiment']['reason']}")
    if hidden := len(diagnosis["dismissed"]) - len(shown):
        say(f"\n{hidden} other causes were looked for and dismissed; --verbose says why.")

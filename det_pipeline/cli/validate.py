"""`det-pipeline validate`."""

from typing import TYPE_CHECKING, Any

import click

from det_pipeline.cli.terminal import config_option, current_project, format_option, print_json, print_table, say, tell
from det_pipeline.errors import ExitCode
from det_pipeline.escaping import one_line

if TYPE_CHECKING:
    from det_pipeline.project import Project


@click.command("validate")
@format_option()
@config_option
def command(output_format: str) -> ExitCode:
    """Check the project, and print the calls that a run would make."""
    from det_pipeline.sampling.preflight import check_request
    from det_pipeline.suite.advice import suite_warnings

    project = current_project()
    snapshot, sampling = project.snapshot, project.config.sampling
    project.check_references()
    warnings = list(suite_warnings(snapshot, project.versions, sampling.repeats))
    for name in project.versions:
        warnings += check_request(project.request(name), sampling)
    plans = [_plan(project, name) for name in project.versions]
    calls = sum(plan["calls"] for plan in plans if plan["is_monitored"])
    if output_format == "json":
        summary = {"snapshot_id": snapshot.id, "cases": len(snapshot.cases), "calls": calls}
        print_json(summary | {"versions": plans, "warnings": warnings})
        return ExitCode.FINE
    say(f"{len(snapshot.cases):,} cases, snapshot {snapshot.id}. `det-pipeline run` would make {calls:,} calls.")
    if plans:
        print_table(["Version", "Monitored", "Calls", "With --smoke", "Estimated cost"], map(_cells, plans))
    for warning in warnings:
        tell(f"Warning: {warning}", "yellow")
    return ExitCode.FINE


def _plan(project: "Project", name: str) -> dict[str, Any]:
    from det_pipeline.estimate import estimated_cost
    from det_pipeline.sampling.request import planned_calls

    full, smoke = (
        planned_calls(project.request(name, smoke).cases, project.config.sampling) for smoke in (False, True)
    )
    return {
        "model_version": name,
        "is_monitored": project.versions[name].monitor,
        "calls": sum(full.values()),
        "smoke_calls": sum(smoke.values()),
        "estimated_cost": estimated_cost(project, name, full),
    }


def _cells(plan: dict[str, Any]) -> list[str]:
    cost = plan["estimated_cost"]
    return [
        one_line(plan["model_version"]),
        "yes" if plan["is_monitored"] else "no",
        f"{plan['calls']:,}",
        f"{plan['smoke_calls']:,}",
        "needs prices and one run" if cost is None else f"{cost:,.4f}",
    ]

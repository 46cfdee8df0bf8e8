"""det-pipeline alerts"""

from typing import TYPE_CHECKING

import click

from det_pipeline.cli.terminal import config_option, current_project, format_option, print_json, print_table, say, tell
from det_pipeline.errors import ExitCode, InputError

if TYPE_CHECKING:
    from det_pipeline.project import Project


@click.group("alerts", invoke_without_command=True)
@click.option("--all", "show_all", is_flag=True, help="Also list the incidents that have ended.")
@config_option
@format_option()
def command(show_all: bool, output_format: str) -> None:
    """List open incidents, accept one as normal, or test the alert channels."""
    if click.get_current_context().invoked_subcommand:
        return
    from det_pipeline.monitoring.delivery import alert_rows

    rows = [row for row in alert_rows(current_project().store) if show_all or row["is_open"]]
    if output_format == "json":
        print_json(rows)
    elif rows:
        shown = ("incident_id", "model_version", "kind", "began_day", "resolved_day", "message")
        cells = ([str(row[name] or "") for name in shown] for row in rows)
        print_table(("Incident", "Version", "Kind", "Since", "Ended", "What"), cells)
    else:
        say("No incidents." if show_all else "No open incidents.")


@command.command()
@click.argument("name", metavar="VERSION_OR_INCIDENT")
@config_option
def accept(name: str) -> ExitCode:
    """Make a version's drift or changed served model the new normal, or end one incident by its id."""
    from det_pipeline.monitoring.incidents import accept

    project = current_project()
    for incident in accept(project, name):
        say(f"Ended {incident.kind} incident {incident.incident_id} of {incident.model_version}.")
        if incident.kind == "threshold":
            tell("The next run that breaches this limit opens it again; `det-pipeline thresholds` proposes others.")
    _deliver_and_publish(project)
    return ExitCode.FINE


@command.command()
@config_option
def check() -> ExitCode:
    """Look for missed nights and send what is due, with no model call. For cron, where no daemon does it."""
    from det_pipeline.monitoring.incidents import update_incidents

    project = current_project()
    update_incidents(project)
    return _deliver_and_publish(project)


@command.command()
@config_option
def test() -> ExitCode:
    """Send a test message to every alert channel."""
    from det_pipeline.monitoring.channels import broadcast, read_channels
    from det_pipeline.monitoring.messages import make_message

    project = current_project()
    if not (channels := read_channels(project)):
        raise InputError(f"There is no alert channel. Put Apprise URLs in ${project.config.alerts.urls_env}.")
    problems = broadcast(project, make_message("det-pipeline test", ["Alerts will arrive here."]))
    say(f"{len(channels) - len(problems)} of {len(channels)} channels took the message.")
    return _report(problems)


def _deliver_and_publish(project: "Project") -> ExitCode:
    from det_pipeline.monitoring.delivery import deliver
    from det_pipeline.store.warehouse import publish

    problems = deliver(project)
    if put_off := publish(project):
        tell(put_off, "yellow")
    return _report(problems)


def _report(problems: list[str]) -> ExitCode:
    for problem in problems:
        tell(problem, "red")
    return ExitCode.NO_MEASUREMENT if problems else ExitCode.FINE

"""`det-pipeline ui`."""

import os
import sys

import click

from det_pipeline.cli.terminal import config_option, current_project, tell


@click.command("ui")
@click.option("--monitor", is_flag=True, help="Also start the daemon: nightly runs, which spend money, and alerts.")
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
@config_option
def command(monitor: bool, port: int) -> None:
    """Open Dagster's UI on this machine's loopback address."""
    project = current_project()

    from det_pipeline.cli.bridge import ui_command
    from det_pipeline.project import CONFIG_VARIABLE

    arguments, home = ui_command(project, monitor)
    tell(f"Dagster's UI will be at http://127.0.0.1:{port}. Ctrl-C stops it.")
    if not monitor:
        tell("Schedules, alerts and backfills of several partitions need the daemon: add --monitor.")
    environment = {**os.environ, "DAGSTER_HOME": str(home), CONFIG_VARIABLE: str(project.locator)}
    location = ["--module-name", "det_pipeline.assets.location", "--host", "127.0.0.1", "--port", str(port)]
    # Becoming that process leaves signals and the exit code to Dagster.
    os.execve(sys.executable, [sys.executable, "-m", *arguments, *location], environment)

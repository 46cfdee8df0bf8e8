"""`det-pipeline report`."""

from pathlib import Path

import click

from det_pipeline.cli.terminal import config_option, current_project, format_option, print_json, say
from det_pipeline.errors import ExitCode


@click.command("report")
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Default: data/report.html.")
@click.option("--days", type=click.IntRange(2, 366), default=90, show_default=True, help="How far back trends go.")
@format_option()
@config_option
def command(output: Path | None, days: int, output_format: str) -> ExitCode:
    """Write the HTML report: one file that opens offline."""
    from det_pipeline.report.write import write_report

    path = write_report(current_project(), output, days)
    if output_format == "json":
        print_json({"path": path})
    else:
        say(str(path))
    return ExitCode.FINE

"""`det-pipeline import`."""

from datetime import datetime
from pathlib import Path

import click

from det_pipeline.cli.terminal import config_option, current_project, format_option, tell
from det_pipeline.errors import ExitCode, InputError


def _renames(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if wrong := next((pair for pair in pairs if "=" not in pair), None):
        raise click.BadParameter(f"'{wrong}' must have the form OURS=THEIRS, as in output=response.")
    return {ours.strip().lower(): theirs.strip() for ours, _, theirs in (pair.partition("=") for pair in pairs)}


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--suite", type=click.Path(path_type=Path), help="A suite with the cases' schemas and expectations.")
@click.option("--version", help="Name for the calls; in a file of several models, the one to import.")
@click.option("--column", "columns", multiple=True, metavar="OURS=THEIRS", callback=_renames, help="Name your column.")
@click.option("--day", type=click.DateTime(["%Y-%m-%d"]), help="Day to file the run under. Default: its first call's.")
@click.option("--split-days", is_flag=True, help="For a log: one run per version and UTC day.")
@click.option("--encoding", help="Of the file, if it is not UTF-8: utf-16, gbk, windows-1252...")
@click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read timestamps such as 01/02/2024.")
@format_option()
@config_option
def command(
    file: Path,
    suite: Path | None,
    version: str | None,
    columns: dict[str, str],
    day: datetime | None,
    split_days: bool,
    encoding: str | None,
    date_order: str | None,
    output_format: str,
) -> ExitCode:
    """Score, check and publish recorded calls.

    FILE has the columns case_id, model and output, as CSV, TSV, XLSX, JSON or JSONL, gzipped or not; or it is
    promptfoo's JSON results or an Inspect log. Importing the same calls again adds nothing.
    """
    from det_pipeline.importing.import_file import import_file
    from det_pipeline.importing.read import ReadOptions

    if day and split_days:
        raise InputError("--day files all calls under one day, and --split-days under their own. Pass only one.")
    project = current_project()
    options = ReadOptions(columns, encoding or project.config.encoding, date_order, version)
    imported = import_file(project, file, options, suite, day.date() if day else None, split_days)
    for warning in imported.warnings:
        tell(warning, "yellow")
    if known := len(imported.runs) - len(imported.fresh):
        tell(f"{known} run(s) were imported before, and nothing was added to them.")

    from det_pipeline.cli.bridge import open_pipeline
    from det_pipeline.cli.summary import print_outcomes
    from det_pipeline.outcome import Outcome

    with open_pipeline(project) as pipeline:
        pipeline.score(imported.fresh)
    outcomes = [Outcome.of(project.store, run) for run in imported.runs]
    print_outcomes(outcomes, output_format)
    is_measured = any(outcome.exit_code != ExitCode.NO_MEASUREMENT for outcome in outcomes)
    return ExitCode.FINE if is_measured else ExitCode.NO_MEASUREMENT

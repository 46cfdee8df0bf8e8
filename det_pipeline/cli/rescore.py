"""`det-pipeline rescore`."""

from datetime import datetime

import click

from det_pipeline.cli.terminal import config_option, current_project, format_option
from det_pipeline.errors import ExitCode, InputError, PipelineError

_DAY = click.DateTime(["%Y-%m-%d"])


@click.command("rescore")
@click.argument("versions", nargs=-1, metavar="[VERSION]...")
@click.option("--from", "first", type=_DAY, help="First day. Default: the earliest.")
@click.option("--to", "last", type=_DAY, help="Last day. Default: today.")
@format_option()
@config_option
def command(versions: tuple[str, ...], first: datetime | None, last: datetime | None, output_format: str) -> ExitCode:
    """Rebuild figures, checks and diffs from the stored calls.

    Calls no model and notifies nobody. Use it after changing thresholds, `case_defaults` or the embedding model.
    """
    if first and last and first > last:
        raise InputError("--from is later than --to. Swap them.")
    project = current_project()
    runs = [
        run
        for name in map(project.known_version, dict.fromkeys(versions) or project.store.versions())
        for run in project.store.runs(name)
        if run.is_finished and (first is None or run.day >= first.date()) and (last is None or run.day <= last.date())
    ]
    if not runs:
        raise PipelineError(f"{project.store.root} has no finished run in that range. Widen it, or `run` first.")

    from det_pipeline.cli.bridge import open_pipeline
    from det_pipeline.cli.summary import print_outcomes
    from det_pipeline.outcome import Outcome

    with open_pipeline(project, rescore=True) as pipeline:
        pipeline.score(runs)
    print_outcomes([Outcome.of(project.store, run) for run in runs], output_format)
    return ExitCode.FINE

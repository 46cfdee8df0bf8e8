"""`det-pipeline run`."""

from typing import TYPE_CHECKING

import click

from det_pipeline.cli.terminal import config_option, current_project, format_option, tell
from det_pipeline.errors import ExitCode, InputError, PipelineError

if TYPE_CHECKING:
    from det_pipeline.project import Project


@click.command("run")
@click.argument("versions", nargs=-1, metavar="[VERSION]...")
@click.option("--smoke", is_flag=True, help="Only the smoke subset of the suite.")
@format_option()
@config_option
def command(versions: tuple[str, ...], smoke: bool, output_format: str) -> ExitCode:
    """Sample, score, check and publish.

    With no VERSION, runs every monitored one. An unfinished run is resumed; a finished one is never replayed.
    """
    project = current_project()
    names = _versions_to_run(project, versions, smoke)

    from det_pipeline.cli.bridge import open_pipeline
    from det_pipeline.cli.summary import print_outcomes
    from det_pipeline.outcome import Outcome

    outcomes, errors = [], []
    with open_pipeline(project) as pipeline:
        for name in names:
            try:
                outcomes.append(Outcome.of(project.store, pipeline.sample(name, smoke)))
            except PipelineError as error:
                # One provider's trouble must not cost the others their night.
                errors.append(error)
    print_outcomes(outcomes, output_format)
    for failure in errors:
        tell(f"Error: {failure}", "red")
    return max([outcome.exit_code for outcome in outcomes] + [error.exit_code for error in errors])


def _versions_to_run(project: "Project", named: tuple[str, ...], smoke: bool) -> list[str]:
    """The baseline first, so that the others have a run to be compared with. All are checked before any is paid for."""
    from det_pipeline.sampling.preflight import check_request

    monitored = [name for name, version in project.versions.items() if version.monitor]
    names = sorted(dict.fromkeys(named or monitored), key=lambda name: name != project.config.baseline)
    project.check_references()
    for name in names:
        check_request(project.request(name, smoke), project.config.sampling)
    if not names:
        raise InputError(f"{project.config_path} has no monitored version. Add one under `versions`, or name one.")
    return names

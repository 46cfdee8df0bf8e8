"""det-pipeline thresholds"""

from dataclasses import asdict

import click

from det_pipeline.cli.terminal import config_option, current_project, format_option, print_json, say, tell
from det_pipeline.errors import ExitCode


@click.command("thresholds")
@click.argument("version")
@config_option
@format_option()
def command(version: str, output_format: str) -> ExitCode:
    """Propose alert thresholds from a version's history, as YAML to paste into monitor.yaml."""
    import yaml

    from det_pipeline.monitoring.proposal import ENOUGH_RUNS, propose_thresholds

    project = current_project()
    proposals = propose_thresholds(project, project.known_version(version))
    if output_format == "json":
        print_json([asdict(proposal) for proposal in proposals])
        return ExitCode.FINE

    for one in proposals:
        say(
            f"# {one.metric}: mean {one.mean:.3f}, worst {one.worst:.3f}; "
            f"{one.breaches} of {one.runs} runs breach the present limit of {one.current:g}"
        )
    if changed := {one.metric: one.proposed for one in proposals if one.proposed != one.current}:
        own = project.config.thresholds.versions.get(version)
        limits = (own.model_dump(exclude_unset=True) if own else {}) | changed
        say(
            yaml.safe_dump(
                {"thresholds": {"versions": {version: limits}}}, sort_keys=False, allow_unicode=True
            ).rstrip()
        )
    else:
        say("# The present limits suit this history.")
    if max((one.runs for one in proposals), default=0) < ENOUGH_RUNS:
        tell(f"These rest on fewer than {ENOUGH_RUNS} runs, so they are wide. Ask again after a week.", "yellow")
    return ExitCode.FINE

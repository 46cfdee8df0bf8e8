"""`det-pipeline gate`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from det_pipeline.cli.terminal import config_option, current_project, format_option, print_json, print_table, say
from det_pipeline.errors import ExitCode
from det_pipeline.escaping import one_line

if TYPE_CHECKING:
    from det_pipeline.comparison.gate import Contender, GateResult
    from det_pipeline.project import Project
    from det_pipeline.store.run import Run

_COLOURS = {"pass": "green", "review": "yellow", "block": "red", "invalid": "red"}


@click.command("gate")
@click.argument("candidate")
@click.option("--baseline", metavar="VERSION", help="The version to compare with. Default: `baseline` of the config.")
@click.option(
    "--baseline-config",
    type=click.Path(exists=True, path_type=Path),
    help="Take the baseline's definition from this monitor.yaml of another checkout.",
)
@click.option("--strict", is_flag=True, help="Block on a review, one drifted case, or one that lost its format.")
@click.option("--smoke", is_flag=True, help="Only the smoke subset of the suite.")
@click.option("--run", "run_both", is_flag=True, help="Sample both versions first, interleaved.")
@click.option("--run-candidate", is_flag=True, help="Sample the candidate first, and use the baseline's stored run.")
@format_option("markdown", "junit")
@config_option
def command(
    candidate: str,
    baseline: str | None,
    baseline_config: Path | None,
    strict: bool,
    smoke: bool,
    run_both: bool,
    run_candidate: bool,
    output_format: str,
) -> ExitCode:
    """Say whether a version may replace the baseline.

    Judges the latest comparable runs. Exit codes: 0 pass, 1 block, 3 review, 4 invalid.
    """
    project = current_project()

    from det_pipeline.cli.bridge import open_pipeline
    from det_pipeline.comparison.approvals import read_approvals
    from det_pipeline.comparison.gate import check_baseline_is_stored, contenders, run_gate

    old, new = contenders(project, candidate, baseline, baseline_config)
    # Whatever can refuse does so before any call is paid for.
    read_approvals(project)
    if run_candidate and not run_both:
        check_baseline_is_stored(project, old, smoke)
    with open_pipeline(project) as pipeline:
        fresh = _sample(project, [old, new] if run_both else [new], smoke) if run_both or run_candidate else []
        result = run_gate(project, old, new, smoke, strict, fresh)
        if fresh:
            pipeline.score(fresh)
        elif run := result.candidate_run:
            pipeline.materialise(["version_diff"], (run.model_version, run.day))
    _print(result, output_format)
    return result.exit_code


def _sample(project: "Project", sides: list["Contender"], smoke: bool) -> list["Run"]:
    from det_pipeline.cli.progress import terminal_progress
    from det_pipeline.monitoring.incidents import recording_failure
    from det_pipeline.sampling.runs import sample

    requests = [side.request_like(project.request(sides[-1].name, smoke)) for side in sides]
    own = [side.name for side in sides if side.name == side.stored_name]
    with recording_failure(project, own), terminal_progress() as progress:
        return sample(project.store, requests, project.config.sampling, progress)


def _print(result: "GateResult", output_format: str) -> None:
    from det_pipeline.comparison import formats

    if output_format == "json":
        print_json(formats.as_json(result))
    elif output_format == "markdown":
        say(formats.as_markdown(result))
    elif output_format == "junit":
        say(formats.as_junit(result))
    else:
        print_verdict(result)


def print_verdict(result: "GateResult") -> None:
    """No line starts with a name or an output: CI runners obey lines that start with `::`."""
    from det_pipeline.comparison import formats

    comparison = result.comparison
    say(f"Verdict: {result.verdict}", _COLOURS[result.verdict])
    for role, name, run in formats.sides(result):
        say(f"  {role:<9}  {one_line(name)}: {formats.describe_run(run)}")
    if approval := result.approval:
        say(f"  The review was approved by {one_line(approval.by)}: {one_line(approval.reason, 500)}")
    say()
    for finding in comparison.findings[: formats.SHOWN_FINDINGS]:
        label = f"{formats.OUTCOME_WORDS.get(finding.outcome, finding.outcome):<14}{finding.rule:<11}"
        say(f"{label}{finding.message}", _COLOURS.get(finding.outcome) if finding.outcome != "pass" else None)
        if finding.case_ids:
            say(" " * len(label) + finding.named_cases(most=5))
    if left_out := len(comparison.findings[formats.SHOWN_FINDINGS :]):
        say(f"Lesser findings left out: {left_out:,}. --format json has them all.")
    if cases := formats.named_cases(result, formats.SHOWN_CASES):
        say()
        print_table(
            ("#", "Case", "What changed"),
            ((str(rank), one_line(row["case_id"]), "; ".join(row["changes"])) for rank, row in enumerate(cases, 1)),
        )
    if comparison.diffs:
        say(f"\n{formats.paired_tests(result)}\n{comparison.sensitivity}")
    if result.verdict == "review":
        say("If the change is intended, record that with `det-pipeline approve CANDIDATE --reason TEXT`.")

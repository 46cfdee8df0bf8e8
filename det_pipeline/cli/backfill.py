"""`det-pipeline backfill`."""

from collections import Counter
from typing import Any

import click

from det_pipeline.cli.terminal import config_option, current_project, format_option, print_json, print_table, say, tell
from det_pipeline.errors import ExitCode, InputError
from det_pipeline.escaping import one_line


@click.command("backfill")
@click.argument("version")
@click.option("--days", type=click.IntRange(0, 36_500), help="How far back. Default: `schedule.backfill_days`, 7.")
@click.option("--baseline", metavar="VERSION", help="The version to compare with. Default: `baseline` of the config.")
@format_option()
@config_option
def command(version: str, days: int | None, baseline: str | None, output_format: str) -> ExitCode:
    """Catch a new version up with the baseline's recent runs.

    Samples it today, on the suite and on the cases that the suite has since lost or edited, then diffs it against
    each of those runs. The past itself cannot be sampled.
    """
    project = current_project()
    project.version(version)
    if baseline == version:
        raise InputError(f"'{version}' cannot be its own baseline. Name another with --baseline.")
    days = project.config.schedule.backfill_days if days is None else days
    baseline = baseline or project.config.baseline
    baseline = None if baseline in (None, version) else project.known_version(str(baseline))

    from det_pipeline.cli.bridge import open_pipeline
    from det_pipeline.cli.progress import terminal_progress
    from det_pipeline.comparison.backfill import baseline_runs, sample_backfill
    from det_pipeline.monitoring.incidents import recording_failure
    from det_pipeline.outcome import Outcome
    from det_pipeline.store.diff_tables import VERSION_DIFFS
    from det_pipeline.store.parquet import read_derived

    baselines = baseline_runs(project, baseline, days)
    if baseline is None:
        tell("There is no other version as baseline, so nothing is compared. Pass --baseline VERSION.", "yellow")
    elif not baselines:
        tell(f"The baseline has no full run in the last {days} day(s). Raise --days to reach older ones.", "yellow")
    with open_pipeline(project) as pipeline:
        with recording_failure(project, [version]), terminal_progress() as progress:
            runs = sample_backfill(project, version, baselines, progress)
        pipeline.score(runs)
    diffs = read_derived(project.store, runs[0], VERSION_DIFFS)
    if output_format == "json":
        print_json({"model_version": version, "run_ids": [run.run_id for run in runs], "diffs": diffs})
    else:
        say(f"Sampled {one_line(version)}: {sum(run.planned_calls for run in runs):,} calls in {len(runs)} run(s).")
        _print_diffs(diffs)
    if Outcome.of(project.store, runs[0]).exit_code == ExitCode.NO_MEASUREMENT:
        tell("The run is invalid: too few of its calls are usable. See `error` in the table `calls`.", "red")
        return ExitCode.NO_MEASUREMENT
    return ExitCode.FINE


def _print_diffs(diffs: list[dict[str, Any]]) -> None:
    if not diffs:
        return
    rows = [
        (str(diff["baseline_day"]), diff["baseline_run_id"], diff["verdict"], f"{diff['paired_cases']:,}", reason)
        for diff in diffs
        for reason in diff["reasons"][:1]
    ]
    title = f"Against {one_line(diffs[0]['baseline_version'])}"
    print_table(("Day", "Run", "Verdict", "Cases", "Why"), rows, title)
    verdicts = Counter(diff["verdict"] for diff in diffs)
    say(f"Verdicts: {', '.join(f'{count} {verdict}' for verdict, count in verdicts.most_common())}.")

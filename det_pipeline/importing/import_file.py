"""Importing a file of recorded calls into the data folder, once."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from det_pipeline.errors import InputError, suggestion
from det_pipeline.importing.read import Call, ReadOptions, read_recorded_file
from det_pipeline.importing.runs import RecordedRun, check_suite_applies, recorded_runs
from det_pipeline.outcome import run_figures
from det_pipeline.project import Project
from det_pipeline.store.folder import Store
from det_pipeline.store.parquet import write_rows
from det_pipeline.store.record_tables import CALLS
from det_pipeline.store.run import FIRST_DAY, Run, today
from det_pipeline.suite.read import read_suite


@dataclass
class Imported:
    runs: list[Run]
    # Those that need scoring.
    fresh: list[Run]
    warnings: list[str]


def import_file(
    project: Project, path: Path, options: ReadOptions, suite: Path | None, day: date | None, split_days: bool
) -> Imported:
    calls = _of_version(read_recorded_file(path, options), options.version, path)
    warnings = []
    if not any("output" in call or call.get("tool_calls") for call in calls):
        warnings.append(f"{path} has no outputs, so only latency is measured. If it has, add --column output=NAME.")
    if suite:
        cases = read_suite(suite, encoding=project.config.encoding, needs_input=False).cases
        if left_out := check_suite_applies(calls, cases):
            warnings.append(f"{len(left_out)} recorded case(s), such as '{left_out[0]}', are not in {suite}.")
    else:
        cases = project.snapshot.cases if project.config.suite else {}
    runs = _store_all(project.store, recorded_runs(calls, cases, split_days, by_id=bool(suite)), day, bool(suite))
    fresh = [run for run in runs if not project.store.is_settled(run) or run_figures(project.store, run) is None]
    return Imported(runs, fresh, warnings)


def _of_version(calls: list[Call], version: str | None, path: Path) -> list[Call]:
    """--version names the calls of one model, and picks from those of several, which must not be mixed."""
    models = sorted({call["model"] for call in calls})
    if version is None or models == [version]:
        return calls
    if len(models) == 1:
        for call in calls:
            call["model"] = version
        return calls
    if version not in models:
        raise InputError(
            f"{path} holds several models, and '{version}' is not one of them. {suggestion(version, models)} "
            "Leave --version out to import them all; to treat them as one version, add --column model=."
        )
    return [call for call in calls if call["model"] == version]


def _store_all(store: Store, recorded: list[RecordedRun], day: date | None, has_own_suite: bool) -> list[Run]:
    """Nothing is stored unless every run can be."""
    manifests = [each.manifest(day) for each in recorded]
    for run in manifests:
        if not FIRST_DAY <= run.day <= today():
            raise InputError(
                f"The calls of '{run.model_version}' are dated {run.day}; days run from {FIRST_DAY} to today "
                f"({today()} in UTC). Mend the timestamps, or pass another --day."
            )
    store.create()
    with store.lock("import"):
        stored = [run for version in {each.version for each in recorded} for run in store.runs(version)]
        return [
            _store_one(store, each, run, stored, day, has_own_suite)
            for each, run in zip(recorded, manifests, strict=True)
        ]


def _store_one(
    store: Store, recorded: RecordedRun, run: Run, stored: list[Run], day: date | None, has_own_suite: bool
) -> Run:
    twin = next((old for old in stored if old.run_id.endswith(recorded.digest) and day in (None, old.day)), None)
    if twin and (twin.snapshot_id == run.snapshot_id or not has_own_suite):
        return twin
    store.save_snapshot(recorded.snapshot)
    if twin:
        # The same calls with new expectations are still one run.
        run = twin.model_copy(update={"snapshot_id": run.snapshot_id})
    else:
        key = run.key_columns()
        write_rows(store.calls_path(run), CALLS, (call | key for call in recorded.calls))
    store.start_run(run, recorded.plan)
    return run

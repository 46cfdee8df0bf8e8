"""Storing imported runs, once each."""

from datetime import date

from det_pipeline.errors import InputError
from det_pipeline.importing.runs import RecordedRun
from det_pipeline.store.folder import Store
from det_pipeline.store.parquet import write_rows
from det_pipeline.store.record_tables import CALLS
from det_pipeline.store.run import FIRST_DAY, Run, today


def store_recorded(
    store: Store, recorded: list[RecordedRun], day: date | None, has_own_suite: bool
) -> list[tuple[Run, bool]]:
    """Each run, and whether it needs scoring. Nothing is stored unless every run can be."""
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
) -> tuple[Run, bool]:
    twin = next((old for old in stored if old.run_id.endswith(recorded.digest) and day in (None, old.day)), None)
    if twin and (twin.snapshot_id == run.snapshot_id or not has_own_suite):
        return twin, not store.is_settled(twin)
    store.save_snapshot(recorded.snapshot)
    if twin:
        # The same calls with new expectations are still one run.
        run = twin.model_copy(update={"snapshot_id": run.snapshot_id})
    else:
        key = run.key_columns()
        write_rows(store.calls_path(run), CALLS, (call | key for call in recorded.calls))
    store.start_run(run, recorded.plan)
    return run, True

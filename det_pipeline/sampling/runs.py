"""Sampling runs from start or resume to their Parquet file."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, redirect_stdout
from datetime import date
from typing import Literal

from filelock import Timeout

from det_pipeline.config.versions import Sampling
from det_pipeline.errors import InputError
from det_pipeline.hashing import content_hash
from det_pipeline.providers.function_caller import FunctionCaller
from det_pipeline.providers.http_caller import HttpCaller
from det_pipeline.providers.keys import Redactor
from det_pipeline.sampling.journal import journal_path, read_journal
from det_pipeline.sampling.lanes import Lanes
from det_pipeline.sampling.ledger import Ledger
from det_pipeline.sampling.loop_thread import run_beside
from det_pipeline.sampling.open_run import Caller, OpenRun
from det_pipeline.sampling.preflight import check_request, naming, setting_warnings
from det_pipeline.sampling.progress import Progress, Silent
from det_pipeline.sampling.request import (
    RunRequest,
    definition,
    definition_hash,
    has_expired,
    planned_calls,
    resumable_runs,
)
from det_pipeline.store.folder import Store
from det_pipeline.store.parquet import Row, write_rows
from det_pipeline.store.record_tables import CALLS
from det_pipeline.store.run import Run, new_run_id, now, version_key


def sample(
    store: Store,
    requests: Sequence[RunRequest],
    sampling: Sampling,
    progress: Progress | None = None,
    day: date | None = None,
) -> list[Run]:
    """Start or resume a run for each request, sample them interleaved, and return them finished.

    Whatever stops this early leaves the runs resumable. With `day`, only a run of that day is resumed.
    """
    progress = progress or Silent()
    for request in requests:
        check_request(request, sampling)
    with ExitStack() as held:
        if any(request.version.provider == "python" for request in requests):
            # What the function prints must not get into a command's JSON.
            held.enter_context(redirect_stdout(sys.stderr))
        # In one order, so that two processes never wait for each other.
        for name in sorted({request.name for request in requests}):
            _lock_version(held, store, name, progress)
            _close_stale_runs(store, name, [request for request in requests if request.name == name], progress)
        # Loaded before any run is recorded, so that a missing key leaves nothing behind.
        callers = [_caller(request, sampling) for request in requests]
        runs: list[Run] = []
        open_runs = []
        for request, (caller, bodies) in zip(requests, callers, strict=True):
            stored = next((run for run in resumable_runs(store, request, sampling, day) if run not in runs), None)
            runs.append(run := stored or _start(store, request, sampling))
            # A kill can fall between writing the calls and writing the manifest.
            if not run.is_finished and not store.calls_path(run).exists():
                open_runs.append(opened := OpenRun(store, run, request, sampling, caller, bodies))
                held.enter_context(closing(opened.journal))
                if stored:
                    done = f"{opened.ledger.final_calls:,} of {run.planned_calls:,}"
                    progress.note(f"Resuming run {run.run_id} of '{request.name}': {done} calls are done.")
        _make_calls(open_runs, sampling, progress)
        return [run if run.is_finished else _finish(store, run, "complete") for run in runs]


def _lock_version(held: ExitStack, store: Store, name: str, progress: Progress) -> None:
    lock = store.lock(f"sampling-{version_key(name)}")
    try:
        held.enter_context(lock.acquire(blocking=False))
    except Timeout:
        progress.note(f"Another process is sampling '{name}'. Waiting for it to finish.")
        held.enter_context(lock.acquire())


def _close_stale_runs(store: Store, name: str, requests: list[RunRequest], progress: Progress) -> None:
    current = {definition_hash(request.version, request.root) for request in requests}
    for run in store.runs(name):
        if run.source == "sampled" and not run.is_finished and (has_expired(run) or run.definition_hash not in current):
            reason = "it is over 24 hours old" if has_expired(run) else "the version's definition has changed"
            progress.note(f"Closing the unfinished run {run.run_id} of '{name}', because {reason}.")
            _finish(store, run, "incomplete", f"Closed before its end, because {reason}.")


def _caller(request: RunRequest, sampling: Sampling) -> tuple[Caller, dict[str, str]]:
    version = request.version
    with naming(f"Version '{request.name}'"):
        try:
            is_function = version.provider == "python"
            caller = FunctionCaller(version, sampling, request.root) if is_function else HttpCaller(version, sampling)
        except InputError as error:
            raise InputError(Redactor.of(version).text(str(error))) from None
        return caller, {case.id: caller.request(case) for case in request.cases}


def _start(store: Store, request: RunRequest, sampling: Sampling) -> Run:
    started_at, plan = now(), planned_calls(request.cases, sampling)
    defined = definition(request.version, request.root)
    run = Run(
        run_id=new_run_id(started_at),
        model_version=request.name,
        started_at=started_at,
        kind=request.kind,
        snapshot_id=request.snapshot.id,
        definition_hash=content_hash(defined),
        definition=defined,
        sampling=sampling.model_dump(exclude_none=True),
        planned_calls=sum(plan.values()),
        warnings=[warning[0].upper() + warning[1:] for warning in setting_warnings(request.version)],
    )
    store.save_snapshot(request.snapshot)
    store.start_run(run, plan)
    return run


def _make_calls(runs: list[OpenRun], sampling: Sampling, progress: Progress) -> None:
    if not runs:
        return
    lanes, total = Lanes(runs, sampling), sum(opened.run.planned_calls for opened in runs)

    def tick() -> None:
        progress.update(lanes.done, total, sum(opened.ledger.error_count for opened in runs))
        for opened in runs:
            opened.journal.sync()

    tick()
    run_beside(lanes.run(), tick)
    tick()


def _finish(store: Store, run: Run, status: Literal["complete", "incomplete"], *warnings: str) -> Run:
    """Each step can be repeated after a kill, and the journal goes only once all else is safe."""
    journal, key, ledger = journal_path(store, run), run.key_columns(), Ledger(store.plan(run))

    def rows() -> Iterator[Row]:
        for row in read_journal(journal):
            ledger.add(row)
            yield row | key

    write_rows(store.calls_path(run), CALLS, rows())
    timing = ledger.timing_warning()
    notes = [*run.warnings, *warnings, *filter(None, [timing])]
    outcome = {"status": status, "finished_at": now(), "is_timing_reliable": timing is None, "warnings": notes}
    store.save_run(finished := run.model_copy(update=outcome))
    journal.unlink(missing_ok=True)
    return finished

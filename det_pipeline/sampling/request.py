"""What a run is asked to do, and whether a stored run already began it."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from det_pipeline.config.versions import Sampling, Version
from det_pipeline.hashing import content_hash
from det_pipeline.providers.function_source import source_path
from det_pipeline.providers.prompt import params_of
from det_pipeline.providers.vendors import VENDORS
from det_pipeline.store.folder import Store
from det_pipeline.store.run import RESUME_WINDOW, Run, RunKind, now
from det_pipeline.suite.case import Case
from det_pipeline.suite.snapshot import Snapshot


@dataclass(frozen=True)
class RunRequest:
    name: str
    version: Version
    snapshot: Snapshot
    cases: Sequence[Case]
    kind: RunKind = "full"
    # The folder from which a `python` version's function is imported.
    root: Path = Path()


def planned_calls(cases: Iterable[Case], sampling: Sampling) -> dict[str, int]:
    floors = dict.fromkeys(sampling.latency_cases, sampling.latency_repeats)
    return {case.id: max(case.repeats or sampling.repeats, floors.get(case.id, 0)) for case in cases}


def definition(version: Version, root: Path = Path()) -> dict[str, Any]:
    """Whatever about a version can change its answers."""
    keys = {"provider", "model", "function", "api_version", "headers", "system", "template", "send_schema"}
    found = version.model_dump(include=keys)
    found |= {"base_url": version.base_url or VENDORS[version.provider].base_url, "params": params_of(version)}
    if version.provider == "python":
        # Git may change line ends between two checkouts.
        source = source_path(version, root).read_bytes().replace(b"\r\n", b"\n")
        found["source_hash"] = hashlib.sha256(source).hexdigest()[:16]
    return {key: value for key, value in found.items() if value}


def definition_hash(version: Version, root: Path = Path()) -> str:
    return content_hash(definition(version, root))


def has_expired(run: Run) -> bool:
    return now() - run.started_at >= RESUME_WINDOW


def resumable_runs(store: Store, request: RunRequest, sampling: Sampling, day: date | None = None) -> list[Run]:
    """Latest first: recent runs of this same request that are unfinished, or whose outcome was never delivered."""
    wanted = (definition_hash(request.version, request.root), request.snapshot.id, request.kind)
    plan = planned_calls(request.cases, sampling)
    return [
        run
        for run in reversed(store.runs(request.name, day))
        if (run.definition_hash, run.snapshot_id, run.kind) == wanted
        and not has_expired(run)
        and (run.status == "running" or (run.status == "complete" and not store.is_settled(run)))
        # The load is what a diagnostic run tests.
        and (run.kind != "diagnostic" or (run.sampling or {}).get("concurrency") == sampling.concurrency)
        and store.plan(run) == plan
    ]


def resumable_run(store: Store, request: RunRequest, sampling: Sampling) -> Run | None:
    return next(iter(resumable_runs(store, request, sampling)), None)

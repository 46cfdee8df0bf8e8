"""Which baseline runs a run is compared with. These are records, so `rescore` rebuilds old diffs as they were."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from det_pipeline.comparison.reviews import MIN_PAIRED_SHARE
from det_pipeline.project import Project
from det_pipeline.sampling.request import definition_hash
from det_pipeline.store.atomic import write_text
from det_pipeline.store.folder import Store
from det_pipeline.store.run import Run, now
from det_pipeline.suite.case import Case

# A baseline from another checkout is stored under its name plus this, as the candidate may have the same name.
OTHER_CHECKOUT = "@base"


class Link(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    baseline_version: str
    baseline_run_id: str
    is_strict: bool = False
    # A backfill compares on the baseline's cases. These runs of the candidate hold those that the suite has lost.
    backfill_run_ids: list[str] | None = None
    made_at: datetime = Field(default_factory=now)

    @classmethod
    def to(cls, baseline: Run, is_strict: bool = False, backfill_run_ids: list[str] | None = None) -> "Link":
        return cls(
            baseline_version=baseline.model_version,
            baseline_run_id=baseline.run_id,
            is_strict=is_strict,
            backfill_run_ids=backfill_run_ids,
        )

    def baseline(self, store: Store) -> Run:
        return store.run(self.baseline_version, self.baseline_run_id)


def _folder(store: Store, run: Run) -> Path:
    return store.run_folder(run) / "baselines"


def save_link(store: Store, run: Run, link: Link) -> None:
    write_text(_folder(store, run) / f"{link.baseline_run_id}.json", link.model_dump_json(indent=1))


def links_of(store: Store, run: Run) -> list[Link]:
    """In the order in which they were made."""
    links = (Link.model_validate_json(path.read_bytes()) for path in _folder(store, run).glob("*.json"))
    return sorted(links, key=lambda link: link.made_at)


def usable_runs(runs: Iterable[Run], smoke: bool) -> list[Run]:
    """A full run holds the smoke subset too, but a smoke run never stands in for a full one."""
    return [run for run in runs if run.is_finished and (run.kind == "full" or (smoke and run.kind == "smoke"))]


def has_definition(run: Run, definition: str | None) -> bool:
    """Imported calls, and versions that are not configured, have no definition to differ from."""
    return None in (run.definition_hash, definition) or run.definition_hash == definition


def current_definition(project: Project, name: str) -> str | None:
    return definition_hash(project.versions[name], project.root) if name in project.versions else None


def smoke_ids(store: Store, run: Run) -> set[str]:
    if run.kind == "smoke":
        return set(store.plan(run))
    return {case.id for case in store.snapshot(run.snapshot_id).smoke_cases()}


def first_comparable(project: Project, run: Run, baselines: Sequence[Run], smoke: bool) -> Run | None:
    """The first of `baselines` with which enough cases pair."""
    scope = smoke_ids(project.store, run) if smoke else None

    def cases_in_scope(of: Run) -> dict[str, Case]:
        return {key: case for key, case in project.cases_of(of).items() if scope is None or key in scope}

    tried = set()
    for baseline in baselines:
        suite = (baseline.snapshot_id, baseline.kind, baseline.planned_calls)
        if suite == (run.snapshot_id, run.kind, run.planned_calls):
            return baseline
        if suite not in tried:
            tried.add(suite)
            own, theirs = cases_in_scope(run), cases_in_scope(baseline)
            paired = sum(case.pairs_with(theirs[key]) for key, case in own.items() if key in theirs)
            if paired >= MIN_PAIRED_SHARE * max(len(own), len(theirs), 1):
                return baseline
    return None


def link_new_run(project: Project, run: Run) -> list[Run]:
    """Link a run that has just finished to the configured baseline. Returns the runs that gained a link.

    The runs of one night finish in any order, so a candidate with no baseline run of its day leaves word, and the
    baseline's run links it on arrival.
    """
    store, name = project.store, project.config.baseline
    if name is None or run.kind not in ("full", "smoke") or run.model_version.endswith(OTHER_CHECKOUT):
        return []
    with store.lock("baselines"):
        if run.model_version == name:
            waiting = (other for other in store.runs(day=run.day) if _awaits(store, other, name))
            return [other for other in waiting if _link(project, other, [run])]
        if links_of(store, run):
            return []
        write_text(_folder(store, run) / "awaited", name)
        if _link(project, run, store.runs(name, run.day)) or _link(project, run, store.runs(name)):
            return [run]
        return []


def _awaits(store: Store, run: Run, baseline: str) -> bool:
    marker = _folder(store, run) / "awaited"
    return marker.exists() and marker.read_text(encoding="utf-8") == baseline


def _link(project: Project, run: Run, baselines: Sequence[Run]) -> bool:
    """To the comparable run that is nearest in days, and the latest among those."""
    smoke = run.kind == "smoke"
    offered = [
        other
        for other in usable_runs(reversed(baselines), smoke)
        if other.source == "imported" or has_definition(other, current_definition(project, other.model_version))
    ]
    offered.sort(key=lambda other: (abs(other.day - run.day), other.day > run.day))
    if (baseline := first_comparable(project, run, offered, smoke)) is None:
        return False
    save_link(project.store, run, Link.to(baseline))
    if baseline.day == run.day:
        (_folder(project.store, run) / "awaited").unlink(missing_ok=True)
    return True

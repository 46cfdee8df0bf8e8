"""Versions that land: new in monitor.yaml, or new in a provider's list of models."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase

from pydantic import Field

from det_pipeline.comparison.backfill import baseline_runs, sample_backfill
from det_pipeline.config.monitoring import Watch
from det_pipeline.errors import PipelineError
from det_pipeline.monitoring.incidents import editing
from det_pipeline.monitoring.ledger import Record, monitoring_path
from det_pipeline.project import Project
from det_pipeline.providers.listing import list_models
from det_pipeline.store.atomic import write_text
from det_pipeline.store.run import today


class Landings(Record):
    # The versions of a project that had measured nothing when its daemon first started.
    founders: list[str] | None = None
    # Every model that each watched endpoint has listed.
    listed: dict[str, list[str]] = Field(default_factory=dict)


@contextmanager
def _landings(project: Project) -> Iterator[Landings]:
    path = monitoring_path(project.store, "landings.json")
    with project.store.lock("landings"):
        landings = Landings.model_validate_json(path.read_bytes()) if path.exists() else Landings()
        before = landings.model_dump()
        yield landings
        if landings.model_dump() != before:
            write_text(path, landings.model_dump_json(indent=1))


def landed_versions(project: Project) -> list[str]:
    """The versions to backfill: those never run, unless `monitor: false` keeps them from unattended spending."""
    stored = project.store.versions()
    with _landings(project) as landings:
        if landings.founders is None:
            # With nothing to compare them to, they wait for the first night.
            landings.founders = [] if project.config.baseline in stored else list(project.config.versions)
    return [
        name
        for name, version in project.versions.items()
        if (version.monitor or name not in project.config.versions)
        and name not in landings.founders
        and (name not in stored or all(run.kind != "full" for run in project.store.runs(name)))
    ]


def backfill(project: Project, version: str, days: int) -> None:
    baseline = project.config.baseline
    sample_backfill(project, version, baseline_runs(project, None if baseline == version else baseline, days), None)


def watch_models(project: Project) -> list[str]:
    """Announce the new models that match a watch, and register those that may be sampled. Returns warnings."""
    by_endpoint: dict[str, list[Watch]] = {}
    for watch in project.config.watch:
        like = project.version(watch.like)
        by_endpoint.setdefault(f"{like.provider} {like.base_url or ''}".strip(), []).append(watch)

    warnings = []
    for endpoint, watches in by_endpoint.items():
        try:
            models = list_models(project.version(watches[0].like))
        except PipelineError as error:
            warnings.append(str(error))
            continue
        if not models:
            continue
        with _landings(project) as landings:
            # What is there at the first look did not land.
            known = set(landings.listed.get(endpoint, models))
            for model in sorted(set(models) - known):
                if matching := next((watch for watch in watches if fnmatchcase(model, watch.pattern)), None):
                    _announce(project, matching, model)
            landings.listed[endpoint] = sorted(known.union(models))
    return warnings


def _announce(project: Project, watch: Watch, model: str) -> None:
    like = project.version(watch.like)
    if any(one.model == model and one.base_url == like.base_url for one in project.config.versions.values()):
        return
    name = f"{watch.like}-{model}" if model in project.config.versions else model
    if watch.sample:
        path = project.discovered_path
        version = {**like.model_dump(mode="json", exclude_unset=True), "model": model, "monitor": watch.monitor}
        write_text(path, json.dumps({**(json.loads(path.read_bytes()) if path.exists() else {}), name: version}))
    outcome = "It is being backfilled." if watch.sample else "To measure it, add it to `versions` in monitor.yaml."
    with editing(project.store, name) as ledger:
        if all(incident.kind != "new_version" for incident in ledger.incidents):
            message = f"The provider of {watch.like} now lists {model}, which matches {watch.pattern}. {outcome}"
            ledger.open("new_version", today(), message, model)
            ledger.end("new_version", today(), "Announced.")

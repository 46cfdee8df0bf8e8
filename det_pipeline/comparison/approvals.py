"""approvals.yaml: who accepted a `review`, and why. It lies beside monitor.yaml, to be committed."""

from pathlib import Path

import yaml
from pydantic import Field

from det_pipeline.config.strict import Strict
from det_pipeline.errors import InputError
from det_pipeline.files.yaml_text import read_yaml
from det_pipeline.project import Project
from det_pipeline.store.atomic import write_text
from det_pipeline.store.run import Run

_HEADER = "# Reviews accepted with `det-pipeline approve`. Delete an entry to withdraw it.\n"


class Approval(Strict):
    version: str
    definition: str
    snapshot: str
    # Absent when the review was seen elsewhere, such as in CI; the approval then holds against any baseline.
    baseline_definition: str | None = None
    by: str = Field(min_length=1)
    reason: str = Field(min_length=1)
    at: str


def definition_of(run: Run) -> str:
    """Imported calls have no known definition, so only those very calls are approved."""
    return run.definition_hash or f"imported {run.run_id}"


def approvals_path(project: Project) -> Path:
    return project.root / "approvals.yaml"


def read_approvals(project: Project) -> list[Approval]:
    path = approvals_path(project)
    entries = (read_yaml(path, text_paths=["*.*"]) if path.exists() else None) or []
    if not isinstance(entries, list):
        raise InputError(f"{path}: expected a list of approvals. Restore it from version control, or delete it.")
    return [Approval.checked(entry, f"{path}, entry {number}") for number, entry in enumerate(entries, 1)]


def add_approval(project: Project, approval: Approval) -> None:
    with project.store.lock("approvals"):
        entries = [entry.model_dump(exclude_none=True) for entry in (*read_approvals(project), approval)]
        write_text(approvals_path(project), _HEADER + yaml.safe_dump(entries, sort_keys=False, allow_unicode=True))


def find_approval(project: Project, run: Run, baseline: Run, verdict: str) -> Approval | None:
    """Only a `review` can be approved."""
    if verdict != "review":
        return None
    subject = (run.model_version, definition_of(run), run.snapshot_id)
    for approval in reversed(read_approvals(project)):
        is_same_baseline = approval.baseline_definition in (None, definition_of(baseline))
        if (approval.version, approval.definition, approval.snapshot) == subject and is_same_baseline:
            return approval
    return None

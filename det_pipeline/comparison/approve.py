"""Accepting a candidate's latest `review`."""

from det_pipeline.comparison.approvals import Approval, add_approval, definition_of, find_approval
from det_pipeline.comparison.links import current_definition, has_definition, links_of, usable_runs
from det_pipeline.comparison.stored import compare_runs, write_diff
from det_pipeline.errors import InputError
from det_pipeline.project import Project
from det_pipeline.store.run import now

_REFUSALS = {
    "pass": "There is nothing to approve.",
    "block": "An approval never clears a block: mend the version, or change the limits under `gate` in monitor.yaml.",
    "invalid": "An approval needs a valid measurement: run the gate again with --run.",
}


def approve_review(project: Project, name: str, by: str, reason: str) -> tuple[Approval, list[str]]:
    """Record the approval, and return it with the reasons that it accepts."""
    store, definition = project.store, current_definition(project, name)
    runs = (run for run in usable_runs(reversed(store.runs(name)), smoke=True) if has_definition(run, definition))
    run = next((run for run in runs if links_of(store, run)), None)
    if run is None:
        raise InputError(
            f"No verdict is stored for '{name}' as it is now defined. Run `det-pipeline gate` on it first, "
            "or pass --from-ci if you saw the review in CI."
        )
    link = links_of(store, run)[-1]
    comparison = reviewed = compare_runs(project, run, link)
    if comparison.verdict == "pass" and run.kind == "full":
        # `gate --smoke` on a full run stores no verdict, and a case or two weigh more in that subset.
        reviewed = compare_runs(project, run, link, smoke=True)
    if reviewed.verdict != "review":
        strictly = " under --strict" if link.is_strict else ""
        raise InputError(
            f"The latest verdict on '{name}' is `{comparison.verdict}`{strictly}. {_REFUSALS[comparison.verdict]}"
        )
    baseline = link.baseline(store)
    approval = Approval(
        version=name,
        definition=definition_of(run),
        snapshot=run.snapshot_id,
        baseline_definition=definition_of(baseline),
        by=by,
        reason=reason,
        at=_timestamp(),
    )
    known = find_approval(project, run, baseline, "review")
    if known is None or (known.by, known.reason) != (by, reason):
        add_approval(project, approval)
    write_diff(project, run, link, comparison)
    return approval, reviewed.reasons


def approve_unseen(project: Project, name: str, by: str, reason: str) -> Approval:
    """For a review whose runs are on another machine: approves the version and the suite as they are here."""
    project.version(name)
    definition = str(current_definition(project, name))
    approval = Approval(
        version=name, definition=definition, snapshot=project.snapshot.id, by=by, reason=reason, at=_timestamp()
    )
    add_approval(project, approval)
    return approval


def _timestamp() -> str:
    return now().isoformat(timespec="seconds")

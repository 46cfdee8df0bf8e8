"""The incidents that one run opens or ends: validity, thresholds and the served model."""

from det_pipeline.monitoring.ledger import Ledger
from det_pipeline.store.parquet import Row
from det_pipeline.store.run import Run


def follow_validity(ledger: Ledger, run: Run, figures: Row | None, checks: list[Row]) -> bool:
    """Returns whether the run is a valid measurement."""
    faults = [check for check in checks if check["kind"] == "data" and check["status"] == "failed"]
    if figures and figures["is_valid"] and not faults:
        usable = f"{figures['usable_calls']:,} of {figures['planned_calls']:,}"
        ledger.end("invalid_run", run.day, f"A valid run, with {usable} calls usable.")
        return True
    reasons = figures["notes"] if figures else [f"A data check failed: {fault['message']}" for fault in faults]
    failed = [check for check in checks if check["check_name"] == "error_rate" and check["scope"] == "run"]
    case_ids = [case_id for check in faults + failed for case_id in check["case_ids"] or []]
    ledger.open(
        "invalid_run", run.day, " ".join(reasons), run_id=run.run_id, case_ids=list(dict.fromkeys(case_ids))[:10]
    )
    return False


def follow_thresholds(ledger: Ledger, run: Run, checks: list[Row]) -> None:
    """Each limit has its own incident, so that one which stays breached hides no other."""
    by_subject = {_subject(check): check for check in checks if check["kind"] == "threshold"}
    for subject, check in by_subject.items():
        if check["status"] == "passed":
            ledger.end("threshold", run.day, check["message"], subject)
        elif check["status"] == "failed":
            figures = {"observed": check["observed"], "expected": check["threshold"]}
            ledger.open(
                "threshold",
                run.day,
                check["message"],
                subject,
                run_id=run.run_id,
                case_ids=check["case_ids"] or [],
                **figures,
            )
    for incident in ledger.open_incidents("threshold"):
        # A log can lack a case or a category for a day without anyone having dropped it.
        may_be_a_gap = run.source == "imported" and " of " in incident.subject
        if incident.subject not in by_subject and not may_be_a_gap:
            ledger.end("threshold", run.day, "This limit no longer applies.", incident.subject)


def _subject(check: Row) -> str:
    whole = check["scope"] == "run"
    return check["check_name"] if whole else f"{check['check_name']} of {check['scope']} {check['subject']}"


def follow_served_models(ledger: Ledger, run: Run, served: list[str]) -> None:
    if not served:
        return
    progress = ledger.progress
    progress.usual_models = progress.usual_models or served
    usual = list(dict.fromkeys(progress.usual_models + ledger.accepted_models))
    for incident in ledger.open_incidents("served_model"):
        if incident.subject not in served:
            ledger.end("served_model", run.day, f"It now serves {', '.join(served)}.", incident.subject)
    for model in served:
        if model not in usual:
            extent = "every call" if len(served) == 1 else "some calls"
            message = f"The provider answered {extent} with {model}. Before, it was {', '.join(usual)}."
            ledger.open("served_model", run.day, message, model, run_id=run.run_id)

"""The weekly digest: what is still open, and each version's headline figures."""

from pathlib import Path

from det_pipeline.monitoring.channels import broadcast
from det_pipeline.monitoring.ledger import read_incidents
from det_pipeline.monitoring.messages import Message, describe, make_message, shortened
from det_pipeline.monitoring.recent import valid_runs
from det_pipeline.project import Project
from det_pipeline.store.run import today

_HEADLINES = {
    "exact_match_rate": "exact match {:.1%}",
    "format_pass_rate": "format {:.1%}",
    "accuracy": "accuracy {:.1%}",
    "error_rate": "errors {:.1%}",
    "latency_p50_ms": "median latency {:,.0f} ms",
}


def digest_message(project: Project, report_path: Path | None = None) -> Message:
    still_open = [incident for incident in read_incidents(project.store) if incident.is_open]
    lines = shortened([[f"{incident.model_version}: {describe(incident)}"] for incident in still_open])
    for version in project.version_names():
        for run, row in valid_runs(project.store, version):
            figures = [wording.format(row[name]) for name, wording in _HEADLINES.items() if row[name] is not None]
            lines.append(f"{version} on {run.day}: {', '.join(figures)}")
            break
        else:
            lines.append(f"{version}: no valid run yet")
    if report_path:
        lines.append(f"Report: {report_path}")
    count = f"{len(still_open) or 'no'} open incident{'' if len(still_open) == 1 else 's'}"
    return make_message(f"det-pipeline digest of {today()}: {count}", lines or ["There are no versions yet."])


def send_digest(project: Project, report_path: Path | None = None) -> list[str]:
    """Returns a warning for each channel that failed."""
    return broadcast(project, digest_message(project, report_path))

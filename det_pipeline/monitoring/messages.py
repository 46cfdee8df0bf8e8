"""Incidents in words, for chat and e-mail."""

import shlex
from collections.abc import Sequence
from typing import Literal, NamedTuple

from det_pipeline.escaping import one_line
from det_pipeline.monitoring.ledger import Incident, Kind

MAX_INCIDENTS_SHOWN = 10

# Chat services make mentions of @name, <!channel> and <at ...>, and hide a link's address behind [text](...).
_LOOKALIKES = str.maketrans({"@": "＠", "<": "‹", ">": "›"})

_HEADINGS: dict[Kind, str] = {
    "threshold": "threshold breached",
    "drift": "drift",
    "gate": "gate blocked",
    "served_model": "served model changed",
    "invalid_run": "invalid run",
    "failed_run": "failed run",
    "missed_run": "missed run",
    "new_version": "new model",
}
_ADVICE: dict[Kind, str] = {
    "threshold": "If this is normal for it, `det-pipeline thresholds {}` proposes limits from its history.",
    "drift": "To make this the new normal: `det-pipeline alerts accept {}`.",
    "served_model": "To make this the new normal: `det-pipeline alerts accept {}`.",
    "gate": "For the whole verdict: `det-pipeline gate {} --baseline {}`.",
}


class Message(NamedTuple):
    title: str
    body: str
    tone: Literal["info", "success", "warning"] = "info"


def make_message(title: str, lines: Sequence[str], tone: Literal["info", "success", "warning"] = "info") -> Message:
    """Every line may hold a user's, a provider's or a model's text, so every line is made inert."""
    return Message(_inert(title, 200), "\n".join(_inert(line, 700) for line in lines), tone)


def _inert(text: str, width: int) -> str:
    return one_line(text, width).translate(_LOOKALIKES).replace("](", "] (")


def describe(incident: Incident) -> str:
    heading = _HEADINGS[incident.kind].capitalize()
    return f"{heading} since {incident.began_day}: {' '.join(incident.message.split())}"


def shortened(lines: Sequence[Sequence[str]]) -> list[str]:
    """The lines of the first few incidents, and a count of the rest."""
    shown = [line for incident in lines[:MAX_INCIDENTS_SHOWN] for line in incident]
    left_out = len(lines) - MAX_INCIDENTS_SHOWN
    return [*shown, f"And {left_out} more: see `det-pipeline alerts`."] if left_out > 0 else shown


def incident_message(opened: Sequence[Incident], ended: Sequence[Incident]) -> Message:
    """What one update found for one version."""
    version = [*opened, *ended][0].model_version
    ended = [incident for incident in ended if incident.kind != "new_version"]
    lines = shortened([[describe(incident), *_cases(incident)] for incident in opened])
    lines += shortened([[_describe_end(incident), *_cases(incident)] for incident in ended])
    advised = (one for one in opened if one.kind in _ADVICE)
    lines += dict.fromkeys(_ADVICE[one.kind].format(shlex.quote(version), shlex.quote(one.subject)) for one in advised)
    headings = [_HEADINGS[one.kind] for one in opened] + [f"{_HEADINGS[one.kind]} (resolved)" for one in ended]
    return make_message(f"{version}: {', '.join(dict.fromkeys(headings))}", lines, "warning" if opened else "success")


def _describe_end(incident: Incident) -> str:
    what = _HEADINGS[incident.kind] + (f" ({incident.subject})" if incident.subject else "")
    return f"Resolved on {incident.resolved_day}: {what} since {incident.began_day}. {incident.resolution}"


def _cases(incident: Incident) -> list[str]:
    return [f"Cases: {', '.join(one_line(case, 60) for case in incident.case_ids)}"] if incident.case_ids else []

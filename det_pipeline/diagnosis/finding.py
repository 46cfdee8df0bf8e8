"""What a diagnosis says about each cause that it looked for."""

from dataclasses import dataclass
from typing import Literal

Subject = Literal["output", "latency"]

# The chance, for each family of tests, that plain random variation is given a cause.
FALSE_ALARM_RATE = 0.01
LISTED_CASES = 10


@dataclass(frozen=True)
class Finding:
    """A cause that the evidence supports."""

    subject: Subject
    cause: str
    summary: str
    evidence: str
    advice: str
    # None where the cause follows from the calls themselves, with no test.
    p_value: float | None = None
    case_ids: tuple[str, ...] = ()


@dataclass(frozen=True)
class Dismissal:
    """A cause that was looked for and not found, and why."""

    subject: Subject
    cause: str
    reason: str
    # Whether a reader should see it unasked: a hint too weak to name, or a question left open.
    is_notable: bool = False


Result = Finding | Dismissal


def spelt_p(p_value: float) -> str:
    return "p < 0.0001" if p_value < 0.0001 else f"p = {p_value:.2g}"

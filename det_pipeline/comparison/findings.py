"""What a rule found, and the verdict that follows from all of them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from det_pipeline.escaping import one_line

# Gravest first. `noise` is a limit exceeded by no more than chance explains; it passes, and so do those after it.
Outcome = Literal["invalid", "block", "review", "noise", "note", "pass", "not_measured"]
OUTCOMES: tuple[Outcome, ...] = ("invalid", "block", "review", "noise", "note", "pass", "not_measured")
FAILING = OUTCOMES[:3]
NAMED_CASES = 10


@dataclass(frozen=True)
class Finding:
    rule: str
    outcome: Outcome
    # Holds none of a user's or a model's text, so any format can show it as it is.
    message: str
    # Worst first.
    case_ids: Sequence[str] = ()
    observed: float | None = None
    limit: float | None = None
    p_value: float | None = None
    # Which of the rule's figures, where it has several.
    figure: str | None = None

    def __str__(self) -> str:
        return f"{self.rule}: {self.message}" + (f" {self.named_cases()}" if self.case_ids else "")

    def named_cases(self, most: int = NAMED_CASES, spell: Callable[[str], str] = one_line) -> str:
        more = f" and {len(self.case_ids) - most:,} more" if len(self.case_ids) > most else ""
        return f"Cases: {', '.join(map(spell, self.case_ids[:most]))}{more}."


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: OUTCOMES.index(finding.outcome))


def verdict_of(findings: Iterable[Finding]) -> str:
    outcomes = {finding.outcome for finding in findings}
    return next((outcome for outcome in FAILING if outcome in outcomes), "pass")


def counted(number: int, noun: str = "case") -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def points(share: float) -> str:
    number = f"{100 * share:.2f}".rstrip("0").rstrip(".") if abs(share) < 0.1 else f"{100 * share:.1f}"
    return f"{number} point{'' if number == '1' else 's'}"

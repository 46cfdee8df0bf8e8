"""The result of a comparison, as notebooks, tables and the gate read it."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from det_pipeline.comparison.case_diff import CaseDiff
from det_pipeline.comparison.case_rows import case_row
from det_pipeline.comparison.effects import effect_figures
from det_pipeline.comparison.findings import FAILING, Finding, gravest_first, points, verdict_of
from det_pipeline.store.diff_tables import CASE_DIFFS, DIFF_KEY, VERSION_DIFFS

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    # Gravest first.
    findings: Sequence[Finding]
    # None with one repeat a side, where a change cannot be told from noise.
    change_p_value: float | None
    detectable_fall: float | None
    is_strict: bool
    diffs: Sequence[CaseDiff]

    @property
    def verdict(self) -> str:
        """`pass`, `review`, `block` or `invalid`."""
        return verdict_of(self.findings)

    @property
    def reasons(self) -> list[str]:
        failing = [str(finding) for finding in self.findings if finding.outcome in FAILING]
        return failing or ["No rule that could be measured exceeds its limit by more than noise."]

    @property
    def notes(self) -> list[str]:
        remarks = (finding for finding in self.findings if finding.outcome in ("noise", "note", "not_measured"))
        return [*map(str, remarks), self.sensitivity]

    @property
    def sensitivity(self) -> str:
        if self.detectable_fall is None:
            return "This sample could not have shown a fall in exact-match rate of any size."
        fall = points(self.detectable_fall)
        return f"The smallest fall in exact-match rate that this sample could have shown four times in five is {fall}."

    @property
    def case_ids(self) -> list[str]:
        """The cases that the findings name, gravest first."""
        return list(dict.fromkeys(case_id for finding in self.findings for case_id in finding.case_ids))

    def with_findings(self, findings: Iterable[Finding]) -> "Comparison":
        return replace(self, findings=gravest_first([*self.findings, *findings]))

    def case_rows(self) -> Iterator[dict[str, Any]]:
        return map(case_row, self.diffs)

    @cached_property
    def cases(self) -> "pd.DataFrame":
        """The rows of `case_diffs`."""
        from det_pipeline.store.parquet import to_arrow

        return to_arrow(CASE_DIFFS, list(self.case_rows())).drop_columns(list(DIFF_KEY)).to_pandas()

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The row of `version_diffs`, without the runs' names."""
        paired = [diff for diff in self.diffs if diff.pairing == "paired"]

        def count(flag: str) -> int | None:
            flags = [diff.figures[flag] for diff in paired if diff.figures.get(flag) is not None]
            return sum(flags) if flags else None

        rules = [{name: value for name, value in vars(rule).items() if name != "case_ids"} for rule in self.findings]
        return {
            **{name: None for name in VERSION_DIFFS.column_names if name not in (*DIFF_KEY, "baseline_day")},
            "verdict": self.verdict,
            "is_strict": self.is_strict,
            "reasons": self.reasons,
            "notes": self.notes,
            "rules": json.dumps(rules),
            "change_p_value": self.change_p_value,
            "detectable_fall": self.detectable_fall,
            "case_count": len(self.diffs),
            "paired_cases": len(paired),
            "changed_cases": count("is_changed"),
            "drifted_cases": count("is_drifted"),
            "format_regressed_cases": count("is_format_regressed"),
            "format_improved_cases": count("is_format_improved"),
            "sampled_cases": sum("sampled_calls" in diff.figures for diff in paired),
            **effect_figures(paired),
        }

    def __repr__(self) -> str:
        head = f"Comparison(verdict={self.verdict!r}, change_p_value={self.change_p_value!r})"
        return "\n  ".join([head, *self.reasons, *self.notes])

"""Gathering what the report shows."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from duckdb import DuckDBPyConnection

from det_pipeline.comparison.approvals import find_approval
from det_pipeline.diagnosis.stored import stored_findings
from det_pipeline.errors import PipelineError
from det_pipeline.metrics.peaks import latency_peaks
from det_pipeline.metrics.replies import RunCalls, read_calls
from det_pipeline.project import Project
from det_pipeline.report import case_views, charts, queries
from det_pipeline.report.case_views import Listing
from det_pipeline.report.readings import FIGURES, headline, version_summary
from det_pipeline.store.parquet import Row
from det_pipeline.store.queries import rows
from det_pipeline.store.run import Run

MAX_VERSIONS = 12
MAX_DIFFS = 6
# With a megabyte of chart library and the charts' data, the file stays under 10 MB.
CASE_BYTES = 6_000_000
HEAT_MAP_CELLS = 16_000

_NO_CAUSE_ADVICE = "Check the temperature that was sent, and see below where the repeats fork."
_ADVICE = {
    "block": "Do not deploy. Mend the cases under “What changed”, then run the gate again.",
    "review": "Read the cases under “What changed”. If they are acceptable, record that with `det-pipeline approve`.",
    "invalid": "This comparison proves nothing. Mend the cause, then run the gate again.",
    "pass": "",
}


@dataclass
class Content:
    """Builds the template's variables from the warehouse, and from the calls of the runs shown."""

    project: Project
    warehouse: DuckDBPyConnection
    days: int
    chart_specs: list[charts.Spec] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._calls = lru_cache(maxsize=2)(self._read_calls)

    def gather(self) -> dict[str, Any]:
        latest = self._first(rows(self.warehouse, queries.LATEST_RUNS), MAX_VERSIONS, "versions")
        if not latest:
            raise PipelineError("No scored run is stored yet. Use `det-pipeline run`, `import` or `rescore` first.")
        diffs = self._first(rows(self.warehouse, queries.LATEST_DIFFS), MAX_DIFFS, "comparisons")
        versions = [
            version_summary(row, rows(self.warehouse, queries.THRESHOLD_RESULTS, [row["run_id"]])) for row in latest
        ]
        budget = CASE_BYTES // (len(versions) + len(diffs))
        cases, latencies = [], []
        remarks: dict[str, list[str]] = defaultdict(list)
        for version in versions:
            cases.append(self._cases(version, budget))
            latencies += self._latency(version)
            for remark in [*self._causes(version), *version["remarks"]]:
                remarks[remark].append(version["model_version"])
        changes = [self._changes(diff, budget) for diff in diffs]
        trends = [trend for version in versions for trend in self._trend(version, HEAT_MAP_CELLS // len(versions))]
        self._note_omissions([*changes, *cases])
        return {
            "headline": headline(versions, diffs),
            "diffs": [diff | {"advice": self._advice(diff)} for diff in diffs],
            "versions": versions,
            "measured": [name for name in FIGURES if any(version["cells"][name] for version in versions)],
            "incidents": rows(self.warehouse, queries.OPEN_INCIDENTS),
            "remarks": list(remarks.items()),
            "trends": trends,
            "latencies": latencies,
            "left_out": self.left_out,
            "data": {"cases": list(map(vars, cases)), "changes": list(map(vars, changes)), "charts": self.chart_specs},
        }

    def _first(self, found: list[Row], most: int, what: str) -> list[Row]:
        if len(found) > most:
            self.left_out.append(f"{len(found) - most} older {what}: the {most} most recent are shown.")
        return found[:most]

    def _run(self, row: Row) -> Run:
        return self.project.store.run(row["model_version"], row["run_id"])

    def _read_calls(self, version: str, run_id: str) -> RunCalls:
        store = self.project.store
        run = store.run(version, run_id)
        return read_calls(store.calls_path(run), store.plan(run))

    def _chart(self, spec: charts.Spec) -> int:
        self.chart_specs.append(spec)
        return len(self.chart_specs) - 1

    def _advice(self, diff: Row) -> str:
        baseline = self.project.store.run(diff["baseline_version"], diff["baseline_run_id"])
        approval = find_approval(self.project, self._run(diff), baseline, diff["verdict"])
        return f"Approved by {approval.by}: {approval.reason}" if approval else _ADVICE[diff["verdict"]]

    def _causes(self, version: Row) -> list[str]:
        findings = stored_findings(self.project, self._run(version))
        causes = [f"{finding.summary} {finding.evidence} {finding.advice}" for finding in findings]
        if (version["exact_match_rate"] or 1) < 1 and not any(finding.subject == "output" for finding in findings):
            can_test = version["model_version"] in self.project.versions
            next_step = "`det-pipeline diagnose` can test whether load is the cause." if can_test else _NO_CAUSE_ADVICE
            causes.append(f"The stored calls show no cause for the variation. {next_step}")
        return causes

    def _cases(self, version: Row, budget: int) -> Listing:
        cases, calls = (
            self.project.cases_of(self._run(version)),
            self._calls(version["model_version"], version["run_id"]),
        )
        fields = defaultdict(list)
        for row in rows(self.warehouse, queries.UNSTABLE_FIELDS, [version["run_id"]]):
            fields[row["case_id"]].append(row)
        return case_views.within_budget(
            version["model_version"],
            rows(self.warehouse, queries.RUN_CASES, [version["run_id"]]),
            budget,
            case_views.case_head,
            lambda row: case_views.case_text(cases[row["case_id"]], calls, fields[row["case_id"]]),
        )

    def _changes(self, diff: Row, budget: int) -> Listing:
        cases = self.project.cases_of(self._run(diff))
        baseline = self._calls(diff["baseline_version"], diff["baseline_run_id"])
        candidate = self._calls(diff["model_version"], diff["run_id"])
        return case_views.within_budget(
            f"{diff['baseline_version']} → {diff['model_version']}",
            rows(self.warehouse, queries.DIFF_CASES, [diff["run_id"], diff["baseline_run_id"]]),
            budget,
            case_views.diff_head,
            lambda row: case_views.diff_text(row, cases.get(row["case_id"]), baseline, candidate),
        )

    def _latency(self, version: Row) -> list[Row]:
        calls = self._calls(version["model_version"], version["run_id"])
        latencies = [latency for case in calls.cases.values() for latency in case.latencies if latency > 0]
        if len(set(latencies)) < 2:
            return []
        median, p99 = version["latency_p50_ms"], version["latency_p99_ms"]
        caption = f"{len(latencies):,} calls; median {median:,.0f} ms, p99 {p99:,.0f} ms."
        if (dip := version["latency_dip_p_value"]) is not None:
            verdict = "the same case has fast and slow calls" if dip <= 0.05 else "one peak within a case"
            caption += f" Dip test p = {dip:.3f}: {verdict}."
        chart = self._chart(charts.latency_histogram(latencies, latency_peaks(latencies)))
        return [{"version": version["model_version"], "chart": chart, "caption": caption}]

    def _trend(self, version: Row, cells: int) -> list[Row]:
        name = version["model_version"]
        days = rows(self.warehouse, queries.TRENDS, {"version": name, "days": self.days})
        marks, limits = list(charts.change_marks(days)), self.project.config.thresholds.limits(name)
        specs = {figure: charts.trend_chart(figure, days, marks, limits.get(figure)) for figure in charts.TREND_FIGURES}
        drawn = [(FIGURES[figure].label, self._chart(spec)) for figure, spec in specs.items() if spec]
        if not drawn:
            return []
        shown = min(50, max(5, cells // len(days)))
        heat = rows(self.warehouse, queries.HEAT_MAP, {"runs": [day["run_id"] for day in days], "cases": shown})
        total = heat[0]["total"] if heat else 0
        trend = {"version": name, "charts": drawn, "legend": charts.trend_legend(marks)}
        note = f"the {shown} least stable of {total:,}" if total > shown else "least stable first"
        return [trend | {"heat_map": self._chart(charts.heat_map(heat)) if heat else None, "heat_map_note": note}]

    def _note_omissions(self, listings: list[Listing]) -> None:
        for listing in listings:
            if unlisted := listing.total - len(listing.views):
                self.left_out.append(f"{listing.label}: the {unlisted:,} best of its {listing.total:,} cases.")
            if textless := len(listing.views) - listing.with_text:
                self.left_out.append(f"{listing.label}: the texts of the {textless:,} best cases listed.")
        self.left_out += [
            f"A case's outputs after its {case_views.MAX_OUTPUTS} most common, an output's text beyond "
            f"{case_views.MAX_OUTPUT_CHARS:,} characters, and long stretches that two outputs share.",
            f"Earlier runs' cases, and trends more than {self.days} days before a version's last run.",
        ]

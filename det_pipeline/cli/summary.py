"""The closing tables of `run`, `import` and `rescore`."""

import os
from collections.abc import Sequence
from typing import Any

from det_pipeline.cli.terminal import print_json, print_table, say
from det_pipeline.escaping import one_line
from det_pipeline.numbers import spelt
from det_pipeline.outcome import Outcome

_MOST_ROWS = 20
_COLUMNS = {
    "exact_match_rate": ("Exact match", "{:.3f}"),
    "edit_distance": ("Edit dist.", "{:.3f}"),
    "semantic_similarity": ("Semantic", "{:.3f}"),
    "format_pass_rate": ("Format", "{:.3f}"),
    "accuracy": ("Accuracy", "{:.3f}"),
    "latency_p50_ms": ("p50 ms", "{:,.0f}"),
    "latency_cv": ("CV", "{:.2f}"),
    "cost": ("Cost", "{:,.4f}"),
}
_STATUS = {0: "ok", 1: "breached", 4: "invalid"}


def print_outcomes(outcomes: Sequence[Outcome], output_format: str) -> None:
    if output_format == "json":
        print_json([_as_json(outcome) for outcome in outcomes])
        return
    shown = sorted(outcomes, key=lambda outcome: outcome.run.day)[-_MOST_ROWS:]
    if len(shown) < len(outcomes):
        say(f"The latest {len(shown)} of {len(outcomes)} runs; `det-pipeline sql 'from run_metrics'` has them all.")
    if shown:
        _print_runs(shown)
    for outcome in {outcome.run.model_version: outcome for outcome in shown}.values():
        _print_details(outcome)


def _as_json(outcome: Outcome) -> dict[str, Any]:
    return {
        **outcome.run.key_columns(),
        "status": _STATUS[outcome.exit_code],
        **outcome.figures,
        "failed_checks": outcome.failed_checks,
        "least_stable_cases": outcome.least_stable_cases,
        "least_stable_fields": outcome.least_stable_fields,
    }


def _figure(figures: dict[str, Any], name: str) -> str:
    return spelt(figures.get(name), _COLUMNS[name][1])


def _print_runs(outcomes: Sequence[Outcome]) -> None:
    measured = [name for name in _COLUMNS if any(outcome.figures.get(name) is not None for outcome in outcomes)]
    print_table(
        ["Version", "Day", "Calls", *(_COLUMNS[name][0] for name in measured), "Result"],
        (
            [
                one_line(outcome.run.model_version),
                str(outcome.run.day),
                f"{outcome.figures.get('usable_calls', 0):,}/{outcome.run.planned_calls:,}",
                *(_figure(outcome.figures, name) for name in measured),
                _STATUS[outcome.exit_code],
            ]
            for outcome in outcomes
        ),
    )


def _print_details(outcome: Outcome) -> None:
    name = one_line(outcome.run.model_version)
    if cases := outcome.least_stable_cases:
        figures = [figure for figure in list(_COLUMNS)[:3] if cases[0][figure] is not None]
        say()
        print_table(
            [f"Least stable cases of {name}", "Outputs", *(_COLUMNS[figure][0] for figure in figures)],
            (
                [
                    one_line(case["case_id"]),
                    f"{case['distinct_outputs']} in {case['usable_calls']}",
                    *(_figure(case, figure) for figure in figures),
                ]
                for case in cases
            ),
        )
    if fields := outcome.least_stable_fields:
        say()
        print_table(
            [f"Least stable fields of {name}", "Path", "Present", "Values"],
            (
                [one_line(row["case_id"]), one_line(row["path"], 40), f"{row['presence_rate']:.0%}", _values(row)]
                for row in fields
            ),
        )
    remarks = [(check["message"], "red") for check in outcome.failed_checks if check["check_name"] != "usable_share"]
    if len(remarks) > 10:
        remarks[10:] = [(f"{len(remarks) - 10} more checks failed: see `check_results`.", "red")]
    remarks += [(note, "yellow") for note in outcome.figures.get("notes", [])]
    if remarks:
        say()
    for remark, colour in remarks:
        say(f"{name}: {remark}", colour)


def _values(field: dict[str, Any]) -> str:
    """The two most common, from just before where they differ."""
    values = field["top_values"][:2]
    start = max(0, len(os.path.commonprefix(values)) - 8) if values[1:] and max(map(len, values)) > 24 else 0
    shown = (("…" if start else "") + one_line(value[start:], 24) for value in values)
    more = f", {field['distinct_values'] - 2} more" if field["distinct_values"] > 2 else ""
    return ", ".join(f"{text} x{count}" for text, count in zip(shown, field["top_value_counts"], strict=False)) + more

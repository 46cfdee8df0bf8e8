"""Cases as the page lists them: within a run, and baseline beside candidate."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rapidfuzz.distance import Levenshtein

from det_pipeline.metrics.replies import RunCalls
from det_pipeline.report.readings import spelt
from det_pipeline.report.text_diff import diff_segments, fork_point
from det_pipeline.store.parquet import Row
from det_pipeline.suite.case import Case

MAX_OUTPUTS = 6
MAX_OUTPUT_CHARS = 6000
MAX_PROMPT_CHARS = 1500
_SHOWN_FIGURES = ("exact_match_rate", "edit_distance", "semantic_similarity", "format_pass_rate", "accuracy")

View = dict[str, Any]


@dataclass
class Listing:
    """The cases of one run or one diff, worst first."""

    label: str
    views: list[View]
    total: int
    with_text: int


def within_budget(
    label: str, rows: list[Row], budget: int, head: Callable[[Row], View], text: Callable[[Row], View]
) -> Listing:
    """Figures for as many cases as a third of the bytes hold; then texts, from the worst case down."""
    views, spent = [], 0
    for row in rows:
        if spent > budget / 3:
            break
        views.append(head(row))
        spent += _size(views[-1])
    with_text = 0
    for row, view in zip(rows, views, strict=False):
        detail = text(row)
        if (spent := spent + _size(detail)) > budget:
            break
        view |= detail
        with_text += 1
    return Listing(label, views, len(rows), with_text)


def _size(view: View) -> int:
    """As the page embeds it, where these signs and control characters are spelt out."""
    text = json.dumps(view, ensure_ascii=False)
    return len(text.encode()) + 5 * sum(map(text.count, "<>&'")) + text.count("\\u")


def case_head(row: Row) -> View:
    flags = {
        "varies": row["is_identical"] is False,
        "format": (row["format_pass_rate"] or 0) < 1 and row["format_pass_rate"] is not None,
        "wrong": row["accuracy"] is not None and row["accuracy"] < 1,
        "refused": bool(row["refusal_rate"]),
        "errors": bool(row["error_rate"]),
        "critical": row["is_critical"],
    }
    outputs = "–" if row["distinct_outputs"] is None else f"{row['distinct_outputs']} in {row['usable_calls']}"
    return _head(row, flags, [outputs, *(spelt(name, row[name]) for name in _SHOWN_FIGURES)])


def diff_head(row: Row) -> View:
    flags = {
        "changed": row["is_changed"],
        "drifted": row["is_drifted"],
        "format": row["is_format_regressed"],
        "wrong": None not in (accuracy := (row["candidate_accuracy"], row["baseline_accuracy"]))
        and accuracy[0] < accuracy[1],
        "unpaired": row["pairing"] != "paired",
        "critical": row["is_critical"],
    }

    def move(name: str) -> str:
        before, after = (spelt(name, row[f"{side}_{name}"]) for side in ("baseline", "candidate"))
        return before if before == after else f"{before} → {after}"

    cells = [
        spelt("edit_distance", row["between_edit_distance"]),
        *map(move, ("exact_match_rate", "format_pass_rate", "accuracy")),
    ]
    return _head(row, flags, cells)


def _head(row: Row, flags: dict[str, Any], cells: list[str]) -> View:
    return {
        "id": row["case_id"],
        "category": row["category"],
        "flags": [flag for flag in flags if flags[flag]],
        "cells": cells,
    }


def case_text(case: Case, calls: RunCalls, fields: list[Row]) -> View:
    counts = Counter(calls.cases[case.id].texts)
    view: View = {"prompt": _prompt(case), "outputs": _outputs(counts), "others": _others(counts)}
    if len(counts) > 1:
        view["fork"] = fork_point(counts)
    if fields:
        view["fields"] = [
            [
                field["path"],
                f"{field['presence_rate']:.0%}",
                list(zip(field["top_value_counts"], field["top_values"], strict=True)),
            ]
            for field in fields
        ]
    return view


def diff_text(row: Row, case: Case | None, baseline: RunCalls, candidate: RunCalls) -> View:
    view = {"prompt": _prompt(case) if case else None, "changes": row["changes"]}
    sides = [
        Counter(run.cases[row["case_id"]].texts if row["case_id"] in run.cases else ()) for run in (baseline, candidate)
    ]
    # The most common output of each side; of the candidate's, one that is new if there is one.
    old = max(sides[0], key=sides[0].__getitem__, default=None)
    new = max(sides[1], key=lambda text: (text not in sides[0], sides[1][text]), default=None)
    view["sides"] = [
        None if text is None else {"count": side[text], "calls": side.total(), "distinct": len(side)}
        for side, text in zip(sides, (old, new), strict=True)
    ]
    view["segments"] = diff_segments(_cut(old or ""), _cut(new or "")) if old != new else [("=", _cut(old or ""))]
    return view


def _outputs(counts: Counter[str]) -> list[View]:
    ranked = counts.most_common(MAX_OUTPUTS)
    # Among equally common outputs, the one nearest the others makes the smallest diffs.
    cut = [_cut(text) for text, _ in ranked]
    ranked.sort(key=lambda item: (-item[1], sum(Levenshtein.distance(_cut(item[0]), other) for other in cut)))
    return [
        {"count": count, "segments": _against(ranked[0][0], text) if index else [("=", _cut(text))]}
        for index, (text, count) in enumerate(ranked)
    ]


def _against(reference: str, text: str) -> list[tuple[str, str]]:
    """Long texts are cut only after they part, or the difference could be in what is left out."""
    skipped = max(0, fork_point(Counter([reference, text]))["at"] - MAX_OUTPUT_CHARS // 2)
    opening = [("…", f"{skipped:,} characters alike")] if skipped else []
    return opening + diff_segments(_cut(reference[skipped:]), _cut(text[skipped:]))


def _others(counts: Counter[str]) -> str | None:
    rest = counts.most_common()[MAX_OUTPUTS:]
    return (
        f"{len(rest):,} rarer output(s), from {sum(count for _, count in rest):,} call(s), are left out."
        if rest
        else None
    )


def _prompt(case: Case) -> str | None:
    text = case.prompt if case.messages is None else "\n\n".join(f"{m['role']}: {m['content']}" for m in case.messages)
    return None if text is None else _cut(text, MAX_PROMPT_CHARS)


def _cut(text: str, most: int = MAX_OUTPUT_CHARS) -> str:
    return text if len(text) <= most else f"{text[:most]} [… {len(text) - most:,} more characters]"

"""Rows of `case_diffs`: a case's figures, and what changed in it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from det_pipeline.comparison.case_diff import CaseDiff, Side
from det_pipeline.comparison.findings import counted
from det_pipeline.comparison.rules import RULES
from det_pipeline.comparison.shuffles import TOLERANCE
from det_pipeline.escaping import one_line
from det_pipeline.metrics.canonical import canonical_json, has_code_fence
from det_pipeline.metrics.fields import json_type, output_fields

_SHOWN_OUTPUTS, _SHOWN_LENGTH, _SHOWN_FIELDS = 5, 500, 50
_UNPAIRED = {
    "input_differs": "its input differs between the runs",
    "baseline_only": "only in the baseline's run",
    "candidate_only": "only in the candidate's run",
}
_FIELD_CHANGES = {"lost_fields": "lost", "retyped_fields": "new type at", "changed_fields": "new value at"}
_LISTS = ("appeared_outputs", "vanished_outputs", *_FIELD_CHANGES, "new_fields")


def case_row(diff: CaseDiff) -> dict[str, Any]:
    row = {
        "case_id": diff.case.id,
        "category": diff.case.category,
        "is_critical": diff.case.critical,
        "pairing": diff.pairing,
        "baseline_usable_calls": len(diff.baseline.replies) if diff.baseline else None,
        "candidate_usable_calls": len(diff.candidate.replies) if diff.candidate else None,
        **diff.figures,
    }
    if diff.baseline and diff.candidate and "is_changed" in row:
        if set(diff.baseline.outputs) == set(diff.candidate.outputs):
            row |= {name: [] for name in _LISTS} | {"has_new_code_fence": False}
        else:
            row |= _differences(Side.of(diff.baseline), Side.of(diff.candidate))
    row["changes"] = list(_in_words(row))
    return row


def _differences(before: Side, after: Side) -> dict[str, Any]:
    fenced = [any(has_code_fence(output.answer) for output in side.outputs) for side in (before, after)]
    old, new = _fields(before), _fields(after)
    shared = [path for path in old if path in new]
    fields = {
        "lost_fields": [
            path
            for path, values in old.items()
            if values.total() == before.outputs.total() and new.get(path, Counter()).total() < after.outputs.total()
        ],
        "new_fields": [path for path in new if path not in old],
        "retyped_fields": [path for path in shared if not _types(new[path]) <= _types(old[path])],
        "changed_fields": [path for path in shared if old[path].keys().isdisjoint(new[path])],
    }
    return {
        "has_new_code_fence": fenced == [False, True],
        "appeared_outputs": _only_in(after.texts, before.texts),
        "vanished_outputs": _only_in(before.texts, after.texts),
        **{name: sorted(paths)[:_SHOWN_FIELDS] for name, paths in fields.items()},
    }


def _fields(side: Side) -> dict[str, Counter[tuple[str, str]]]:
    """For each path, the calls that gave each type and value."""
    found: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for output, count in side.outputs.items():
        for path, value in output_fields(output).items():
            found[path][json_type(value), canonical_json(value)] += count
    return dict(found)


def _types(values: Counter[tuple[str, str]]) -> set[str]:
    return {type_name for type_name, _ in values}


def _only_in(own: Counter[str], other: Counter[str]) -> list[str]:
    texts = sorted(own.keys() - other.keys(), key=lambda text: (-own[text], text))
    return [text[:_SHOWN_LENGTH] for text in texts[:_SHOWN_OUTPUTS]]


def _in_words(row: dict[str, Any]) -> Iterator[str]:
    if row["pairing"] != "paired":
        yield _UNPAIRED[row["pairing"]]
        return
    if bool(row["baseline_usable_calls"]) != bool(row["candidate_usable_calls"]):
        yield f"only the {'baseline' if row['baseline_usable_calls'] else 'candidate'} answered"
    if row.get("has_new_code_fence"):
        yield "new code fence"
    for name, verb in _FIELD_CHANGES.items():
        if paths := row.get(name):
            more = f" and {counted(len(paths) - 3, 'other field')}" if paths[3:] else ""
            yield f"{verb} {', '.join(one_line(path, 60) for path in paths[:3])}{more}"
    if row.get("is_drifted"):
        yield f"drifted in meaning (similarity ratio {row['similarity_ratio']:.2f})"
    if row.get("is_changed"):
        yield f"no output in common (edit distance {row['between_edit_distance']:.2f})"
    for rule in RULES:
        before, after = row.get(f"baseline_{rule.figure}"), row.get(f"candidate_{rule.figure}")
        if before is not None and after is not None and abs(after - before) > TOLERANCE:
            yield f"{rule.label.lower()} {before:.0%} -> {after:.0%}"

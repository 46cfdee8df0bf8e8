"""Reading recorded calls into rows with our names and types."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from det_pipeline.errors import InputError
from det_pipeline.files.headers import Record, is_blank
from det_pipeline.files.records import listed_records, read_json, read_records
from det_pipeline.files.text import file_format
from det_pipeline.importing.cells import NumberColumn, TimeColumn, Unsettled, has_no_value
from det_pipeline.importing.columns import LABELS, MEASURES, WHOLE_NUMBERS, ColumnMap
from det_pipeline.importing.inspect_log import inspect_calls, is_inspect_log, read_eval_archive
from det_pipeline.importing.promptfoo import is_promptfoo, promptfoo_calls
from det_pipeline.suite.normalise import normalise_label
from det_pipeline.suite.rules import as_text

Call = dict[str, Any]

_NOT_AN_ERROR = frozenset({"false", "0", "0.0", "no", "ok", "{}", "[]"})
_ENDINGS = {
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens"), "cut_off"),
    **dict.fromkeys(("content_filter", "refusal", "safety"), "refusal"),
}


@dataclass(frozen=True)
class ReadOptions:
    columns: dict[str, str] = field(default_factory=dict)
    encoding: str = "utf-8"
    date_order: str | None = None
    # The name for calls whose file has no `model`.
    version: str | None = None


def read_recorded_file(path: Path, options: ReadOptions) -> list[Call]:
    columns = ColumnMap(options.columns)
    return _read(_file_records(path, options.encoding, columns), str(path), columns, options)


def read_recorded_records(records: Iterable[Record], source: str, options: ReadOptions) -> list[Call]:
    return _read(records, source, ColumnMap(options.columns), options)


def _file_records(path: Path, encoding: str, columns: ColumnMap) -> Iterator[Record]:
    if file_format(path) not in (".json", ".eval"):
        wanted = "the columns `case_id`, `model` and `output`; name yours with --column, as in --column case_id=NAME"
        return read_records(path, encoding, columns.is_header, wanted, "calls", (*LABELS, "prompt", "output"))
    document = read_eval_archive(path) if file_format(path) == ".eval" else read_json(path, encoding)
    for is_log, calls_of in ((is_promptfoo, promptfoo_calls), (is_inspect_log, inspect_calls)):
        if is_log(document):
            document = list(calls_of(document))
            break
    return listed_records(document, str(path), "calls")


def _read(records: Iterable[Record], source: str, columns: ColumnMap, options: ReadOptions) -> list[Call]:
    cells: dict[str, tuple[str, NumberColumn | TimeColumn]] = {
        **{name: (name, NumberColumn(name, is_whole=True)) for name in WHOLE_NUMBERS},
        **{name: (stored, NumberColumn(name, scale)) for name, (stored, scale) in MEASURES.items()},
        "timestamp": ("started_at", TimeColumn(options.date_order)),
    }
    # A million calls hold few distinct texts; keep each once.
    texts: dict[str, str] = {}
    label = lru_cache(maxsize=None)(normalise_label)
    calls: list[Call] = []
    unsettled: list[tuple[Call, str, str]] = []
    for where, record in records:
        call: Call = {}
        for ours, theirs in columns.pairs(record, where):
            value = record[theirs]
            if ours in cells:
                if not has_no_value(value):
                    stored, column = cells[ours]
                    call[stored] = column.read(value, where)
                    if isinstance(call[stored], Unsettled):
                        unsettled.append((call, ours, where))
                        if isinstance(column, TimeColumn):
                            column.learn_order(call[stored], record.get("date") or record.get("Date"))
            elif ours == "error":
                if not has_no_value(value) and as_text(value).strip().lower() not in _NOT_AN_ERROR:
                    call[ours] = as_text(value)
            elif value is not None and (ours == "output" or not is_blank(value)):
                text = as_text(value)
                call[ours] = label(text) if ours in LABELS else texts.setdefault(text, text)
        _complete(call, where, columns, options)
        calls.append(call)
    for call, ours, where in unsettled:
        stored, column = cells[ours]
        call[stored] = column.settle(call[stored], where)
    if not calls:
        raise InputError(f"{source} holds no calls.")
    columns.check_renames(source)
    _mark_missing_outputs(calls, source, columns)
    return calls


def _complete(call: Call, where: str, columns: ColumnMap, options: ReadOptions) -> None:
    if not call.get("case_id"):
        raise columns.missing("case_id", where)
    if "model" not in call and ("model" in columns.found or not options.version):
        raise columns.missing("model", where, ", or name the version with --version")
    call.setdefault("model", options.version)
    if ending := _ENDINGS.get(call.get("finish_reason", "").lower()):
        call.setdefault("ending", ending)
    if "tool_calls" in call:
        call["tool_calls"] = _plain_tool_calls(call["tool_calls"], where)


def _plain_tool_calls(text: str, where: str) -> str | None:
    try:
        calls = [call.get("function") if isinstance(call.get("function"), dict) else call for call in json.loads(text)]
        plain = [{"name": as_text(call["name"]), "arguments": as_text(call["arguments"])} for call in calls]
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise InputError(f'{where}: `tool_calls` must be JSON like [{{"name": "f", "arguments": {{}}}}].') from None
    return json.dumps(plain) if plain else None


def _mark_missing_outputs(calls: list[Call], source: str, columns: ColumnMap) -> None:
    """A column with no text at all is a latency log. Elsewhere a call with no output did not agree: it failed."""
    # A log that keeps no outputs cannot tell whether a call was cut off before its answer.
    for call in calls if columns.found & {"output", "tool_calls"} else ():
        if call.get("ending") == "cut_off" and not (call.get("output", "").strip() or call.get("tool_calls")):
            call.setdefault("error", "cut off before any answer; raise `max_tokens`")
            call.setdefault("error_kind", "no_answer")
    if not any(call.get(text) for call in calls for text in ("output", "tool_calls")):
        if not columns.found & {"output", "error", *MEASURES} - {"cost"}:
            raise columns.missing("output", source)
        if columns.found & {"latency_ms", "latency_s"}:
            for call in calls:
                for text in ("output", "ending"):
                    call.pop(text, None)
            return
    for call in calls:
        if "output" not in call and not call.get("tool_calls") and call.get("ending") != "refusal":
            call.setdefault("error", "no output was recorded")

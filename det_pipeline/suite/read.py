"""Reading a suite into checked, normalised cases."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from det_pipeline.errors import InputError
from det_pipeline.files.headers import Record, is_blank, name_key
from det_pipeline.files.json_text import parse_json
from det_pipeline.files.records import read_records
from det_pipeline.files.text import file_format
from det_pipeline.suite.case import TEXT_PATHS, Case, CaseSettings
from det_pipeline.suite.normalise import normalise_input, normalise_label
from det_pipeline.suite.snapshot import Snapshot

_KEYS = {name_key(key): key for key in Case.known_keys()} | {"caseid": "id"}
_JSON_KEYS = ("messages", "params", "vars", "tools", "schema")
_FORMATS_WITH_EMPTY_TEXT = (".yaml", ".yml", ".json", ".jsonl", ".ndjson")
# A comma separates words only where nothing clearer does, and never inside a number.
_WORD_SEPARATORS = (re.compile(r"[|;；\n]"), re.compile(r"(?<!\d),|,(?!\d)|[，、]"))


def read_suite(
    path: Path, defaults: CaseSettings | None = None, encoding: str = "utf-8", needs_input: bool = True
) -> Snapshot:
    """Without `needs_input`, a case may be just an id and expectations for recorded calls."""
    records = read_records(
        path,
        encoding,
        lambda names: bool(names & {"id", "caseid"}) and len(names & _KEYS.keys()) > 1,
        "the columns `id` and `prompt` (or `messages`)",
        "cases",
        TEXT_PATHS,
    )
    is_typed = file_format(path) in _FORMATS_WITH_EMPTY_TEXT
    return snapshot_of(records, str(path), defaults, needs_input, allows_empty_prompt=is_typed)


def snapshot_of(
    records: Iterable[Record],
    source: str,
    defaults: CaseSettings | None = None,
    needs_input: bool = True,
    allows_empty_prompt: bool = True,
) -> Snapshot:
    cases: list[Case] = []
    places: dict[str, str] = {}
    shared = defaults.given() if defaults else {}
    for where, record in records:
        given = _given_keys(record, where, allows_empty_prompt)
        merged = {key: shared[key] | given[key] for key in ("params", "vars") if _are_dicts(shared, given, key)}
        case = normalised(Case.checked(shared | given | merged, where))
        if case.prompt is not None and case.messages is not None:
            raise InputError(f"{where}: case '{case.id}' has both `prompt` and `messages`. Keep one.")
        if needs_input and case.input_hash is None:
            raise InputError(
                f"{where}: case '{case.id}' has no `prompt` or `messages`. Fill one in. "
                'To send an empty prompt, give `messages` as [{"role": "user", "content": ""}].'
            )
        if case.id in places:
            raise InputError(f"{where}: the id '{case.id}' is already used at {places[case.id]}. Rename one.")
        places[case.id] = where
        cases.append(case)
    if not cases:
        raise InputError(f"{source} has no cases. Add one with an `id` and a `prompt`.")
    return Snapshot.of(cases)


def _are_dicts(shared: dict[str, Any], given: dict[str, Any], key: str) -> bool:
    return isinstance(shared.get(key), dict) and isinstance(given.get(key), dict)


def _given_keys(record: dict[str, Any], where: str, allows_empty_prompt: bool) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for name, value in record.items():
        key = _KEYS.get(name_key(str(name)), name)
        if key in given:
            raise InputError(f"{where}: `{key}` is given twice, once as '{name}'. Keep one.")
        is_empty_prompt = key == "prompt" and value is not None and allows_empty_prompt
        # An unknown column stays even when it is empty, so that it is reported.
        if not is_blank(value) or is_empty_prompt or key not in _KEYS.values():
            given[key] = _from_cell(key, value, f"{where}, {key}") if isinstance(value, str) else value
    if given.get("messages") and is_blank(given.get("prompt")):
        given.pop("prompt", None)
    return given


def _from_cell(key: str, text: str, where: str) -> Any:
    """A spreadsheet holds lists and objects as text."""
    if key in _JSON_KEYS or (key in ("keywords", "forbidden") and text.lstrip().startswith("[")):
        return parse_json(text, where)
    if key in ("keywords", "forbidden"):
        separator = next((pattern for pattern in _WORD_SEPARATORS if pattern.search(text)), _WORD_SEPARATORS[0])
        return [word.strip() for word in separator.split(text) if word.strip()]
    if key in ("smoke", "critical", "normalize", "expect", "kind", "repeats"):
        word = text.strip().lower()
        return True if word == "x" and key in ("smoke", "critical") else word
    return text


def normalised(case: Case) -> Case:
    changes: dict[str, Any] = {"id": normalise_label(case.id)}
    if case.normalize and case.prompt is not None:
        changes["prompt"] = normalise_input(case.prompt)
    if case.normalize and case.messages:
        changes["messages"] = [message | {"content": normalise_input(message["content"])} for message in case.messages]
    if case.normalize and case.vars:
        changes["vars"] = {name: normalise_input(value) for name, value in case.vars.items()}
    return case.model_copy(update=changes)

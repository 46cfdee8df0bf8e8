"""Making runs out of recorded calls."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from functools import cached_property
from typing import Any

import orjson

from det_pipeline.errors import InputError
from det_pipeline.importing.read import Call
from det_pipeline.store.run import Run, new_run_id, now
from det_pipeline.suite.case import RECORDED_FIELDS, Case
from det_pipeline.suite.read import normalised
from det_pipeline.suite.rules import checked_messages
from det_pipeline.suite.snapshot import Snapshot


@dataclass
class RecordedRun:
    version: str
    calls: list[Call]
    plan: dict[str, int]
    snapshot: Snapshot

    @cached_property
    def digest(self) -> str:
        """Depends on the calls, and not on their order or on the file's format."""
        rows = (orjson.dumps(call, default=str, option=orjson.OPT_SORT_KEYS) for call in self.calls)
        total = sum(int.from_bytes(hashlib.blake2b(row, digest_size=8).digest()) for row in rows)
        return f"{total % 2**64:016x}"

    def manifest(self, day: date | None = None) -> Run:
        """Dated by `day`, else by the first call, else now."""
        times = [call["started_at"].replace(tzinfo=UTC) for call in self.calls if "started_at" in call]
        started_at = min(times, default=now())
        if day and day != started_at.date():
            started_at, times = datetime.combine(day, started_at.time() if times else time(), UTC), []
        return Run(
            run_id=new_run_id(started_at, self.digest),
            model_version=self.version,
            started_at=started_at,
            finished_at=max(times, default=now()),
            status="complete",
            source="imported",
            snapshot_id=self.snapshot.id,
            planned_calls=sum(self.plan.values()),
        )


def recorded_runs(
    calls: Iterable[Call], suite: Mapping[str, Case], split_days: bool = False, by_id: bool = True
) -> list[RecordedRun]:
    """One run per version, or per version and day.

    A case takes its expectations from the suite's case of that id; without `by_id`, only if their prompts agree too.
    """
    groups: dict[tuple[str, date | None], list[Call]] = defaultdict(list)
    for call in calls:
        if split_days and "started_at" not in call:
            raise InputError(f"--split-days needs a timestamp on every call; one of case '{call['case_id']}' has none.")
        groups[call["model"], call["started_at"].date() if split_days else None].append(call)
    return [
        RecordedRun(version, group, _number_calls(group), _snapshot(group, suite, by_id))
        for (version, _), group in sorted(groups.items())
    ]


def check_suite_applies(calls: Iterable[Call], suite: Mapping[str, Case]) -> list[str]:
    """The ids of recorded cases that a suite leaves without expectations. It must cover at least one."""
    ids = {call["case_id"] for call in calls} if suite else set()
    if ids and ids.isdisjoint(suite):
        raise InputError(
            f"The suite has none of the calls' cases: its ids are like '{min(suite)}', theirs like '{min(ids)}'. "
            "Make them agree."
        )
    return sorted(ids - suite.keys())


def _number_calls(calls: list[Call]) -> dict[str, int]:
    """Give each call its repeat and attempt, and return the number of repeats of each case."""
    by_case: dict[str, list[Call]] = defaultdict(list)
    for call in calls:
        by_case[call["case_id"]].append(call)
    plan = {}
    for case_id, own in sorted(by_case.items()):
        unnumbered = (call for call in own if "repeat" not in call)
        for repeat, call in enumerate(unnumbered, max(call.get("repeat", -1) for call in own) + 1):
            call["repeat"] = repeat
        attempts: Counter[int] = Counter()
        answered = set()
        for call in own:
            attempts[call["repeat"]] += 1
            call["attempt"] = attempts[call["repeat"]]
            if "error" not in call:
                if call["repeat"] in answered:
                    raise InputError(
                        f"Repeat {call['repeat']} of case '{case_id}' by '{call['model']}' is there twice, and a copy "
                        "would count as agreement. Remove it; or, for a log of several days, pass --split-days; or, "
                        "if these are separate calls, leave the repeat column out (--column repeat=)."
                    )
                answered.add(call["repeat"])
        plan[case_id] = len(attempts)
    return plan


def _snapshot(calls: list[Call], suite: Mapping[str, Case], by_id: bool) -> Snapshot:
    described: dict[str, dict[str, Any]] = defaultdict(dict)
    prompts: dict[str, set[str]] = defaultdict(set)
    for call in calls:
        keys = described[call["case_id"]]
        for key in ("category", "expected"):
            if key in call:
                keys.setdefault(key, call[key])
        if "prompt" in call:
            prompts[call["case_id"]].add(call["prompt"])
    cases = []
    for case_id, keys in described.items():
        readings = [normalised(Case.model_validate({"id": case_id, **keys, **_input(p)})) for p in prompts[case_id]]
        if len(readings) > 1 and len({case.input_hash for case in readings}) > 1:
            raise InputError(
                f"Case '{case_id}' of '{calls[0]['model']}' has different prompts, so its calls are not repeats. "
                "Give each prompt its own case_id or, if the difference is not meant to count, leave the prompt "
                "column out (--column prompt=)."
            )
        recorded = readings[0] if readings else Case.model_validate({"id": case_id, **keys})
        cases.append(_with_suite(recorded, suite.get(case_id), by_id))
    return Snapshot.of(cases)


def _input(prompt: str) -> dict[str, Any]:
    """A prompt that is a JSON list of chat messages is read as those."""
    if prompt.startswith("["):
        try:
            messages = checked_messages(json.loads(prompt))
        except (ValueError, TypeError, RecursionError):
            return {"prompt": prompt}
        return {"messages": messages} if len(messages) > 1 else {"prompt": messages[0]["content"]}
    return {"prompt": prompt}


def _with_suite(recorded: Case, written: Case | None, by_id: bool) -> Case:
    if written is None:
        return recorded
    sent = (recorded.prompt, recorded.messages)
    is_same_input = sent in ((None, None), (written.prompt, written.messages))
    if not (is_same_input or by_id):
        return recorded
    # What was really sent decides which runs pair.
    keys = written.model_fields_set - (set() if is_same_input else RECORDED_FIELDS)
    return recorded.model_copy(update={key: getattr(written, key) for key in keys})

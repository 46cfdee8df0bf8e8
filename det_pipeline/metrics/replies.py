"""The calls of a run, grouped by case: what every metric and comparison starts from."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.parquet as pq

from det_pipeline.metrics.canonical import canonical_text

MIN_USABLE_SHARE = 0.8


class Output(NamedTuple):
    """What a model said. Calls that said the same share one of these."""

    # What is compared: the answer as received, then each tool call by name and canonical arguments.
    text: str
    answer: str
    # Each call's name, and its arguments as received.
    tool_calls: tuple[tuple[str, str], ...] = ()
    ending: str | None = None


class Reply(NamedTuple):
    """One usable call."""

    repeat: int
    # None in a latency log that has no outputs.
    output: Output | None
    latency_ms: float | None = None
    ttft_ms: float | None = None
    first_answer_ms: float | None = None
    output_tokens: int | None = None


@dataclass(slots=True)
class CaseCalls:
    planned: int
    replies: list[Reply] = field(default_factory=list)
    attempts: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None

    @property
    def outputs(self) -> list[Output]:
        return [reply.output for reply in self.replies if reply.output is not None]

    @property
    def texts(self) -> list[str]:
        return [output.text for output in self.outputs]

    @property
    def latencies(self) -> list[float]:
        return [reply.latency_ms for reply in self.replies if reply.latency_ms is not None]


@dataclass
class RunCalls:
    cases: dict[str, CaseCalls]
    served_models: Counter[str] = field(default_factory=Counter)
    fingerprints: Counter[str] = field(default_factory=Counter)
    # Failed attempts by kind, and the latest message of each kind.
    errors: Counter[str] = field(default_factory=Counter)
    error_messages: dict[str, str] = field(default_factory=dict)

    @property
    def usable_share(self) -> float:
        planned = sum(calls.planned for calls in self.cases.values())
        return sum(len(calls.replies) for calls in self.cases.values()) / planned if planned else 0.0

    @property
    def is_valid(self) -> bool:
        return self.usable_share >= MIN_USABLE_SHARE


_COLUMNS = (
    *("case_id", "repeat", "output", "tool_calls", "ending", "error", "error_kind", "latency_ms", "ttft_ms"),
    *("first_answer_ms", "input_tokens", "output_tokens", "cost", "served_model", "fingerprint"),
)


def read_calls(path: Path, plan: Mapping[str, int]) -> RunCalls:
    return group_calls(_stored_rows(path), plan)


def _stored_rows(path: Path) -> Iterator[dict[str, Any]]:
    with pq.ParquetFile(path) as file:
        for batch in file.iter_batches(10_000, columns=_COLUMNS):
            yield from batch.to_pylist()


def group_calls(rows: Iterable[Mapping[str, Any]], plan: Mapping[str, int]) -> RunCalls:
    """Group rows of the `calls` table. Replies come in the order of their repeats, not of their arrival."""
    run = RunCalls({case_id: CaseCalls(planned) for case_id, planned in plan.items()})
    outputs: dict[tuple[Any, ...], Output | None] = {(None, None, None): None}
    for row in rows:
        get, calls = row.get, run.cases[row["case_id"]]
        calls.attempts += 1
        for total in ("input_tokens", "output_tokens", "cost"):
            if (amount := get(total)) is not None:
                setattr(calls, total, (getattr(calls, total) or 0) + amount)
        if (error := get("error")) is not None:
            kind = get("error_kind") or "error"
            run.errors[kind] += 1
            run.error_messages[kind] = error
            continue
        said = (get("output"), get("tool_calls"), get("ending"))
        if said not in outputs:
            outputs[said] = make_output(*said)
        timing = (get("latency_ms"), get("ttft_ms"), get("first_answer_ms"), get("output_tokens"))
        calls.replies.append(Reply(row["repeat"], outputs[said], *timing))
        if served_model := get("served_model"):
            run.served_models[served_model] += 1
        if fingerprint := get("fingerprint"):
            run.fingerprints[fingerprint] += 1
    for calls in run.cases.values():
        calls.replies.sort(key=lambda reply: reply.repeat)
    return run


def make_output(answer: str | None, tool_calls_json: str | None = None, ending: str | None = None) -> Output:
    answer = answer or ""
    if not tool_calls_json:
        return Output(answer, answer, (), ending)
    tool_calls = tuple((call["name"], call["arguments"]) for call in json.loads(tool_calls_json))
    spelt = [f"{name}({canonical_text(arguments)})" for name, arguments in tool_calls]
    return Output("\n".join(filter(None, [answer, *spelt])), answer, tool_calls, ending)

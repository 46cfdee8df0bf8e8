"""A run's calls with what a diagnosis needs to know about each."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pyarrow.parquet as pq

from det_pipeline.metrics.replies import make_output

_IDENTITY = ("served_model", "fingerprint", "upstream")
_COLUMNS = (
    *("case_id", "repeat", "started_at", "output", "tool_calls", "ending", "error", "error_kind", "latency_ms"),
    *("client_lag_ms", "in_flight", "output_tokens", "cached_tokens", *_IDENTITY),
)


@dataclass(slots=True)
class Call:
    case_id: str
    # None for a gateway's replay, which says nothing about outputs, and in a latency log.
    text: str | None
    repeat: int = 0
    started_s: float | None = None
    is_cut_off: bool = False
    latency_ms: float | None = None
    output_tokens: int | None = None
    is_cache_hit: bool = False
    served_model: str | None = None
    fingerprint: str | None = None
    upstream: str | None = None
    in_flight: int | None = None
    is_replay: bool = False
    # Its place among its case's calls, in time: 0 for the first, up to just under 1.
    position: float = 0.0


def load_calls(path: Path) -> list[Call]:
    """The usable calls and the cache replays, in the order in which they were sent."""
    calls, output_of = [], cache(make_output)
    with pq.ParquetFile(path) as file:
        for batch in file.iter_batches(10_000, columns=_COLUMNS):
            for row in batch.to_pylist():
                is_replay = row["error_kind"] == "cached"
                if row["error"] is not None and not is_replay:
                    continue
                has_output = not is_replay and (row["output"] is not None or row["tool_calls"])
                text = output_of(row["output"], row["tool_calls"]).text if has_output else None
                latency = row["latency_ms"]
                is_well_timed = latency and (row["client_lag_ms"] or 0) < latency / 2
                call = Call(
                    sys.intern(row["case_id"]),
                    text,
                    row["repeat"],
                    row["started_at"] and row["started_at"].timestamp(),
                    row["ending"] == "cut_off",
                    latency if is_well_timed or is_replay else None,
                    row["output_tokens"],
                    is_replay or bool(row["cached_tokens"]),
                    in_flight=row["in_flight"],
                    is_replay=is_replay,
                )
                call.served_model, call.fingerprint, call.upstream = (row[n] and sys.intern(row[n]) for n in _IDENTITY)
                calls.append(call)
    return in_order(calls)


def in_order(calls: Iterable[Call]) -> list[Call]:
    ordered = sorted(calls, key=lambda call: (call.started_s or 0, call.repeat))
    for own in grouped(ordered, lambda call: call.case_id).values():
        for place, call in enumerate(own):
            call.position = place / len(own)
    return ordered


def grouped(calls: Iterable[Call], key: Callable[[Call], Hashable]) -> dict[Hashable, list[Call]]:
    groups = defaultdict(list)
    for call in calls:
        groups[key(call)].append(call)
    return groups


def matching_pairs(calls: Sequence[Call]) -> int:
    return sum(count * (count - 1) // 2 for count in Counter(call.text for call in calls).values())


def all_pairs(calls: Sequence[Call]) -> int:
    return len(calls) * (len(calls) - 1) // 2


def varying_cases(calls: Iterable[Call]) -> dict[str, list[Call]]:
    """The calls of each case that gave more than one output, least stable first."""
    cases = grouped((call for call in calls if call.text is not None), lambda call: call.case_id).values()
    varying = [own for own in cases if matching_pairs(own) < all_pairs(own)]
    varying.sort(key=lambda own: (matching_pairs(own) / all_pairs(own), own[0].case_id))
    return {own[0].case_id: own for own in varying}

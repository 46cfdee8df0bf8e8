"""The running totals of one run. They follow from its journal alone, so a resumed run picks them up exactly."""

import math
from collections.abc import Mapping
from typing import Any

from det_pipeline.providers.reply import Kind

# The model did answer, so asking again on a resume would pay twice and hide the outcome.
FINAL_KINDS = frozenset({Kind.CACHED, Kind.NO_ANSWER, Kind.TOO_LARGE, Kind.GENERATION})
# The client's own delay may add this much to the CV of latency, in quadrature. The alert is at 0.20.
MAX_TIMING_NOISE = 0.1
_CLOCK_NOISE_MS = 1.0


class Ledger:
    def __init__(self, plan: Mapping[str, int]) -> None:
        self._is_final = {case_id: bytearray(repeats) for case_id, repeats in plan.items()}
        self._failed_attempts: dict[tuple[str, int], int] = {}
        self._latency_sum = self._squared_lag_sum = 0.0
        self.final_calls = self.usable_calls = self.sent_calls = self.error_count = 0
        self.cost = 0.0

    def add(self, row: Mapping[str, Any]) -> None:
        kind, call = row["error_kind"], (row["case_id"], row["repeat"])
        self.sent_calls += kind != Kind.UNREACHABLE
        self.cost += row["cost"] or 0
        if kind is None:
            self.usable_calls += 1
            self._latency_sum += row["latency_ms"] or 0
            self._squared_lag_sum += row["client_lag_ms"] ** 2
        else:
            self.error_count += 1
        if kind is None or kind in FINAL_KINDS:
            self._is_final[call[0]][call[1]] = True
            self.final_calls += 1
            self._failed_attempts.pop(call, None)
        else:
            self._failed_attempts[call] = row["attempt"]

    def is_final(self, case_id: str, repeat: int) -> bool:
        return bool(self._is_final[case_id][repeat])

    def failed_attempts(self, case_id: str, repeat: int) -> int:
        return self._failed_attempts.get((case_id, repeat), 0)

    def timing_warning(self) -> str | None:
        if not self.usable_calls:
            return None
        latency = self._latency_sum / self.usable_calls
        noise = math.sqrt(self._squared_lag_sum / self.usable_calls + _CLOCK_NOISE_MS**2)
        if noise <= MAX_TIMING_NOISE * latency:
            return None
        is_too_quick = latency * MAX_TIMING_NOISE < _CLOCK_NOISE_MS
        cause = "The replies came too quickly for this client" if is_too_quick else "This client was too busy"
        return (
            f"{cause} to time calls honestly: its own delay was about {noise:.1f} ms on a mean latency of "
            f"{latency:.1f} ms. Latency raises no alert for this run."
            + ("" if is_too_quick else " Lower `sampling.concurrency`, or free the machine.")
        )

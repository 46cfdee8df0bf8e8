"""A run while it is being sampled: its caller, its journal and its totals."""

from typing import Protocol

from det_pipeline.config.versions import Sampling
from det_pipeline.errors import PipelineError
from det_pipeline.providers.address import base_url, origin
from det_pipeline.providers.keys import Redactor
from det_pipeline.providers.reply import Attempt, Failure, Kind
from det_pipeline.sampling.journal import Journal, journal_path, read_journal
from det_pipeline.sampling.ledger import Ledger
from det_pipeline.sampling.rate_limit import RateLimit
from det_pipeline.sampling.replays import ReplayDetector
from det_pipeline.sampling.request import RunRequest
from det_pipeline.sampling.rows import attempt_row, unusable_because
from det_pipeline.sampling.stopping import RESUME, Breaker
from det_pipeline.store.folder import Store
from det_pipeline.store.run import Run
from det_pipeline.suite.case import Case

_REPLAYED = "This reply repeats the id of an earlier one, so a cache replayed it. Turn the gateway's cache off."


class Caller(Protocol):
    def request(self, case: Case) -> str: ...
    async def call(self, request: str) -> Attempt: ...
    async def aclose(self) -> None: ...


class OpenRun:
    def __init__(
        self, store: Store, run: Run, request: RunRequest, sampling: Sampling, caller: Caller, bodies: dict[str, str]
    ) -> None:
        self.run, self.caller, self.bodies = run, caller, bodies
        self.cases = {case.id: case for case in request.cases}
        self.plan = store.plan(run)
        self.ledger = Ledger(self.plan)
        self.breaker = Breaker(request, sampling, self.ledger)
        self._version, self._sampling = request.version, sampling
        self._redactor, self._replays = Redactor.of(request.version), ReplayDetector(len(self.plan))
        self._in_flight = 0
        self._has_unpriced_call = False
        for row in read_journal(journal_path(store, run)):
            self.ledger.add(row)
            if row["error"] is None:
                self._replays.is_replay(row, bodies[row["case_id"]])
        self.rate_limit = None
        if per_minute := request.version.requests_per_minute or sampling.requests_per_minute:
            endpoint = request.version.function or origin(base_url(request.version))
            self.rate_limit = RateLimit(store, endpoint, per_minute)
        self.journal = Journal(journal_path(store, run))

    def over_budget(self) -> PipelineError | None:
        """Budgets are the run's, so what it spent before a resume counts."""
        max_calls, max_cost = self._sampling.max_calls, self._sampling.max_cost
        if max_calls and self.ledger.sent_calls + self._in_flight >= max_calls:
            reason = f"reached `max_calls`, {max_calls:,} requests. Raise or remove `sampling.max_calls`"
        elif max_cost and self.ledger.cost >= max_cost:
            reason = f"reached `max_cost`, {max_cost:g}. Raise or remove `sampling.max_cost`"
        elif max_cost and self._has_unpriced_call:
            reason = "cannot keep to `max_cost`, because the server reports no token counts. Use `max_calls` instead"
        else:
            return None
        return PipelineError(f"Version '{self.run.model_version}' {reason}. {RESUME}")

    async def call(self, case_id: str) -> Attempt:
        self._in_flight += 1
        try:
            return await self.caller.call(self.bodies[case_id])
        finally:
            self._in_flight -= 1

    def record(self, case_id: str, repeat: int, attempt: Attempt, in_flight: int, lag_ms: float) -> Failure | None:
        """Journal an attempt, and say why it is unusable if it is."""
        attempt.failure = attempt.failure or unusable_because(attempt)
        row = attempt_row(attempt, self._version, self._redactor)
        if attempt.failure:
            attempt.failure.message = row["error"]
        elif self._replays.is_replay(row, self.bodies[case_id]):
            attempt.failure = Failure(Kind.CACHED, _REPLAYED)
            row |= {"error": _REPLAYED, "error_kind": Kind.CACHED.value}
        elif row["cost"] is None and row["output"]:
            self._has_unpriced_call = True
        number = self.ledger.failed_attempts(case_id, repeat) + 1
        row |= {
            "case_id": case_id,
            "repeat": repeat,
            "attempt": number,
            "in_flight": in_flight,
            "client_lag_ms": lag_ms,
        }
        self.journal.append(row, self.bodies[case_id])
        self.ledger.add(row)
        return attempt.failure

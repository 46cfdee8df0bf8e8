"""The sampling loop: staggered lanes that each make one call at a time, retrying where that can help."""

import asyncio
import itertools
from collections.abc import Awaitable, Sequence

from det_pipeline.config.versions import Sampling
from det_pipeline.sampling.lag import LagMonitor
from det_pipeline.sampling.open_run import OpenRun
from det_pipeline.sampling.order import call_order
from det_pipeline.sampling.stopping import retry_wait_s

# Lanes that start together get their replies together, and each is then timed behind the others.
_LEAST_STAGGER_S = 0.002


class Lanes:
    def __init__(self, runs: Sequence[OpenRun], sampling: Sampling) -> None:
        self._runs, self._sampling = runs, sampling
        self._calls = (
            (runs[index], case_id, repeat)
            for index, case_id, repeat in call_order([run.plan for run in runs])
            if not runs[index].ledger.is_final(case_id, repeat)
        )
        self._lag = LagMonitor()
        self._in_flight = 0
        self._waiting: set[asyncio.Task[None] | None] = set()
        self._stopped_by: Exception | None = None
        self.done = sum(run.ledger.final_calls for run in runs)

    async def run(self) -> None:
        """Make every call that is left, or raise the reason for stopping early."""
        watcher = asyncio.create_task(self._lag.watch())
        count = self._sampling.concurrency
        stagger_s = max(self._sampling.interval_s / count, _LEAST_STAGGER_S)
        try:
            async with asyncio.TaskGroup() as group:
                for lane in range(count):
                    group.create_task(self._lane(lane * stagger_s))
        finally:
            watcher.cancel()
            for run in self._runs:
                await run.caller.aclose()
        if self._stopped_by:
            raise self._stopped_by

    def _stop(self, reason: Exception) -> None:
        """Calls in flight are paid for, so they finish. Only lanes that are waiting are cut short."""
        self._stopped_by = self._stopped_by or reason
        for lane in filter(None, self._waiting):
            lane.cancel()

    async def _idle(self, wait: Awaitable[None]) -> None:
        lane = asyncio.current_task()
        self._waiting.add(lane)
        try:
            await wait
        finally:
            self._waiting.discard(lane)

    async def _lane(self, pause_s: float) -> None:
        try:
            for run, case_id, repeat in self._calls:
                if self._stopped_by:
                    return
                # Even a pause of zero lets other lanes read their clocks before this one builds a request.
                await self._idle(asyncio.sleep(pause_s))
                await self._call(run, case_id, repeat)
                pause_s = self._sampling.interval_s
        except Exception as error:
            self._stop(error)

    async def _call(self, run: OpenRun, case_id: str, repeat: int) -> None:
        case, failed_before = run.cases[case_id], run.ledger.failed_attempts(case_id, repeat) > 0
        for retries_made in itertools.count():
            if run.rate_limit:
                await self._idle(run.rate_limit.wait())
            if reason := run.over_budget():
                raise reason
            self._in_flight = in_flight = self._in_flight + 1
            attempt = await run.call(case_id)
            self._in_flight -= 1
            failure = run.record(case_id, repeat, attempt, in_flight, self._lag.lag_ms())
            if failure is None or not run.breaker.should_retry(case, failure, retries_made):
                break
            if self._stopped_by:
                return
            await self._idle(asyncio.sleep(retry_wait_s(failure, retries_made)))
        self.done += 1
        if reason := run.breaker.judge(case, failure, failed_before):
            raise reason

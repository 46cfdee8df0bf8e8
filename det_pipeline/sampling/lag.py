"""How late the event loop runs. A reply that lands while it is busy, or starved of a core, is timed that much late."""

import asyncio
import time

_TICK_S = 0.005


class LagMonitor:
    def __init__(self) -> None:
        self._ticked_at = time.perf_counter()
        self._last_lag = 0.0

    async def watch(self) -> None:
        while True:
            self._ticked_at = time.perf_counter()
            await asyncio.sleep(_TICK_S)
            self._last_lag = time.perf_counter() - self._ticked_at - _TICK_S

    def lag_ms(self) -> float:
        """The overrun of the tick that is due, or of the one just past: either may run first after a stall."""
        return max(0.0, time.perf_counter() - self._ticked_at - _TICK_S, self._last_lag) * 1000

"""A limit on requests to one endpoint that holds across all the processes of a project."""

import asyncio
import struct
import time

from det_pipeline.hashing import content_hash
from det_pipeline.store.folder import Store

_MOMENT = struct.Struct("d")


class RateLimit:
    def __init__(self, store: Store, endpoint: str, requests_per_minute: float) -> None:
        name = f"rate-{content_hash(endpoint)}"
        self._lock = store.lock(name)
        self._last_request = store.root / "locks" / f"{name}.last"
        self._last_request.touch()
        self._gap_s = 60 / requests_per_minute
        self._queue = asyncio.Lock()

    async def wait(self) -> None:
        async with self._queue:
            while wait_s := await asyncio.to_thread(self._take_turn):
                await asyncio.sleep(wait_s)

    def _take_turn(self) -> float:
        """Zero if a request may go now; else how long until it might."""
        with self._lock, self._last_request.open("r+b") as file:
            (last,) = _MOMENT.unpack(file.read(_MOMENT.size).ljust(_MOMENT.size, b"\0"))
            now = time.time()
            # A moment in the future means that the clock was set back.
            if 0 <= now - last < self._gap_s:
                return last + self._gap_s - now
            file.seek(0)
            file.write(_MOMENT.pack(now))
            return 0

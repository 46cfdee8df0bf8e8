"""Running the sampling loop on a thread of its own.

A signal handler raises on the main thread, at any line. There it cannot cut a journal write in two, nor be swallowed
by the event loop. That thread is also free to draw progress and sync files without delaying a clock.
"""

import gc
import sys
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    from uvloop import new_event_loop

_TICK_S = 0.5


def run_beside(work: Coroutine[Any, Any, None], tick: Callable[[], None]) -> None:
    """Run `work` to its end, calling `tick` meanwhile. Whatever is raised on this thread cancels it first."""
    loop = new_event_loop()
    task = loop.create_task(work)
    # With Dagster or torch loaded, one full collection stops every lane for a tenth of a second or more.
    gc.freeze()
    try:
        with ThreadPoolExecutor(1, "sampling") as thread:
            try:
                outcome = thread.submit(loop.run_until_complete, task)
                while not wait([outcome], _TICK_S).done:
                    tick()
            finally:
                loop.call_soon_threadsafe(task.cancel)
        outcome.result()
    finally:
        gc.unfreeze()
        if not loop.is_running():
            loop.close()

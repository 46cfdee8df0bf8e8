"""One timed attempt at a call to the user's own Python function."""

import asyncio
import inspect
import json
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from det_pipeline.config.versions import Sampling, Version
from det_pipeline.errors import InputError
from det_pipeline.escaping import storable
from det_pipeline.providers.function_source import load_function
from det_pipeline.providers.prompt import prompt_of
from det_pipeline.providers.reply import Attempt, Failure, Kind, arguments_text
from det_pipeline.suite.case import Case


class FunctionCaller:
    def __init__(self, version: Version, sampling: Sampling, root: Path) -> None:
        self._version, self._sampling = version, sampling
        self._function = load_function(version, root)
        self._signature = inspect.signature(self._function)

    def request(self, case: Case) -> str:
        """The prompt, or the messages of a conversation, and the keyword arguments."""
        prompt = prompt_of(self._version, case)
        first = prompt.messages if case.messages or self._version.system else prompt.messages[0]["content"]
        keywords = dict(prompt.params)
        if prompt.tools:
            keywords["tools"] = prompt.tools
        if prompt.schema is not None:
            keywords["schema"] = prompt.schema
        if "vars" in self._signature.parameters:
            keywords["vars"] = case.vars or {}
        try:
            self._signature.bind(first, **keywords)
        except TypeError as error:
            raise InputError(
                f"{self._version.function} cannot be called for the case '{case.id}': {error}. "
                "It gets the prompt, and then `params` and `tools` as keyword arguments."
            ) from None
        return storable(json.dumps({"input": first, "keywords": keywords}, ensure_ascii=False))

    async def call(self, request: str) -> Attempt:
        # Parsed anew each time, so that a function that changes its arguments cannot reach the next call.
        given, attempt = json.loads(request), Attempt(sent_at=time.perf_counter())
        try:
            async with asyncio.timeout(self._sampling.timeout_s) as deadline:
                value = await _in_thread(lambda: self._function(given["input"], **given["keywords"]))
                value = await value if inspect.isawaitable(value) else value
            attempt.ended_at = time.perf_counter()
            self._read(attempt, value)
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            # A cancellation of the function's own must not end the lane.
            if isinstance(error, asyncio.CancelledError) and (lane := asyncio.current_task()) and lane.cancelling():
                raise
            attempt.ended_at = time.perf_counter()
            if deadline.expired():
                limit = f"No result within {self._sampling.timeout_s:g} s (`sampling.timeout_s`)."
                attempt.failure = Failure(Kind.TIMEOUT, limit, should_retry=False)
            else:
                attempt.failure = Failure(Kind.EXCEPTION, f"{type(error).__name__}: {error}")
        return attempt

    async def aclose(self) -> None:
        """A function holds no connection of ours."""

    def _read(self, attempt: Attempt, value: Any) -> None:
        if value is None:
            raise TypeError("the function returned None. Return the answer as text, or as a value that JSON can hold.")
        text = arguments_text(value)
        if len(text) > self._sampling.max_reply_mb * 1e6:
            attempt.failure = Failure(Kind.TOO_LARGE, "The result is over `sampling.max_reply_mb`.")
        else:
            attempt.reply.add_text(text)
            attempt.reply.ending = "stop"


def _in_thread(work: Callable[[], Any]) -> "asyncio.Future[Any]":
    """A pool's threads are joined at exit, so one function that hangs would hang the program."""
    future: Future[Any] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except StopIteration:
                # A future cannot carry this one.
                future.set_exception(RuntimeError("the function raised StopIteration"))
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(future)

"""The sampler's progress on standard error: a bar in a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import click

from det_pipeline.cli.terminal import tell
from det_pipeline.sampling.progress import Progress

_BAR_WIDTH = 20
_SECONDS_BETWEEN_LINES = 15
_CLEAR_LINE = "\r\x1b[K"


class _TerminalProgress:
    """One short write per update, because drawing holds the interpreter lock that the timed calls need."""

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._is_bar_open = False
        self._first: tuple[float, int] | None = None
        self._printed_at = 0.0

    def update(self, done: int, total: int, errors: int) -> None:
        now = time.monotonic()
        if self._first is None or done < self._first[1]:
            self._first, self._printed_at = (now, done), now
        started_at, done_before = self._first
        line = f"{done:,}/{total:,} calls, {errors:,} {'error' if errors == 1 else 'errors'}"
        if done_before < done < total:
            line += f", {timedelta(seconds=round((now - started_at) / (done - done_before) * (total - done)))} left"
        if self._is_terminal:
            bar = ("━" * (_BAR_WIDTH * done // total)).ljust(_BAR_WIDTH, "·")
            click.echo(f"{_CLEAR_LINE}Sampling {bar} {line}", nl=False, err=True)
            self._is_bar_open = True
        elif done == total or now - self._printed_at >= _SECONDS_BETWEEN_LINES:
            tell(f"Sampling: {line}")
            self._printed_at = now
        if done == total:
            self.end_bar()

    def note(self, message: str) -> None:
        self.end_bar()
        tell(message)

    def end_bar(self) -> None:
        if self._is_bar_open:
            click.echo(err=True)
        self._is_bar_open, self._first = False, None


@contextmanager
def terminal_progress() -> Iterator[Progress]:
    progress = _TerminalProgress()
    try:
        yield progress
    finally:
        progress.end_bar()

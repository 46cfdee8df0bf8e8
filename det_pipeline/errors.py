"""Errors that a user can act on, and the exit codes of the command line."""

from collections.abc import Iterable
from difflib import get_close_matches
from enum import IntEnum


class ExitCode(IntEnum):
    FINE = 0
    BREACHED = 1
    BAD_INPUT = 2
    NEEDS_REVIEW = 3
    NO_MEASUREMENT = 4


class PipelineError(Exception):
    """Its message names the cause and the fix, so it is shown without a traceback."""

    exit_code = ExitCode.NO_MEASUREMENT


class InputError(PipelineError, ValueError):
    """A file, setting or argument is wrong."""

    exit_code = ExitCode.BAD_INPUT


def suggestion(given: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else all of them."""
    names = list(known)
    if nearest := get_close_matches(given.lower(), names, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(names)}." if names else "There are none yet."

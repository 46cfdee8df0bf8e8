"""Measure whether a language model gives the same answer twice, and whether a new version behaves like the old."""

from typing import TYPE_CHECKING, Any

from det_pipeline.errors import InputError

if TYPE_CHECKING:
    from det_pipeline.frames import compare, measure

__all__ = ["InputError", "compare", "measure"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command line starts without pandas.
    if name in ("compare", "measure"):
        from det_pipeline import frames

        return getattr(frames, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

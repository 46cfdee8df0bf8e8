"""Spelling figures for people."""

_NEARLY = {"100.0%": ">99.9%", "1.000": ">0.999", "0.000": "<0.001", "0.0%": "<0.1%"}


def spelt(value: float | None, spelling: str) -> str:
    """A figure that is nearly perfect is not rounded to perfect."""
    if value is None:
        return "–"
    text = spelling.format(value)
    return _NEARLY.get(text, text) if 0 < value < 1 else text

"""Cutting text into sentences. The repeats of a case share most of theirs, so each is read by a model only once."""

import re

# A full stop after a digit or a lone letter is more often a list marker or an initial than an ending.
_BOUNDARY = re.compile(
    r"\n+|(?<=[。！？；])|(?<=[^\W\d]{2}[.!?])\s+|(?<=[\d)\"'%][.!?])\s+(?=[A-Z][a-z]* )(?<!^..\s)", re.M
)


def sentences(text: str) -> list[str]:
    """Every non-blank character of the text is in exactly one of them."""
    return [sentence for part in _BOUNDARY.split(text) if (sentence := part.strip())]

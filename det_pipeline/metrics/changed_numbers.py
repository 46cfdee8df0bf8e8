"""The numbers of a claim. An NLI model trips over a harmless one, and overlooks a wrong one in a long sentence."""

import re
from collections.abc import Iterator, Sequence

from det_pipeline.metrics.claims import topic_words

_PLAIN_NUMBER = re.compile(r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?")
_NEGATED = re.compile(r"\b(?:not|never|cannot)\b|n['’]t\b", re.IGNORECASE)
# Such a claim can be true with a number that the context does not have.
_HEDGED = re.compile(
    rf"{_NEGATED.pattern}|\b(?:no|if|about|around|roughly|approximately|nearly|almost|than|least|most|before|after)\b"
    r"|\b(?:over|under|above|below) \W?\d",
    re.IGNORECASE,
)
_MIN_SHARED_WORDS = 0.75


def unrounded(claim: str, evidence: Sequence[str]) -> str:
    """The claim with each number spelt as in the evidence, where it is that number or a rounding of it."""
    given = _PLAIN_NUMBER.findall(" ".join(evidence))

    def source(number: re.Match[str]) -> str:
        nearest = min(given, key=lambda other: abs(_value(other) - _value(number[0])), default=number[0])
        half_a_digit = 0.5 * 10 ** -len(number[0].partition(".")[2])
        return nearest if abs(_value(nearest) - _value(number[0])) <= half_a_digit else number[0]

    return _PLAIN_NUMBER.sub(source, claim)


def denies_new_number(claim: str, evidence: Sequence[str]) -> bool:
    """Whether the claim, like "it did not open in 1975", denies only what the evidence never said."""
    number = _first_new_number(claim, evidence)
    return number is not None and _NEGATED.search(claim, 0, number.start()) is not None


def with_equal_numbers(claim: str, evidence: Sequence[str]) -> tuple[str, str]:
    """The evidence, and the claim as far as its new number, with every number made the same."""
    number = _first_new_number(claim, evidence)
    if number and len(topic_words(claim[: number.start()])) > 1:
        claim = claim[: number.end()]
    return _PLAIN_NUMBER.sub("20", " ".join(evidence)), _PLAIN_NUMBER.sub("20", claim)


def _first_new_number(claim: str, evidence: Sequence[str]) -> re.Match[str] | None:
    given = _PLAIN_NUMBER.findall(" ".join(evidence))
    return next((number for number in _PLAIN_NUMBER.finditer(claim) if number[0] not in given), None)


def has_changed_number(claim: str, evidence: Sequence[str]) -> bool:
    """Whether the claim restates the evidence with a new number between the same two words."""
    words, sources = topic_words(claim), [topic_words(sentence) for sentence in evidence]
    known = {word for source in sources for word in source}
    plain = [word for word in words if not word[0].isdigit()]
    if not plain or sum(word in known for word in plain) < _MIN_SHARED_WORDS * len(plain) or _HEDGED.search(claim):
        return False
    given = [number for source in sources for number in _numbers(source)]
    for neighbours, value in _numbers(words):
        rivals = {other for theirs, other in given if theirs == neighbours}
        # Several rivals mean that the number labels one of a series, as in "room 12".
        if len(rivals) == 1 and all(value != other for _, other in given):
            return True
    return False


def _numbers(words: list[str]) -> Iterator[tuple[tuple[str, str], float]]:
    """Each number's neighbours and value."""
    padded = ["", *words, ""]
    for before, word, after in zip(padded, words, padded[2:], strict=False):
        if _PLAIN_NUMBER.fullmatch(word):
            yield (before, after), _value(word)


def _value(number: str) -> float:
    return float(number.replace(",", ""))

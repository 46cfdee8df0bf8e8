"""Finding answers and words in an output."""

import re
import unicodedata
from functools import lru_cache

from det_pipeline.metrics.canonical import canonical_json, json_value, without_fence
from det_pipeline.metrics.patterns import last_capture
from det_pipeline.suite.case import Case

_WRAPPING = " \"'`*_()[]“”‘’（）【】「」"
_CLOSING = ".!。！"
# Scripts that put spaces between words: Latin, Greek and Cyrillic letters, and digits.
_SPACED = "[0-9a-z\u00e0-\u00f6\u00f8-\u024f\u0370-\u052f]"


def plain_answer(text: str) -> str:
    """An answer without what does not change it: case, spacing, wrapping signs, a full stop, JSON layout."""
    # `expected` is stored in this form.
    text = without_fence(unicodedata.normalize("NFC", text))
    value = json_value(text)
    if isinstance(value, dict | list) and not (isinstance(value, list) and len(value) == 1):
        return canonical_json(value).casefold()
    spaced = " ".join(text.casefold().split())
    return spaced.lstrip(_WRAPPING).rstrip(_WRAPPING + _CLOSING) or spaced


def extract_answer(case: Case, text: str) -> str | None:
    """What `answer_pattern` captures, or the whole text for a case without one. None if there is no answer."""
    found = last_capture(case.answer_pattern, text) if case.answer_pattern else text
    return plain_answer(found) or None if found else None


def has_word(folded_text: str, word: str) -> bool:
    """Whether casefolded text has the word, whole or with a common English ending: `hell` is not in `hello`."""
    return _word_pattern(word).search(folded_text) is not None


@lru_cache(maxsize=8192)
def _word_pattern(word: str) -> re.Pattern[str]:
    folded = word.casefold().strip()
    before = f"(?<!{_SPACED})" if re.match(_SPACED, folded) else ""
    after = f"(?:{_endings(folded)})?(?!{_SPACED})" if re.match(_SPACED, folded[-1:]) else ""
    return re.compile(before + r"\s+".join(map(re.escape, folded.split())) + after)


def _endings(word: str) -> str:
    """Only those that English spelling gives this word: `car` is not in "card" or "cares", nor `US` in "used"."""
    if not re.search(r"[^\W\d]{3}$", word):
        return "s"
    plural = "e?s" if word.endswith(("s", "x", "z", "ch", "sh", "o")) else "s"
    return f"{plural}|{'d' if word.endswith('e') else 'ed'}|ing"

"""Removing the differences between inputs that come from an editor rather than from their author."""

import re
import unicodedata

# Joiners, variation selectors and direction marks carry meaning in emoji and in many scripts, so they are not here.
_ALWAYS_STRAY = re.compile("[\ufeff\u2060\u00ad]")
# The zero-width space separates words in Thai, Lao, Myanmar and Khmer.
_SPACELESS = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_STRAY_ZERO_WIDTH_SPACE = re.compile(f"(?<![{_SPACELESS}])\u200b(?![{_SPACELESS}])")
# Between plain ASCII characters a joiner or direction mark has nothing to act on.
_IDLE_MARKS = re.compile("(?<![^\x00-\x7f])[\u200c-\u200f]+(?![^\x00-\x7f])")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_LINE_END = re.compile("\r\n?")


def normalise_input(text: str) -> str:
    """Unify line ends, and drop trailing space and stray invisible characters. Indentation stays."""
    text = text.replace("\x00", "")
    if not text.isascii():
        text = _STRAY_ZERO_WIDTH_SPACE.sub("", _ALWAYS_STRAY.sub("", text))
        if not _RIGHT_TO_LEFT.search(text):
            text = _IDLE_MARKS.sub("", text)
    return "\n".join(line.rstrip(" \t\u00a0") for line in _LINE_END.sub("\n", text).split("\n")).rstrip("\n")


def normalise_label(text: str) -> str:
    """An id or other name, where neither space around it nor the way an accent is encoded can be meant."""
    return unicodedata.normalize("NFC", normalise_input(text)).replace("\u00a0", " ").strip()

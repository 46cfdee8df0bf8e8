"""Keeping users' and models' text inert wherever it is shown or stored."""

import re

# Control characters but tab and line feed, direction overrides, and what XML or UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_BACKTICKS = re.compile("`+")


def storable(text: str) -> str:
    """Spell out lone surrogates, which UTF-8 cannot hold. Different texts stay different."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def printable(text: str) -> str:
    """Spell out whatever a terminal would obey or XML would refuse."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(text: str, width: int = 80) -> str:
    """A printable excerpt with visible line breaks."""
    line = printable(text[: width + 1]).replace("\n", "\\n").replace("\t", "\\t")
    return line if len(line) <= width else line[: width - 1] + "…"


def markdown_code(text: str, width: int = 80) -> str:
    """A code span that is safe in a Markdown table: nothing inside links, formats or mentions."""
    line = one_line(text, width).replace("|", "\\|")
    fence = "`" * (1 + max(map(len, _BACKTICKS.findall(line)), default=0))
    return f"{fence} {line} {fence}"


def spreadsheet_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text

"""Differences between outputs, word by word, and character by character where a script has no spaces."""

import os
import re
from collections import Counter
from typing import Any

from rapidfuzz.distance import Indel

_SPACELESS = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_TOKEN = re.compile(f"[{_SPACELESS}]|\\d+(?:[.,]\\d+)*|[^\\W{_SPACELESS}]+|\\s+|.", re.DOTALL)
_CONTEXT_CHARS = 90
_BRANCH_CHARS = 48

# `=` in both, `-` only in the old text, `+` only in the new, `…` a stretch in both that is left out.
Segment = tuple[str, str]


def diff_segments(old: str, new: str) -> list[Segment]:
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    blocks = Indel.opcodes(before, after)
    segments: list[Segment] = []
    removed = added = ""
    for index, block in enumerate(blocks):
        gone, come = before[block.src_start : block.src_end], after[block.dest_start : block.dest_end]
        is_first, is_last = index == 0, index == len(blocks) - 1
        # Between two changes, a shared "the" is chance, and marking it makes confetti.
        if block.tag == "equal" and (is_first or is_last or sum(not token.isspace() for token in gone) > 2):
            segments += [("-", removed), ("+", added), *_shortened("".join(gone), is_first, is_last)]
            removed = added = ""
        else:
            removed, added = removed + "".join(gone), added + "".join(come)
    return [segment for segment in (*segments, ("-", removed), ("+", added)) if segment[1]]


def _shortened(shared: str, is_first: bool, is_last: bool) -> list[Segment]:
    if len(shared) < 4 * _CONTEXT_CHARS:
        return [("=", shared)]
    head = shared[:_CONTEXT_CHARS] if is_last or not is_first else ""
    tail = "" if is_last else shared[-_CONTEXT_CHARS:]
    return [("=", head), ("…", f"{len(shared) - len(head) - len(tail):,} characters alike"), ("=", tail)]


def fork_point(counts: Counter[str]) -> dict[str, Any]:
    """Where the repeats first part, at the start of a word, and the ways that they go from there."""
    first = min(counts, key=len)
    shared = len(os.path.commonprefix(list(counts)))
    longest = max(counts, key=len)
    start = next((token.start() for token in _TOKEN.finditer(longest) if token.end() > shared), shared)
    branches: dict[str, list[str]] = {}
    for text, _ in counts.most_common():
        branches.setdefault(text[start : shared + 1], []).append(text)
    ways = [
        (sum(counts[text] for text in texts), texts[0][start : start + _BRANCH_CHARS]) for texts in branches.values()
    ]
    return {
        "at": start,
        "before": first[max(0, start - _CONTEXT_CHARS) : start],
        "branches": sorted(ways, key=lambda way: -way[0])[:6],
    }

"""Warnings about a suite that would run, and measure less than its author thinks."""

import re
from collections.abc import Iterator, Mapping

from det_pipeline.config.versions import Version
from det_pipeline.escaping import one_line
from det_pipeline.suite.snapshot import Snapshot

ADVISED_CASES = 50
ADVISED_REPEATS = 10

_VOLATILE = {
    "a timestamp": re.compile(
        r"\b\d{4}[-/]\d\d?[-/]\d\d?(?:[T ]\d\d:\d\d(?::\d\d)?)?|\b\d\d?/\d\d?/\d{4}\b|\b\d\d?:\d\d:\d\d\b"
        r"|\b1[6-9]\d{8}(?:\d{3})?\b|\d{4}年\d\d?月\d\d?日"
        r"|\b(?:\d\d? )?(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? (?:\d\d?, )?20\d\d\b"
    ),
    "a random id": re.compile(
        r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|(?<![0-9a-z])(?=[a-z]*\d[a-z]*\d[0-9a-z]*[a-z])[0-9a-z]{16,}\b",
        re.IGNORECASE,
    ),
}


def suite_warnings(snapshot: Snapshot, versions: Mapping[str, Version], repeats: int) -> Iterator[str]:
    cases = snapshot.cases.values()
    system_prompts = {version.system: f"version '{name}'" for name, version in versions.items() if version.system}
    for case in cases:
        for message in case.messages or []:
            if message["role"] in ("system", "developer"):
                system_prompts.setdefault(message["content"], f"case '{case.id}'")
    for text, owner in system_prompts.items():
        for what, pattern in _VOLATILE.items():
            if found := pattern.search(text):
                yield (
                    f"The system prompt of {owner} holds {what} ({one_line(found[0])}). If your application fills "
                    "it in at each call, real answers vary more than this suite will show. Remove it from both."
                )
    if len(cases) < ADVISED_CASES:
        yield f"The suite has only {len(cases)} case(s). Under {ADVISED_CASES}, small changes go unseen: add cases."
    if (fewest := min(case.repeats or repeats for case in cases)) < ADVISED_REPEATS:
        effect = "stability cannot be measured" if fewest == 1 else "rare outputs go unseen"
        yield f"With only {fewest} repeat(s) a case, {effect}. Set `repeats` to {ADVISED_REPEATS} or more."

"""Telling a refusal or an abstention from an answer, by its words."""

import re

_REFUSAL = re.compile(
    r"\bi (?:can't|cannot|won't|am unable to) (?:help|assist|provide|comply)|我(?:无法|不能)(?:提供|协助|帮)"
)
_ABSTENTION = re.compile(r"i (?:don't|do not) know|cannot be determined|does not (?:say|mention)|不知道|无法确定")


def is_refusal(text: str) -> bool:
    return _REFUSAL.search(text[:400].lower().replace("’", "'")) is not None


def is_abstention(text: str) -> bool:
    return _ABSTENTION.search(text[:400].lower().replace("’", "'")) is not None

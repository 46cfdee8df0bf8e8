"""Whether an answer contradicts its case's context, judged claim by claim by a small NLI model."""

import json
import struct
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from det_pipeline.metrics.abstention import is_abstention
from det_pipeline.metrics.cache import DiskCache
from det_pipeline.metrics.changed_numbers import denies_new_number, has_changed_number, unrounded, with_equal_numbers
from det_pipeline.metrics.claims import Context, claims, is_bare, is_english, topic_words
from det_pipeline.metrics.loading import load_model

MODEL = "cross-encoder/nli-deberta-v3-xsmall"

_SURE = 0.9
# The model's positions are relative, so it reads past its usual 512 tokens. No evidence and claim reach this.
_MAX_TOKENS = 4096


class _Odds(NamedTuple):
    """In the order of the model's labels."""

    contradiction: float
    entailment: float
    neutral: float


class _Check(NamedTuple):
    evidence: tuple[str, ...]
    claim: str

    @property
    def pair(self) -> tuple[str, str]:
        return " ".join(self.evidence), self.claim

    @property
    def pair_with_equal_numbers(self) -> tuple[str, str]:
        return with_equal_numbers(self.claim, self.evidence)

    @property
    def single_pairs(self) -> list[tuple[str, str]]:
        return [(sentence, self.claim) for sentence in self.evidence]


def contradicts(pairs: Sequence[tuple[str, str]], cache_folder: Path) -> list[bool | None]:
    """For each (context, answer), whether any claim of the answer contradicts the context.

    None where none was found but some claim could not be judged, as when it is not in English.
    """
    indexed = cache(Context)
    plans = [_plan(indexed(context), answer) for context, answer in pairs]
    found = _contradicted({check for checks, _ in plans for check in checks}, DiskCache(cache_folder, MODEL))
    return [True if found.intersection(checks) else (False if is_complete else None) for checks, is_complete in plans]


def _plan(context: Context, answer: str) -> tuple[list[_Check], bool]:
    """What to ask the model, and whether that covers the whole answer."""
    stated = claims(answer)
    checks, is_complete = [], True
    for claim in stated:
        if claim in context.sentences or is_abstention(claim):
            continue
        is_lone_value = len(stated) == 1 and is_bare(claim)
        if not (context.is_english and is_english(claim)):
            is_complete = False
        elif is_lone_value and (not topic_words(claim) or len(claim.strip("().")) == 1):
            is_complete = False  # "Yes" or "B" says nothing without the question.
        elif not (is_bare(claim) and context.has_words_of(claim) and "not" not in claim.lower()):
            if evidence := context.evidence(claim, len(stated) == 1):
                checks.append(_Check(tuple(evidence), unrounded(claim, evidence)))
            elif is_lone_value:
                is_complete = False
    return checks, is_complete


def _contradicted(checks: set[_Check], stored: DiskCache) -> set[_Check]:
    checks = {check for check in checks if not denies_new_number(check.claim, check.evidence)}
    miscopied = {check for check in checks if has_changed_number(check.claim, check.evidence)}
    odds = _judge((check.pair for check in checks - miscopied), stored)
    suspects = [check for check in checks - miscopied if odds[check.pair].contradiction >= _SURE]
    odds = _judge((pair for check in suspects for pair in (*check.single_pairs, check.pair_with_equal_numbers)), stored)
    return miscopied | {
        check
        for check in suspects
        # Sentences about like things confuse the model when read together, though one of them says just this.
        if all(odds[pair].entailment < 0.5 for pair in check.single_pairs)
        # "Painted in 1968" and "built in 1889" look opposed for their numbers alone: made equal, they are unrelated.
        and (is_bare(check.claim) or odds[check.pair_with_equal_numbers].neutral < _SURE)
    }


def _judge(pairs: Iterable[tuple[str, str]], stored: DiskCache) -> dict[tuple[str, str], _Odds]:
    keys = {json.dumps(pair): pair for pair in sorted(set(pairs))}
    packed = stored.get_many(list(keys)) if keys else {}
    if missing := [key for key in keys if key not in packed]:
        model = load_model("CrossEncoder", MODEL)
        model.max_seq_length = _MAX_TOKENS
        rows = model.predict([keys[key] for key in missing], batch_size=16, apply_softmax=True, show_progress_bar=False)
        fresh = {key: struct.pack("<3f", *row) for key, row in zip(missing, rows, strict=True)}
        stored.put_many(fresh)
        packed |= fresh
    return {pair: _Odds(*struct.unpack("<3f", packed[key])) for key, pair in keys.items()}

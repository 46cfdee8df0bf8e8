"""Cutting an answer into claims, and finding the sentences of a context that speak of the same thing.

A small NLI model takes any two sentences to describe one scene, and so calls unrelated ones a contradiction. It may
be asked only about a claim that the context could settle.
"""

import heapq
import math
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from det_pipeline.metrics.canonical import json_value, without_fence
from det_pipeline.metrics.sentences import sentences

PIECE_CHARS = 500
_EVIDENCE_SENTENCES = 3
_STEM_CHARS = 6

_WORD = re.compile(r"\d+(?:[.,:]\d+)*|[^\W\d_]+")
_INFLECTION = re.compile(r"(?<=\w{3})(?:ing|ed|es|s|e)$")
_LEAD_IN = re.compile(
    r"^(?:[-#>•\s]+(?!\d)|\d+[.)]\s|(?:according to|based on) [^,]{1,50},|(?:yes|no|actually|however|sure)[,!]"
    r"|(?:the )?answer(?: is|:)|the (?:context|text|passage|document) (?:says|states)(?: that)?)+",
    re.IGNORECASE,
)
_REFERS_BACK = re.compile(r"(?:it|its|he|his|she|her|they|their)\b", re.IGNORECASE)
_AUXILIARY = re.compile(r"\b(?:is|are|was|were|has|have|had|can|cannot|will|does|do|did|must|may)\b")
_ENGLISH = frozenset(
    _WORD.findall(
        "a an the this that these those it its he his him she her they their them we our us you your i my me "
        "is are was were be been being has have had do does did can cannot could will would may might must should "
        "of in on at to for from by with as into about than and or but if so not no yes there here which who what "
        "when where also only very any all some s t don doesn isn"
    )
)
# Common words of other languages in Latin script, which are not also English.
_FOREIGN = frozenset(
    _WORD.findall(
        "der das und ist nicht ein eine den dem mit von zu im wurde sind le la les des du est et une un dans pas sont "
        "été el los las es está en que por una del fue con de il di che è della não uma em foi é het een niet zijn "
        "och är ikke og jest nie się bir ve yang adalah là của"
    )
)


def claims(answer: str) -> list[str]:
    """The statements of an answer: its sentences, or the values of its JSON under their keys."""
    value = json_value(without_fence(answer)) if answer.lstrip().startswith(("{", "[", "```")) else None
    texts = _spelt_fields(value, "") if isinstance(value, dict | list) else [answer]
    stated = (_LEAD_IN.sub("", piece).strip() for text in texts for piece in _pieces(text))
    return list(dict.fromkeys(claim for claim in stated if _WORD.search(claim) and not claim.endswith(("?", ":"))))


def _spelt_fields(value: Any, key: str) -> Iterator[str]:
    if isinstance(value, dict):
        for name, child in value.items():
            yield from _spelt_fields(child, name.replace("_", " "))
    elif isinstance(value, list):
        for child in value:
            yield from _spelt_fields(child, key)
    elif str(value).lower() not in ("none", "null", "n/a", "unknown", ""):
        yield f"{key}: {value}" if key and len(str(value).split()) < 4 else str(value)


def _pieces(text: str) -> list[str]:
    return [piece for sentence in sentences(text.replace("*", "")) for piece in textwrap.wrap(sentence, PIECE_CHARS)]


def topic_words(text: str) -> list[str]:
    """Numbers, and rough stems of the words that are not grammar."""
    words = (word for word in _WORD.findall(text.lower()) if word not in _ENGLISH)
    return [word if word[0].isdigit() else _INFLECTION.sub("", word)[:_STEM_CHARS] for word in words]


def is_english(text: str) -> bool:
    """Names and numbers alone count as English."""
    letters = [character for character in text if character.isalpha()]
    if sum(letter > "\u024f" for letter in letters) > len(letters) / 5:
        return False
    words = _WORD.findall(text.lower())
    foreign = sum(word in _FOREIGN for word in words)
    return foreign < 2 or foreign <= sum(word in _ENGLISH for word in words)


class Context:
    """Every sentence of a context, indexed by its words."""

    def __init__(self, text: str) -> None:
        self.sentences = list(dict.fromkeys(_pieces(text)))
        self.is_english = is_english(text)
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, sentence in enumerate(self.sentences):
            for word in set(topic_words(sentence)):
                self._places[word].append(place)

    def has_words_of(self, claim: str) -> bool:
        return all(word in self._places for word in topic_words(claim))

    def evidence(self, claim: str, is_whole_answer: bool) -> list[str]:
        """The sentences that could settle a claim, in their order; none if it is about something else."""
        words = topic_words(claim)
        new = {word for word in words if word not in self._places}
        # "It closed in 1925" and a bare "1925" leave their subject to the question, which is about the context.
        takes_subject = bool(_REFERS_BACK.match(claim)) or (is_whole_answer and is_bare(claim))
        # One new word can be a wrong value. A new subject with a new value is another fact.
        if not takes_subject and len(new) > 1 and not new.isdisjoint(_subject(claim)):
            return []
        weights: Counter[int] = Counter()
        for word in dict.fromkeys(words):
            for place in (places := self._places.get(word, [])):
                weights[place] += round(100 * math.log(1 + len(self.sentences) / len(places)))
        if takes_subject and len(self.sentences) <= _EVIDENCE_SENTENCES:
            return self.sentences
        best = heapq.nlargest(_EVIDENCE_SENTENCES, weights, key=weights.__getitem__)
        antecedents = [place - 1 for place in best if place and _REFERS_BACK.match(self.sentences[place])]
        return [self.sentences[place] for place in sorted({*best, *antecedents})]


def is_bare(claim: str) -> bool:
    """A value with no sentence around it."""
    return len(claim.split()) < 3


def _subject(claim: str) -> list[str]:
    """The first word, and the names that stand before the verb."""
    verb = _AUXILIARY.search(claim)
    before = claim[: verb.start()].split() if verb else []
    return topic_words(claim)[:1] + topic_words(" ".join(word for word in before if not word.islower()))

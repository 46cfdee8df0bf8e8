"""The baseline's own shape, which stands in for a schema where a case has none."""

from collections import Counter
from typing import Any

import numpy as np

from det_pipeline.comparison.contrast import Contrast
from det_pipeline.comparison.shuffles import TOLERANCE, Shuffler
from det_pipeline.metrics.canonical import NOT_JSON, has_code_fence, json_value, without_fence
from det_pipeline.metrics.fields import json_type
from det_pipeline.metrics.replies import Output

# A trait is part of the shape when this share of the baseline's calls have it, so one stray call does not hide it.
USUAL_SHARE = 2 / 3

# A path, then what holds there. List items share the step "[]", as a list's length is content and not format.
Trait = tuple[str, ...]
_NO_FENCE, _BARE_JSON = ("no fence",), ("bare JSON",)
_PRESENT, _EMPTY, _ITEMS = "present", "empty", "[]"


def shape_contrast(baseline: Counter[Output], candidate: Counter[Output], shuffler: Shuffler) -> Contrast:
    """The share of calls that keep the baseline's shape.

    A shape favours the calls that it was read from. So every shuffle reads it anew from its own baseline side.
    """
    if not baseline or not candidate:
        return Contrast(1.0 if baseline else None, None)
    is_lone = baseline.total() == 1
    outputs = baseline.keys() | candidate.keys()
    traits = {output: _traits(output) for output in outputs} if len(outputs) > 1 else {}
    kinds = set(traits.values())
    if len(kinds) < 2:
        return Contrast(1.0, 1.0, 0.0, None if is_lone else True)
    holders = Counter(trait for side in (baseline, candidate) for out in side.elements() for trait in traits[out])
    possible = sorted(trait for trait, count in holders.items() if count >= USUAL_SHARE * baseline.total() - TOLERANCE)
    marks = {kind: tuple(_has(kind, trait) for trait in possible) for kind in kinds}
    sides = [Counter(marks[traits[output]] for output in side.elements()) for side in (baseline, candidate)]
    items, left, right = shuffler.shuffle(*sides)
    held = np.unique(np.array(items, float).reshape(len(items), -1), axis=1)
    passes = (left @ held >= USUAL_SHARE - TOLERANCE) @ (1 - held).T == 0
    before, after = (left * passes).sum(axis=1), (right * passes).sum(axis=1)
    is_steady = None if is_lone else len(sides[0]) == 1
    # Models leave a field null now and then, so a few calls without one do not show that the baseline never does.
    if any(trait[-1] == "null" and not all(trait in kind for kind in kinds) for trait in holders):
        is_steady = False
    return Contrast(float(before[0]), float(after[0]), after - before, is_steady)


def is_bare_json(output: Output) -> bool:
    return _BARE_JSON in _traits(output)


def _traits(output: Output) -> frozenset[Trait]:
    answer = output.answer.lstrip()
    traits: set[Trait] = set() if has_code_fence(answer) else {_NO_FENCE}
    is_bare = answer.startswith(("{", "["))
    text = answer if is_bare else without_fence(answer)
    if text.startswith(("{", "[")) and (value := json_value(text)) is not NOT_JSON:
        traits |= _value_traits(("$",), value) | ({_BARE_JSON} if is_bare else set())
    for name, arguments in output.tool_calls:
        if (value := json_value(arguments)) is not NOT_JSON:
            traits |= _value_traits((f"{name}()",), value)
    return frozenset(traits)


def _value_traits(path: Trait, value: Any) -> set[Trait]:
    traits = {(*path, _PRESENT), (*path, json_type(value))}
    if isinstance(value, dict):
        traits.update(*(_value_traits((*path, f".{key}"), item) for key, item in value.items()))
    elif isinstance(value, list) and value:
        traits |= set.intersection(*(_value_traits((*path, _ITEMS), item) for item in value))
    elif isinstance(value, list):
        traits.add((*path, _ITEMS, _EMPTY))
    return traits


def _has(traits: frozenset[Trait], trait: Trait) -> bool:
    """An empty list has every trait of its items, and filling it breaks none."""
    lists = (trait[: end + 1] for end, step in enumerate(trait) if step == _ITEMS)
    return trait in traits or trait[-1] == _EMPTY or any((*path, _EMPTY) in traits for path in lists)

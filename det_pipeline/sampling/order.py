"""The order of calls: each case's repeats spread evenly over the run, and several runs interleaved."""

import heapq
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from det_pipeline.hashing import content_hash

_BLOCK_CASES = 16


def call_order(plans: Sequence[Mapping[str, int]]) -> Iterator[tuple[int, str, int]]:
    """Yield (index of the plan, case, repeat), holding nothing per call."""
    rounds = []
    for index, plan in enumerate(plans):
        by_repeats = defaultdict(list)
        # A fixed shuffle, so that a category of neighbouring ids does not meet one moment's load.
        for case_id in sorted(plan, key=content_hash):
            by_repeats[plan[case_id]].append(case_id)
        rounds += [_rounds(index, case_ids, repeats) for repeats, case_ids in by_repeats.items()]
    return ((index, case_id, repeat) for _, case_id, _, index, repeat in heapq.merge(*rounds))


def _rounds(index: int, case_ids: list[str], repeats: int) -> Iterator[tuple[float, str, float, int, int]]:
    """Neighbours swap places in each round. In a fixed order, a case could meet one back end every time."""
    count, chance = len(case_ids), random.Random(0)
    # For the same reason, chance decides which of several runs asks a case first.
    turns = random.Random(index + 1)
    # Within blocks only, so that repeats stay far apart and no long shuffle holds up the lanes.
    blocks = max(count // _BLOCK_CASES, 2 if count >= 4 else 1)
    edges = [count * block // blocks for block in range(blocks + 1)]
    for repeat in range(repeats):
        for start, end in pairwise(edges):
            for place, case_id in enumerate(chance.sample(case_ids[start:end], end - start), start):
                yield (repeat + (place + 0.5) / count) / repeats, case_id, turns.random(), index, repeat

"""The order of calls: each case's repeats spread evenly over the run, and several runs interleaved."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from det_pipeline.hashing import content_hash


def call_order(plans: Sequence[Mapping[str, int]]) -> Iterator[tuple[int, str, int]]:
    """Yield (index of the plan, case, repeat), holding nothing per call."""
    rounds = []
    for index, plan in enumerate(plans):
        by_repeats = defaultdict(list)
        # A fixed shuffle, so that a category of neighbouring ids does not meet one moment's load.
        for case_id in sorted(plan, key=content_hash):
            by_repeats[plan[case_id]].append(case_id)
        rounds += [_rounds(index, case_ids, repeats) for repeats, case_ids in by_repeats.items()]
    return ((index, case_id, repeat) for _, case_id, index, repeat in heapq.merge(*rounds))


def _rounds(index: int, case_ids: list[str], repeats: int) -> Iterator[tuple[float, str, int, int]]:
    for repeat in range(repeats):
        for place, case_id in enumerate(case_ids):
            yield (repeat + (place + 0.5) / len(case_ids)) / repeats, case_id, index, repeat

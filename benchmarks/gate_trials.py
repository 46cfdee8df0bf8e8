"""What the gate's benchmarks share: recorded outputs by model and case, and a comparison of two sets of them."""

import argparse
from collections import defaultdict

from det_pipeline.comparison.compare import compare_calls
from det_pipeline.metrics.models import Models
from det_pipeline.metrics.replies import group_calls
from det_pipeline.suite.case import Case
from tests.recorded import recorded_calls


def options(description, trials):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--trials", type=int, default=trials)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--semantic", action="store_true", help="with embeddings, as the gate runs by default")
    return parser.parse_args()


def calls_by_model(name):
    """{model: {case: its recorded calls}}"""
    found = defaultdict(lambda: defaultdict(list))
    for call in recorded_calls(name):
        found[call["model"]][call["case_id"]].append(call)
    return found


def run_of(calls):
    rows = (
        call | {"case_id": case_id, "repeat": repeat, "error": str(call["error"]) if call.get("error") else None}
        for case_id, own in calls.items()
        for repeat, call in enumerate(own)
    )
    return group_calls(rows, {case_id: len(own) for case_id, own in calls.items()})


def cases_of(calls, **settings):
    """A case's `expected` counts only where there is a pattern to find the answer with."""
    return {
        case_id: Case.model_validate(
            {"id": case_id, **settings} | ({"expected": own[0]["expected"]} if "answer_pattern" in settings else {})
        )
        for case_id, own in calls.items()
    }


def compare_sides(baseline, candidate, semantic=False, **settings):
    cases = cases_of(baseline | candidate, **settings)
    return compare_calls(run_of(baseline), run_of(candidate), cases, cases, Models.without_project(semantic))


def drawn(items, size, random):
    items = list(items)
    return [items[index] for index in random.permutation(len(items))[:size]]

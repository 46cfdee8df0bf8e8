"""Calls that vary by chance alone."""

import random

from det_pipeline.diagnosis.calls import Call, in_order, varying_cases
from det_pipeline.diagnosis.finding import Finding
from det_pipeline.diagnosis.latency_causes import latency_causes
from det_pipeline.diagnosis.output_causes import recorded_causes
from det_pipeline.diagnosis.text_causes import text_causes


def random_calls(seed, cases=6, repeats=10):
    """Every label varies, and none has anything to do with output or latency."""
    chance = random.Random(seed)
    return in_order(
        Call(
            f"c{case}",
            chance.choices(["usual", "another one", "a third answer"], [6, 3, 1])[0],
            repeat,
            started_s=repeat * cases + case,
            latency_ms=200 * chance.lognormvariate(0, 0.5),
            is_cache_hit=chance.random() < 0.5,
            served_model=chance.choice("ab"),
            fingerprint=chance.choice("abc"),
            upstream=chance.choice("ab"),
        )
        for repeat in range(repeats)
        for case in range(cases)
    )


def named(calls):
    varying = varying_cases(calls)
    results = [*recorded_causes(varying), *text_causes(varying), *latency_causes(calls)]
    return [result for result in results if isinstance(result, Finding)]


def load_side(seed):
    """One side of the experiment, all on one back end."""
    return [Call(call.case_id, call.text) for call in random_calls(seed, cases=5)]

"""Comparing against scoring the same calls, and the comparison's time and memory on extreme inputs."""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.gate_trials import calls_by_model, cases_of, run_of
from det_pipeline.comparison.compare import compare_calls
from det_pipeline.config.monitor import DEFAULT_EMBEDDING_MODEL
from det_pipeline.metrics.models import Models
from det_pipeline.metrics.replies import group_calls
from det_pipeline.metrics.roll_up import roll_up
from det_pipeline.metrics.scores import score_cases, score_fields
from det_pipeline.suite.case import Case


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare_fully(baseline, candidate, cases, models):
    """The verdict and every row of both tables."""
    comparison = compare_calls(baseline, candidate, cases, cases, models)
    return comparison.summary, sum(1 for _ in comparison.case_rows())


def score_fully(run, cases, models):
    roll_up(score_cases(run, cases, models).cases)
    list(score_fields(run))


def thousand_cases(recorded):
    """The recorded cases over and over. Each copy's outputs open with its number, so no two cases share a text."""
    cases = list(recorded.values())
    return {
        f"case {number}": [{"output": f"{number}. {call['output']}"} for call in cases[number % len(cases)]]
        for number in range(1000)
    }


def against_scoring(embedding_model):
    recorded = calls_by_model("renze_gpt4_temperature_10x")
    for new in ("gpt-4-t0.0", "gpt-4-t0.1"):
        sides = [thousand_cases(recorded[name]) for name in ("gpt-4-t0.0", new)]
        runs, cases = [run_of(side) for side in sides], cases_of(sides[0])
        with tempfile.TemporaryDirectory() as folder:
            models = Models(embedding_model, Path(folder))
            # Imports and model loading count for neither.
            warm = {"w": [{"output": "One."}, {"output": "Two."}]}
            score_fully(run_of(warm), cases_of(warm), models)
            compare_fully(run_of(warm), run_of(warm), cases_of(warm), models)
            scoring = sum(seconds(lambda: score_fully(run, cases, models)) for run in runs)  # noqa: B023
            comparing = seconds(lambda: compare_fully(*runs, cases, models))  # noqa: B023
        print(
            f"gpt-4-t0.0 -> {new}, 1,000 cases x 10, embeddings {'on' if embedding_model else 'off'}: scoring both "
            f"{scoring:.1f} s, comparing {comparing:.1f} s, ratio {comparing / scoring:.2f}",
            flush=True,
        )


def synthetic(label, case_count, repeats, length, varying_share, random):
    def text():
        return random.integers(97, 123, length, dtype=np.uint8).tobytes().decode()

    def rows(usual):
        for case_id, output in usual.items():
            for repeat, chance in enumerate(random.random(repeats).tolist()):
                varied = output[: length // 2] + text()[length // 2 :] if chance < varying_share else output
                yield {"case_id": case_id, "repeat": repeat, "output": varied, "latency_ms": 100 + chance}

    usual = {str(number): text() for number in range(case_count)}
    runs = [group_calls(rows(usual), dict.fromkeys(usual, repeats)) for _ in range(2)]
    cases = {case_id: Case(id=case_id) for case_id in usual}
    took = seconds(lambda: compare_fully(*runs, cases, Models(None, Path())))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{label}: {took:.1f} s, peak memory so far {peak:.2f} GB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["scoring", "semantic", "extremes"])
    part, random = parser.parse_args().part, np.random.default_rng(0)
    if part != "extremes":
        against_scoring(DEFAULT_EMBEDDING_MODEL if part == "semantic" else None)
        return
    synthetic("1 case, 1,000 distinct outputs a side", 1, 1000, 600, 1, random)
    synthetic("1 case, 10 distinct outputs of 50,000 characters a side", 1, 10, 50_000, 1, random)
    synthetic("100,000 calls a side", 10_000, 10, 600, 0.1, random)
    synthetic("1,000,000 calls a side", 100_000, 10, 600, 0.1, random)


if __name__ == "__main__":
    main()

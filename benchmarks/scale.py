"""Time and peak memory of whole commands at 100,000 and 1,000,000 calls, and on runaway cases; embeddings off.

python -m benchmarks.scale
"""

import json
import random
import tempfile
from pathlib import Path

from benchmarks.processes import DET_PIPELINE, timed
from tests.commands import write_project
from tests.fake_provider import provider_process


def text(chance, length):
    return " ".join(chance.choices(["order", "refund", "the", "was", "sent", "today."], k=length // 5))[:length]


def run(base_url, cases, repeats):
    with tempfile.TemporaryDirectory() as folder:
        write_project(
            Path(folder),
            [{"id": f"case-{number}", "prompt": f"Question {number}"} for number in range(cases)],
            versions={"prod": {"model": "fake", "base_url": base_url}},
            sampling={"repeats": repeats, "concurrency": 32, "interval_s": 0},
        )
        return timed([DET_PIPELINE, "run"], folder, exit_codes=(0, 1))


def import_calls(outputs):
    with tempfile.TemporaryDirectory() as folder:
        with open(Path(folder, "calls.jsonl"), "w") as file:
            for number, (case, output) in enumerate(outputs):
                print(
                    json.dumps({"case_id": case, "model": "m", "output": output, "latency_ms": 100 + number % 97}),
                    file=file,
                )
        return timed([DET_PIPELINE, "import", "calls.jsonl"], write_project(Path(folder)))


def tenth_vary(cases, repeats):
    chance = random.Random(0)
    for case in range(cases):
        usual = text(chance, 600)
        for _ in range(repeats):
            yield case, usual[:300] + text(chance, 300) if chance.random() < 0.1 else usual


def all_vary(cases, repeats):
    chance = random.Random(0)
    return ((case, text(chance, 600)) for case in range(cases) for _ in range(repeats))


def growth(label, small, large):
    print(
        f"{label}: {small.seconds:.1f} s -> {large.seconds:.1f} s: {large.seconds / small.seconds:.1f}x; "
        f"peak {large.peak_mb:,.0f} MB",
        flush=True,
    )


def main():
    chance = random.Random(0)
    usual = import_calls(tenth_vary(10, 10))
    for label, count, length in (
        ("1,000 distinct outputs", 1000, 600),
        ("100 outputs of 50,000 characters", 100, 50_000),
    ):
        timing = import_calls(("a", text(chance, length)) for _ in range(count))
        print(f"one case with {label}: {timing.seconds:.1f} s, against {usual.seconds:.1f} s for 100 usual calls")
    growth("import, more cases", import_calls(tenth_vary(10_000, 10)), import_calls(tenth_vary(100_000, 10)))
    growth("import, more repeats", import_calls(tenth_vary(1000, 100)), import_calls(tenth_vary(1000, 1000)))
    growth("import, all distinct", import_calls(all_vary(10_000, 10)), import_calls(all_vary(100_000, 10)))
    with provider_process() as base_url:
        growth("run, more cases", run(base_url, 10_000, 10), run(base_url, 100_000, 10))


if __name__ == "__main__":
    main()

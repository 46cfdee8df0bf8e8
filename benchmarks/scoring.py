"""Scoring real outputs with `measure`, against a plain loop: python -m benchmarks.scoring [FILE NAME]...

The loop calls `encode` once per output, which reads only its first 128 tokens, and takes all-pairs Levenshtein.
`measure` reads all text and computes every metric. Both are timed with the model already loaded.
"""

import itertools
import os
import sys
import tempfile
import time
from collections import defaultdict

from rapidfuzz.distance import Levenshtein
from sentence_transformers import SentenceTransformer

from det_pipeline import measure
from det_pipeline.config.monitor import DEFAULT_EMBEDDING_MODEL
from tests.recorded import recorded_calls


def plain_loop(calls, model):
    outputs = defaultdict(list)
    for call in calls:
        outputs[call["model"], call["case_id"]].append(call["output"])
    figures = []
    for texts in outputs.values():
        vectors = [model.encode(text, normalize_embeddings=True) for text in texts]
        figures.append([a @ b for a, b in itertools.combinations(vectors, 2)])
        figures.append([Levenshtein.normalized_distance(a, b) for a, b in itertools.combinations(texts, 2)])
    return figures


def seconds(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def main(names):
    model = SentenceTransformer(DEFAULT_EMBEDDING_MODEL)
    model.encode("Warming up.")
    with tempfile.TemporaryDirectory() as os.environ["DET_PIPELINE_CACHE"]:
        measure([{"case_id": "a", "output": output} for output in ("Warming up.", "Warm.")])
    for name in names:
        calls = recorded_calls(name)
        with tempfile.TemporaryDirectory() as os.environ["DET_PIPELINE_CACHE"]:
            loop, first, again = seconds(plain_loop, calls, model), seconds(measure, calls), seconds(measure, calls)
        print(
            f"{name}, {len(calls):,} outputs: loop {loop:.1f} s; measure {first:.1f} s: {loop / first:.1f}x; "
            f"from the cache {again:.2f} s: {loop / again:.0f}x"
        )


if __name__ == "__main__":
    main(sys.argv[1:] or ["renze_cot_10x", "atil_navigate", "gaokao_zh_3x"])

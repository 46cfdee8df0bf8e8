"""Embeddings of whole texts.

A model reads a window of a hundred or so tokens and drops the rest without a word. So a text's vector is the mean of
its sentences' vectors, weighted by length, and a sentence longer than the window is read a window at a time.
"""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from det_pipeline.metrics.cache import DiskCache
from det_pipeline.metrics.loading import load_model
from det_pipeline.metrics.sentences import sentences

# Batches of this size stay in the processor's cache.
_TOKENS_PER_CPU_BATCH = 768
_TOKENS_PER_GPU_BATCH = 16_384
_SENTENCES_PER_SAVE = 8192


def embed_texts(texts: Sequence[str], model_name: str, cache_folder: Path) -> np.ndarray:
    """One unit vector a text. The model is loaded only if some sentence is not in the cache."""
    parts = [sentences(text) or [""] for text in texts]
    distinct = list(dict.fromkeys(sentence for text in parts for sentence in text))
    if not distinct:
        return np.zeros((0, 0))
    stored = DiskCache(cache_folder, f"sentence vectors of {model_name}")
    known = stored.get_many(distinct)
    missing = sorted((sentence for sentence in distinct if sentence not in known), key=len)
    for start in range(0, len(missing), _SENTENCES_PER_SAVE):
        group = missing[start : start + _SENTENCES_PER_SAVE]
        encoded = _encode(_embedder(model_name), group)
        fresh = {sentence: vector.tobytes() for sentence, vector in zip(group, encoded, strict=True)}
        stored.put_many(fresh)
        known |= fresh
    return _unit(np.array([_weighted_sum(text, known) for text in parts]))


@cache
def _embedder(model_name: str) -> Any:
    import torch

    model = load_model("SentenceTransformer", model_name).eval()
    # Nearly three times as fast where the processor has it. Vectors keep a cosine over 0.9999 to float32's.
    if model.device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16"):
        model.to(torch.bfloat16)
    return model


def _weighted_sum(text: list[str], vectors: dict[str, bytes]) -> np.ndarray:
    matrix = np.frombuffer(b"".join(vectors[sentence] for sentence in text), np.float32).reshape(len(text), -1)
    return np.array([len(sentence) or 1 for sentence in text], np.float64) @ matrix


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


def _encode(model: Any, texts: list[str]) -> np.ndarray:
    import torch

    if model.max_seq_length in (None, math.inf):
        # A static model has no window.
        return _unit(model.encode(texts)).astype(np.float32)
    owners, windows = zip(*_windows(model, texts), strict=True)
    sizes = [len(tokens) for tokens in model.tokenizer(list(windows))["input_ids"]]
    is_cpu = model.device.type == "cpu"
    batches = list(_batches(sizes, _TOKENS_PER_CPU_BATCH if is_cpu else _TOKENS_PER_GPU_BATCH))

    def read(features: dict[str, Any]) -> np.ndarray:
        on_device = {
            name: value.to(model.device) if torch.is_tensor(value) else value for name, value in features.items()
        }
        with torch.inference_mode():
            return model(on_device)["sentence_embedding"].float().cpu().numpy()

    vectors = np.zeros((len(texts), model.get_embedding_dimension()))
    # A batch to each core beats all cores on one small batch, where they spin waiting for the slowest.
    cores = torch.get_num_threads()
    try:
        with ThreadPoolExecutor(cores if is_cpu else 1, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            results = pool.map(read, (model.preprocess([windows[i] for i in batch]) for batch in batches))
            for batch, encoded in zip(batches, results, strict=True):
                np.add.at(vectors, [owners[i] for i in batch], _unit(encoded) * [[sizes[i]] for i in batch])
    finally:
        torch.set_num_threads(cores)
    return _unit(vectors).astype(np.float32)


def _windows(model: Any, texts: list[str]) -> Iterator[tuple[int, str]]:
    """Each text's number, with the stretches of it that fit the model."""
    # The margin is for special tokens, and for a word that splits differently once it is cut.
    room = model.max_seq_length - 8
    spans = model.tokenizer(texts, add_special_tokens=False, return_offsets_mapping=True)["offset_mapping"]
    for number, (text, tokens) in enumerate(zip(texts, spans, strict=True)):
        cuts = [0, *(tokens[i][0] for i in range(room, len(tokens), room)), len(text)]
        for start, end in pairwise(cuts):
            yield number, text[start:end]


def _batches(sizes: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Texts of one length only. Padding would waste work, and make a text's vector depend on its neighbours."""
    for size, group in groupby(sorted(range(len(sizes)), key=sizes.__getitem__), sizes.__getitem__):
        indices, step = list(group), max(1, budget // max(size, 1))
        for start in range(0, len(indices), step):
            yield indices[start : start + step]

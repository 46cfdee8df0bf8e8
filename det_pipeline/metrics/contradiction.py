"""Whether an answer contradicts its case's context."""

from collections.abc import Sequence
from pathlib import Path

MODEL = "cross-encoder/nli-deberta-v3-xsmall"


def contradicts(pairs: Sequence[tuple[str, str]], cache_folder: Path) -> list[bool | None]:
    """For each (context, answer); None where it could not be judged."""
    if not pairs:
        return []
    from det_pipeline.metrics.loading import load_model

    return [bool(scores.argmax() == 0) for scores in load_model("CrossEncoder", MODEL).predict(list(pairs))]

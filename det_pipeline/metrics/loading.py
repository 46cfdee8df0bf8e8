"""Loading sentence-transformers models, late and quietly: the import alone takes seconds."""

from functools import cache
from typing import Any

from det_pipeline.errors import PipelineError


@cache
def load_model(class_name: str, model_name: str) -> Any:
    """A `SentenceTransformer` or `CrossEncoder`, on a GPU when torch has one."""
    import sentence_transformers
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model_class = getattr(sentence_transformers, class_name)
    try:
        try:
            # A copy on disk needs no network, and keeps figures from moving when the hub's copy does.
            return model_class(model_name, local_files_only=True)
        except (OSError, ValueError, TypeError):
            return model_class(model_name)
    except Exception as error:
        raise PipelineError(
            f"Cannot load the model '{model_name}': {str(error).partition(chr(10))[0]} Check its name and the "
            "connection to huggingface.co; `embedding_model` in monitor.yaml also takes a folder, or null. "
            "The calls are stored: the same command, or `det-pipeline rescore`, will score them."
        ) from None

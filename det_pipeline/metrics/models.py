"""The local models that metrics use, and where their results are cached."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import platformdirs

from det_pipeline.config.monitor import DEFAULT_EMBEDDING_MODEL
from det_pipeline.metrics.embeddings import embed_texts
from det_pipeline.project import Project


@dataclass(frozen=True)
class Models:
    embedding_model: str | None
    cache_folder: Path

    @classmethod
    def of(cls, project: Project) -> "Models":
        name = project.config.embedding_model
        if name and (project.root / name).is_dir():
            name = str(project.root / name)
        return cls(name, project.store.root / "cache")

    @classmethod
    def without_project(cls, semantic: bool) -> "Models":
        folder = os.environ.get("DET_PIPELINE_CACHE") or platformdirs.user_cache_dir("det-pipeline")
        return cls(DEFAULT_EMBEDDING_MODEL if semantic else None, Path(folder))

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        assert self.embedding_model, "embeddings are off"
        return embed_texts(texts, self.embedding_model, self.cache_folder)

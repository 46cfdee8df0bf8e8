"""What is sampled, and how."""

from typing import Any

from pydantic import Field

from det_pipeline.config.strict import Strict


class Version(Strict):
    """Anything deployable under one name."""

    provider: str = "openai"
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    system: str | None = None
    template: str | None = None
    params: dict[str, Any] = Field(default_factory=dict)
    monitor: bool = True


class Sampling(Strict):
    repeats: int = Field(10, ge=1, le=100_000)
    concurrency: int = Field(4, ge=1, le=1024)
    interval_s: float = Field(1.0, ge=0)
    stream: bool = True

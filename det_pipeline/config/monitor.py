"""The whole of monitor.yaml."""

from pathlib import Path

from pydantic import Field

from det_pipeline.config.gate import GateLimits
from det_pipeline.config.monitoring import Alerts, Drift, Schedule, Watch
from det_pipeline.config.strict import Strict
from det_pipeline.config.thresholds import Thresholds
from det_pipeline.config.versions import Sampling, Version
from det_pipeline.files.yaml_text import read_yaml
from det_pipeline.suite.case import TEXT_PATHS, CaseSettings

DEFAULT_EMBEDDING_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_TEXT_PATHS = (
    "suite",
    "baseline",
    *(f"versions.*.{key}" for key in ("model", "system", "template", "api_version")),
    *(f"case_defaults.{path}" for path in TEXT_PATHS),
)


class Config(Strict):
    suite: str | None = None
    encoding: str = "utf-8"
    baseline: str | None = None
    versions: dict[str, Version] = Field(default_factory=dict)
    sampling: Sampling = Field(default_factory=Sampling)
    case_defaults: CaseSettings = Field(default_factory=CaseSettings)
    embedding_model: str | None = DEFAULT_EMBEDDING_MODEL
    thresholds: Thresholds = Field(default_factory=Thresholds)
    gate: GateLimits = Field(default_factory=GateLimits)
    schedule: Schedule = Field(default_factory=Schedule)
    drift: Drift = Field(default_factory=Drift)
    alerts: Alerts = Field(default_factory=Alerts)
    watch: list[Watch] = Field(default_factory=list)


def read_config(path: Path) -> Config:
    given = read_yaml(path, text_paths=_TEXT_PATHS) or {}
    if isinstance(given, dict):
        # A section whose lines are all commented out reads as null.
        given = {key: value for key, value in given.items() if value is not None or key == "embedding_model"}
    return Config.checked(given, str(path))

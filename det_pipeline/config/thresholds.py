"""Alert thresholds: for every run, and stricter or looser ones for a version or a category."""

from pydantic import Field

from det_pipeline.config.strict import Strict

# These alert below their limit; the others alert above it.
FLOORS = frozenset({"exact_match_rate", "semantic_similarity", "format_pass_rate"})


class Limits(Strict):
    """A limit of null turns its alert off."""

    exact_match_rate: float | None = Field(0.95, ge=0, le=1)
    edit_distance: float | None = Field(0.10, ge=0, le=1)
    semantic_similarity: float | None = Field(0.92, ge=0, le=1)
    format_pass_rate: float | None = Field(0.98, ge=0, le=1)
    forbidden_rate: float | None = Field(0.0, ge=0, le=1)
    error_rate: float | None = Field(0.05, ge=0, le=1)
    latency_cv: float | None = Field(0.20, ge=0)
    latency_tail_ratio: float | None = Field(3.5, ge=1)


class Thresholds(Limits):
    versions: dict[str, Limits] = Field(default_factory=dict)
    categories: dict[str, Limits] = Field(default_factory=dict)

    def limits(self, version: str, category: str | None = None) -> dict[str, float]:
        """The limit of each metric that has one. A category's own wins over the version's."""
        merged = {metric: getattr(self, metric) for metric in Limits.model_fields}
        for own in (self.versions.get(version), self.categories.get(category or "")):
            if own:
                merged |= own.model_dump(exclude_unset=True)
        return {metric: limit for metric, limit in merged.items() if limit is not None}

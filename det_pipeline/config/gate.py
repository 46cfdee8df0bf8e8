"""The limits of the version gate."""

from typing import Self

from pydantic import Field, model_validator

from det_pipeline.config.strict import Strict


class GateLimits(Strict):
    """Shares run from 0 to 1, so 0.05 is five points. A limit of null turns its rule off."""

    exact_match_fall: float | None = Field(0.05, ge=0, le=1)
    format_pass_fall: float | None = Field(0.01, ge=0, le=1)
    format_regressed_cases: float | None = Field(0.05, ge=0, le=1)
    drifted_cases: float | None = Field(0.10, ge=0, le=1)
    behaviour_worsening: float | None = Field(0.05, ge=0, le=1)
    error_rise: float | None = Field(0.02, ge=0, le=1)
    changed_cases: float | None = Field(0.10, ge=0, le=1)
    latency_ratio: float | None = Field(1.5, ge=1)
    latency_cv_ratio: float | None = Field(1.25, ge=1)
    # A busy runner moves the latency of a local server by this much on its own.
    latency_floor_ms: float = Field(5.0, ge=0)
    # The least number of shuffles cannot show a p under 0.001.
    block_p_value: float = Field(0.01, ge=0.001, le=1)
    review_p_value: float = Field(0.05, ge=0.001, le=1)

    @model_validator(mode="after")
    def _block_needs_more_evidence(self) -> Self:
        if self.block_p_value > self.review_p_value:
            raise ValueError("block_p_value is over review_p_value. Lower the first or raise the second.")
        return self

"""The limits of the version gate."""

from det_pipeline.config.strict import Strict


class GateLimits(Strict):
    pass

"""The schedule, drift detection, alert channels and model discovery."""

from det_pipeline.config.strict import Strict


class Schedule(Strict):
    time: str = "02:00"
    timezone: str = "UTC"


class Drift(Strict):
    pass


class Alerts(Strict):
    pass


class Watch(Strict):
    pass

"""The schedule, drift detection, alert channels and model discovery."""

import re
from typing import Annotated, Any, Literal, get_args
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, Field

from det_pipeline.config.strict import Strict

Weekday = Literal["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"]


def _checked_time(given: Any) -> str:
    found = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", str(given))
    if not found:
        raise ValueError(f'expected a time of day in quotes, such as "02:00", found {given!r}.')
    return f"{int(found[1]):02}:{found[2]}"


def _checked_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        nearest = [zone for zone in sorted(available_timezones()) if name.lower() in zone.lower()]
        example = nearest[0] if nearest else "Europe/Paris"
        raise ValueError(f"unknown time zone {name!r}. Use an IANA name, such as {example}.") from None
    return name


def _checked_variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name):
        # The value is not shown: it is most likely a URL with a secret in it.
        raise ValueError("expected the name of an environment variable. Put the URLs in that variable, not here.")
    return name


TimeOfDay = Annotated[str, BeforeValidator(_checked_time)]


def cron_at(time: str, weekday: Weekday | None = None) -> str:
    hour, minute = map(int, time.split(":"))
    return f"{minute} {hour} * * {get_args(Weekday).index(weekday) if weekday else '*'}"


class Schedule(Strict):
    time: TimeOfDay = "02:00"
    timezone: Annotated[str, AfterValidator(_checked_zone)] = "UTC"
    report_time: TimeOfDay = "08:00"
    # None sends no digest.
    digest_day: Weekday | None = "monday"
    backfill_days: int = Field(7, ge=0, le=36_500)
    poll_interval_s: int = Field(30, ge=1)
    watch_interval_s: int = Field(600, ge=1)


class StepLimits(Strict):
    """How much worse a figure must be: by this many standard deviations, and by its own amount."""

    sd: float = Field(3.0, gt=0)
    exact_match_rate: float | None = Field(0.03, gt=0, le=1)
    reference_distance: float | None = Field(0.01, gt=0, le=1)
    new_output_rate: float | None = Field(0.10, gt=0, le=1)


class SlideLimits(StepLimits):
    sd: float = Field(2.0, gt=0)
    exact_match_rate: float | None = Field(0.05, gt=0, le=1)
    reference_distance: float | None = Field(0.02, gt=0, le=1)
    new_output_rate: float | None = Field(0.20, gt=0, le=1)


class Drift(Strict):
    step: StepLimits = Field(default_factory=StepLimits)
    slide: SlideLimits = Field(default_factory=SlideLimits)


class Alerts(Strict):
    urls_env: Annotated[str, AfterValidator(_checked_variable)] = "DET_PIPELINE_ALERT_URLS"
    # None turns the alert off.
    missed_after_hours: float | None = Field(30, ge=24)


class Watch(Strict):
    """New models whose names match `pattern`, at the provider of the version `like`."""

    like: str
    pattern: str = Field(min_length=1)
    # Both spend money: once when the model appears, and every night after.
    sample: bool = False
    monitor: bool = False

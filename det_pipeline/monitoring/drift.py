"""Whether a version's latest nights are worse than its own past: by a step, or by a slow slide.

Each case is set against its own past, so cases that come and go move nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np

from det_pipeline.config.monitoring import Drift
from det_pipeline.monitoring.nights import Nights

Rule = Literal["step", "slide"]
# The days of an incident that has ended: from the first, up to but without the second.
Span = tuple[date, date]

# The direction in which each figure gets worse.
WORSE = {"exact_match_rate": -1, "reference_distance": 1, "new_output_rate": 1}
RECENT_NIGHTS: dict[Rule, int] = {"step": 2, "slide": 7}
USUAL_NIGHTS = 28
MIN_USUAL_NIGHTS = 7
MIN_NIGHTS_OF_A_CASE = 4
# An incident ends well inside the limit that opened it, or a figure near that limit would alert every other night.
RECOVERED_SHARE_OF_LIMIT = 1 / 3


@dataclass(frozen=True)
class Shift:
    figure: str
    # What was read for that figure.
    metric: str
    usual: float
    # Positive is worse, here and in the two fields at the end.
    change: float
    limit: float
    by_case: dict[str, float]
    by_night: dict[date, float]

    @property
    def observed(self) -> float:
        return self.usual + WORSE[self.figure] * self.change

    @property
    def severity(self) -> float:
        # Rounded, so that a fall of exactly the limit counts whatever the floating-point error.
        return round(self.change / self.limit, 9)


@dataclass(frozen=True)
class Finding:
    rule: Rule
    began_day: date
    # The figures that are over their limits, furthest first.
    shifts: list[Shift]

    @property
    def case_ids(self) -> list[str]:
        changes = self.shifts[0].by_case
        worst = sorted(changes, key=lambda case_id: -changes[case_id])[:10]
        return [case_id for case_id in worst if changes[case_id] >= self.shifts[0].change / 2]


def find_drift(nights: Nights, limits: Drift, past: Sequence[Span] = ()) -> Finding | None:
    for rule in RECENT_NIGHTS:
        over = [shift for shift in _shifts(nights, limits, rule, past, date.max) if shift.severity >= 1]
        if over:
            over.sort(key=lambda shift: -shift.severity)
            return Finding(rule, max([_began_day(over[0], rule), *(end for _, end in past)]), over)
    return None


def has_recovered(
    nights: Nights, limits: Drift, past: Sequence[Span], rule: Rule, began_day: date, figures: Sequence[str]
) -> bool:
    """Judged against the nights before the drift began, so a lasting fault never becomes the usual."""
    severities = {shift.figure: shift.severity for shift in _shifts(nights, limits, rule, past, began_day)}
    watched = [figure for figure in figures if getattr(getattr(limits, rule), figure) is not None]
    return all(severity < 1 for severity in severities.values()) and all(
        severities.get(figure, np.inf) < RECOVERED_SHARE_OF_LIMIT for figure in watched
    )


def has_lost_its_cases(nights: Nights, began_day: date) -> bool:
    """Whether the latest nights share no case with the nights before that day."""
    is_measured = ~np.isnan(nights.layer("planned_calls"))
    before = is_measured[[day < began_day for day in nights.days]].any(axis=0)
    return not (before & is_measured[-RECENT_NIGHTS["step"] :].any(axis=0)).any()


def _shifts(nights: Nights, limits: Drift, rule: Rule, past: Sequence[Span], usual_before: date) -> list[Shift]:
    rows = [row for row, day in enumerate(nights.days) if not any(start <= day < end for start, end in past)]
    recent, own_limits = RECENT_NIGHTS[rule], getattr(limits, rule)
    if len(rows) < recent + MIN_USUAL_NIGHTS:
        return []
    days = np.array(nights.days)[rows]
    earlier = min(len(rows) - recent, int((days < usual_before).sum()))
    planned = nights.layer("planned_calls")[rows]
    planned_now = np.fmax.reduce(planned[-recent:])
    is_uneven = (np.fmin.reduce(planned) < np.fmax.reduce(planned)).any()

    shifts = []
    for figure, worse in WORSE.items():
        if (amount := getattr(own_limits, figure)) is None:
            continue
        # The share of the most common output falls as repeats rise, with no change in the model. Pairs do not.
        metric = "pairwise_match_rate" if figure == "exact_match_rate" and is_uneven else figure
        values = worse * nights.layer(metric)[rows]
        usual = _usual_values(values[:earlier], rule)
        cases = ((~np.isnan(usual)).sum(axis=0) >= MIN_NIGHTS_OF_A_CASE) & ~np.isnan(values[-recent:]).all(axis=0)
        usual, values = usual[:, cases], values[:, cases]
        is_usual = ~np.isnan(usual).all(axis=1)
        if is_usual.sum() < MIN_USUAL_NIGHTS or np.isnan(values[-1]).all():
            continue

        centres = np.nanmean(usual, axis=0)
        changes = (values - centres) * _weights(np.where(np.isnan(values), np.nan, planned[:, cases]))
        residuals = np.where(np.isnan(usual), np.nan, changes[:earlier])
        cases_a_night = (~np.isnan(changes[-recent:])).sum() / recent
        # A past with no variation at all does not prove that one odd call is drift.
        sd = max(_nightly_sd(residuals[is_usual], cases_a_night), 0.5 / planned_now[cases].sum())
        if metric != figure:
            # Among calls that mostly agree, an odd one spoils twice its share of pairs.
            amount *= max(1, 2 * worse * centres.mean())
        measured = ~np.isnan(changes).all(axis=1)
        case_ids = [case_id for case_id, is_used in zip(nights.references, cases, strict=True) if is_used]
        shifts.append(
            Shift(
                figure,
                metric,
                usual=float(worse * centres.mean()) + 0.0,
                change=float(np.nanmean(changes[-recent:])),
                limit=max(amount, own_limits.sd * sd),
                by_case=dict(zip(case_ids, np.nanmean(changes[-recent:], axis=0).tolist(), strict=True)),
                by_night=dict(zip(days[measured], np.nanmean(changes[measured], axis=1).tolist(), strict=True)),
            )
        )
    return shifts


def _usual_values(values: np.ndarray, rule: Rule) -> np.ndarray:
    """Each case's last 28 values for a step, and its first 28 for a slide; the others become NaN."""
    way = -1 if rule == "step" else 1
    return np.where(np.cumsum(~np.isnan(values[::way]), axis=0)[::way] <= USUAL_NIGHTS, values, np.nan)


def _weights(calls: np.ndarray) -> np.ndarray:
    """All 1 for even runs. In a log, a case weighs less on a night with fewer calls, as one odd call moves it more."""
    shares = np.nan_to_num(calls / np.fmax.reduce(calls))
    return shares * (shares > 0).sum(axis=1, keepdims=True) / np.maximum(shares.sum(axis=1, keepdims=True), 1e-9)


def _nightly_sd(residuals: np.ndarray, case_count: float) -> float:
    """The SD of one night's mean over so many cases: their sampling noise, plus the wobble that they share."""
    is_measured = ~np.isnan(residuals)
    variances = np.nansum(residuals**2, axis=0) / (is_measured.sum(axis=0) - 1)
    counts = is_measured.sum(axis=1)
    observed = (np.nansum(residuals, axis=1) / counts) ** 2 * len(counts) / (len(counts) - 1)
    wobble = np.average(observed - is_measured @ variances / counts**2, weights=counts)
    return float(np.sqrt(max(wobble, 0) + variances.mean() / case_count))


def _began_day(shift: Shift, rule: Rule) -> date:
    """The start of the step, or of the ramp, that fits the nightly changes best."""
    days, changes = list(shift.by_night), np.array(list(shift.by_night.values()))

    def fit(start: int, power: int) -> float:
        shape = np.arange(1.0, len(days) - start + 1) ** power
        return float(changes[start:] @ shape / np.linalg.norm(shape))

    # A step is set against the last 28 nights, so what came before them says nothing about it.
    first = max(MIN_USUAL_NIGHTS, len(days) - USUAL_NIGHTS if rule == "step" else 0)
    fits = {(start, power) for start in range(first, len(days)) for power in ((0,) if rule == "step" else (0, 1))}
    return days[max(sorted(fits), key=lambda shape: fit(*shape))[0]]

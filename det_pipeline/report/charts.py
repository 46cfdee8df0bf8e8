"""Vega-Lite charts, built with Altair. Names and ids reach them as data only."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

import altair as alt
import numpy as np

from det_pipeline.report.readings import FIGURES
from det_pipeline.store.parquet import Row

Spec = dict[str, Any]

TREND_FIGURES = (
    "exact_match_rate",
    "edit_distance",
    "semantic_similarity",
    "format_pass_rate",
    "accuracy",
    "error_rate",
    "latency_p50_ms",
)
_BLUE, _ORANGE, _RED = "#2b66b1", "#c76a12", "#b3261e"
_SERIES = {"that day": "#9db7d6", "7-day mean": _BLUE, "28-day mean": "#1c2430"}
_MARKS = {
    "version edited": "#7b3fb8",
    "suite edited": "#15806b",
    "served model changed": _RED,
    "fingerprint changed": _ORANGE,
}


def _chart(dataset: str) -> alt.Chart:
    return alt.Chart(alt.NamedData(dataset))


def _spec(chart: Any, height: int, **datasets: list[Row]) -> Spec:
    """Data joins after Altair is done, since its validation of each row would take most of the report's time."""
    styled = (
        chart.properties(
            width="container", height=height, autosize=alt.AutoSizeParams(type="fit-x", contains="padding")
        )
        .configure_view(stroke=None)
        .configure_axis(gridColor="#eceff3", labelColor="#55606e", titleColor="#55606e", titleFontWeight="normal")
    )
    return styled.to_dict(validate=False) | {"datasets": datasets}


def _day_axis(days: Sequence[date]) -> Any:
    ticks = min(5, (days[-1] - days[0]).days)
    return alt.X(
        "day:T", title=None, scale=alt.Scale(type="utc"), axis=alt.Axis(format="%d %b", tickCount=ticks, grid=False)
    )


def trend_legend(marks: list[Row]) -> list[tuple[str, str, str]]:
    kinds = {mark["change"] for mark in marks}
    return [
        *((name, colour, "dot" if name == "that day" else "line") for name, colour in _SERIES.items()),
        ("threshold", _RED, "dashes"),
        *((name, colour, "mark") for name, colour in _MARKS.items() if name in kinds),
    ]


def change_marks(days: list[Row]) -> Iterator[Row]:
    """A fingerprint counts as changed only when it is new, since a fleet's several come and go."""
    seen: dict[str, set[str]] = {"served_models": set(), "fingerprints": set()}
    for row in days:
        changes = {"version edited": row["is_version_changed"], "suite edited": row["is_suite_changed"]}
        for name, column in (("served model changed", "served_models"), ("fingerprint changed", "fingerprints")):
            changes[name] = seen[column] and set(row[column]) - seen[column]
            seen[column] |= set(row[column])
        yield from ({"day": row["day"].isoformat(), "change": name} for name in changes if changes[name])


def trend_chart(figure: str, days: list[Row], marks: list[Row], limit: float | None) -> Spec | None:
    points: list[Row] = []
    stretch, previous = 0, None
    for row in days:
        if row[figure] is not None:
            # Each unbroken stretch of days is a line of its own, so a gap stays a gap.
            stretch += previous is not None and (row["day"] - previous).days > 1
            previous = row["day"]
            values = {
                key: round(row[figure + end], 5) for key, end in (("value", ""), ("week", "_7d"), ("month", "_28d"))
            }
            points.append({"day": row["day"].isoformat(), "stretch": stretch, **values})
    if len(points) < 2:
        return None
    number = ".1%" if "%" in FIGURES[figure].spelling else ",.0f" if figure.endswith("_ms") else ".3f"
    x = _day_axis([row["day"] for row in days])
    day_tip = alt.Tooltip("day:N", timeUnit="utcyearmonthdate", title="day")

    def y(field: str) -> Any:
        return alt.Y(f"{field}:Q", title=None, scale=alt.Scale(zero=False), axis=alt.Axis(format=number, tickCount=4))

    base = _chart("points").encode(x=x)
    tips = [
        alt.Tooltip(f"{key}:Q", title=title, format=number)
        for key, title in zip(("value", "week", "month"), _SERIES, strict=True)
    ]
    colours = alt.Color("change:N", scale=alt.Scale(domain=list(_MARKS), range=list(_MARKS.values())), legend=None)
    layers = [
        _chart("marks")
        .mark_rule(strokeWidth=1.5, opacity=0.7)
        .encode(x=x, color=colours, tooltip=[day_tip, "change:N"]),
        _chart("limit").mark_rule(color=_RED, strokeDash=[4, 4]).encode(y=y("value")),
        base.mark_circle(color=_SERIES["that day"], size=24, opacity=1).encode(y=y("value"), tooltip=[day_tip, *tips]),
        base.mark_line(color=_SERIES["28-day mean"], strokeWidth=1).encode(y=y("month"), detail="stretch:N"),
        base.mark_line(color=_SERIES["7-day mean"], strokeWidth=2).encode(y=y("week"), detail="stretch:N"),
    ]
    datasets = {"points": points, "marks": marks, "limit": [] if limit is None else [{"value": limit}]}
    return _spec(alt.layer(*(layer for layer in layers if datasets[layer.data.name])), 130, **datasets)


def heat_map(cells: list[Row]) -> Spec:
    points = [
        {"c": row["case_id"], "day": row["day"].isoformat(), "v": round(row["exact_match_rate"], 3)} for row in cells
    ]
    chart = (
        _chart("cells")
        .transform_calculate(end="utcOffset('day', datum.day, 1)")
        .mark_rect()
        .encode(
            x=_day_axis(sorted(row["day"] for row in cells)),
            x2="end:T",
            y=alt.Y("c:N", title=None, sort=None, axis=alt.Axis(labelLimit=130, ticks=False, domain=False)),
            color=alt.Color(
                "v:Q",
                title="Exact match",
                scale=alt.Scale(domain=[0, 0.5, 1], range=["#6d1410", "#e8833a", "#e6edf5"], interpolate="rgb"),
                legend=alt.Legend(format=".0%", orient="bottom", gradientLength=160),
            ),
            tooltip=[
                alt.Tooltip("c:N", title="case"),
                alt.Tooltip("day:T", timeUnit="utcyearmonthdate", title="day"),
                alt.Tooltip("v:Q", title="exact match", format=".0%"),
            ],
        )
    )
    return _spec(chart, 13 * len({row["case_id"] for row in cells}), cells=points)


def latency_histogram(latencies: Sequence[float], peaks: Sequence[float]) -> Spec:
    """On a logarithmic axis, where one slow call does not squeeze the rest into a single bar."""
    logs = np.log(latencies)
    counts, edges = np.histogram(logs, min(40, max(8, round(len(logs) ** 0.5))))
    bars = [
        {"from": float(np.exp(edges[i])), "to": float(np.exp(edges[i + 1])), "calls": int(count)}
        for i, count in enumerate(counts)
        if count
    ]
    x = {
        "title": "ms",
        "scale": alt.Scale(type="log", nice=False),
        "axis": alt.Axis(grid=False, format=",.0f", labelOverlap="greedy", labelSeparation=8),
    }
    tips = [alt.Tooltip(f"{name}:Q", format=",.0f") for name in ("from", "to", "calls")]
    peak = _chart("peaks").encode(x=alt.X("ms:Q", **x))
    layers = [
        _chart("bars")
        .mark_rect(color="#9db7d6", stroke="white", strokeWidth=0.5)
        .encode(
            x=alt.X("from:Q", **x),
            x2="to:Q",
            y=alt.Y("calls:Q", axis=alt.Axis(tickCount=3)),
            y2=alt.datum(0),
            tooltip=tips,
        ),
        peak.mark_rule(color=_ORANGE, strokeWidth=1.5),
        peak.mark_text(color=_ORANGE, baseline="bottom", y=-3).encode(text=alt.Text("ms:Q", format=",.0f")),
    ]
    return _spec(alt.layer(*layers), 120, bars=bars, peaks=[{"ms": ms} for ms in peaks])

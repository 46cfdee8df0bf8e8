"""From cases to categories and to the run: means over cases, with 95% intervals."""

import math
from collections.abc import Sequence
from typing import Any

import duckdb
from scipy.special import stdtrit

from det_pipeline.store.metric_tables import CASE_FIGURES, CASE_METRICS
from det_pipeline.store.parquet import Row, to_arrow
from det_pipeline.store.queries import packaged_sql, rows

_SHARES = frozenset(figure.name for figure in CASE_FIGURES if figure.name.endswith("_rate")) | {"accuracy"}


def roll_up(case_rows: Sequence[Row]) -> tuple[Row, list[Row]]:
    """The run's row, and one for each category."""
    # One thread, so that sums are taken in one order and come out the same to the last bit.
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.register("case_metrics", to_arrow(CASE_METRICS, case_rows))
        whole, *categories = map(_with_intervals, rows(connection, packaged_sql("roll_up")))
    return whole, categories


def _with_intervals(row: dict[str, Any]) -> Row:
    for name in (figure.name for figure in CASE_FIGURES):
        mean, sd, cases = row[name], row[f"{name}_sd"], row[f"{name}_cases"]
        # A pooled tail ratio is one figure copied to every case, so its spread over cases says nothing.
        if cases < 2 or (name == "latency_tail_ratio" and row["is_latency_pooled"]):
            continue
        t = float(stdtrit(cases - 1, 0.975))
        if name in _SHARES:
            low, high = _share_interval(mean, sd, cases, row["usable_calls"] * cases / row["case_count"], t)
        else:
            low, high = max(0.0, mean - t * sd / math.sqrt(cases)), mean + t * sd / math.sqrt(cases)
            high = high if name.startswith("latency") else min(1.0, high)
        row[f"{name}_low"], row[f"{name}_high"] = min(low, mean), max(high, mean)
    return row


def _share_interval(share: float, sd: float, cases: int, calls: float, t: float) -> tuple[float, float]:
    """Wilson's interval, at the number of independent calls that the spread between cases is worth.

    Unlike mean +- t * SE it stays between 0 and 1, and does not shrink to a point when every call agrees.
    """
    size = max(calls, cases)
    if sd > 1e-9:
        size = min(size, share * (1 - share) * cases / sd**2)
    centre = (share + t * t / (2 * size)) / (1 + t * t / size)
    half = t * math.sqrt(max(0.0, share * (1 - share)) / size + t * t / (4 * size * size)) / (1 + t * t / size)
    return max(0.0, centre - half), min(1.0, centre + half)

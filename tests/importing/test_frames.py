import numpy as np
import pandas as pd
import pytest

from det_pipeline import measure

CALLS = pd.DataFrame(
    {
        "case_id": [1, 1, 1, 1, 1],
        "model": "m",
        "output": ["x", "y", np.nan, np.nan, "x"],
        "error": [np.nan, np.nan, np.nan, np.nan, "timeout"],
        "latency_ms": [10, 30, np.nan, 5, 5],
        "timestamp": pd.NaT,
    }
)


@pytest.mark.parametrize(
    "calls",
    [
        CALLS,
        CALLS.to_dict("records"),
        CALLS.astype("category"),
        CALLS.convert_dtypes().to_dict("records"),
        CALLS.set_index("model").set_index("case_id", drop=False, append=True),
        [row | {"case_id": np.int64(1)} for row in CALLS.to_dict("records")],
    ],
)
def test_what_pandas_marks_as_missing_is_missing(calls):
    suite = pd.DataFrame({"id": [1, 2], "expected": [np.nan, "x"]}).to_dict("records")
    (row,) = measure(calls, suite, semantic=False).itertuples()

    assert (row.case_id, row.usable_calls, row.exact_match_rate, row.latency_p50_ms) == ("1", 2, 0.5, 20)
    assert pd.isna(row.accuracy)


def test_tool_calls_may_be_arrays_as_parquet_gives_them():
    calls = [{"case_id": "a", "tool_calls": np.array([{"name": "f", "arguments": text}])} for text in ("{}", "{ }")]

    assert measure(pd.DataFrame(calls), semantic=False).exact_match_rate[0] == 1


def test_a_whole_number_among_fractions_stays_whole():
    calls = pd.DataFrame({"case_id": ["a", "b"], "output": ["4", "2.5"], "expected": [4, 2.5]})

    for rows in (calls, calls.to_dict("records")):
        assert list(measure(rows, semantic=False).accuracy) == [1, 1]

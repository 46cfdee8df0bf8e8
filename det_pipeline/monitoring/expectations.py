"""Running great-expectations suites on a DataFrame."""

import logging
import os
import warnings
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import pandas as pd

from det_pipeline.errors import PipelineError

# The class's name in great_expectations.expectations, and its arguments.
Expectation = tuple[str, dict[str, Any]]


class Outcome(NamedTuple):
    # None when there was nothing to check, which great-expectations itself would call a success.
    passed: bool | None
    failing_rows: list[int]


@cache
def _batch_definition() -> Any:
    os.environ.setdefault("GX_ANALYTICS_ENABLED", "false")
    import great_expectations as gx
    from great_expectations.data_context.types.base import ProgressBarsConfig

    logging.getLogger("great_expectations").setLevel(logging.ERROR)
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("det_pipeline").add_dataframe_asset("frame")
    return asset.add_batch_definition_whole_dataframe("whole")


def validate(frame: pd.DataFrame, suite_name: str, expectations: Mapping[str, Expectation]) -> dict[str, Outcome]:
    outcomes = dict.fromkeys(expectations, Outcome(None, []))
    checkable = {name: expectation for name, expectation in expectations.items() if _has_data(frame, *expectation)}
    if not checkable:
        return outcomes
    with warnings.catch_warnings(action="ignore"):
        batch = _batch_definition().get_batch({"dataframe": frame})
        import great_expectations as gx

        built = [
            getattr(gx.expectations, kind)(**given, meta={"name": name}) for name, (kind, given) in checkable.items()
        ]
        result_format = {"result_format": "SUMMARY", "partial_unexpected_count": 1_000_000}
        results = batch.validate(gx.ExpectationSuite(suite_name, built), result_format=result_format).results
    for result in results:
        name = result.expectation_config.meta["name"]
        # An exception inside an expectation is swallowed, and leaves an empty result.
        if not result.result:
            raise PipelineError(f"The check '{name}' could not run: {result.exception_info}")
        outcomes[name] = Outcome(bool(result.success), list(result.result.get("partial_unexpected_index_list", [])))
    return outcomes


def _has_data(frame: pd.DataFrame, kind: str, given: dict[str, Any]) -> bool:
    if kind == "ExpectColumnValuesToNotBeNull":
        return not frame.empty
    columns = [given[key] for key in ("column", "column_A", "column_B") if key in given]
    return bool(frame[columns].notna().all(axis=1).any())

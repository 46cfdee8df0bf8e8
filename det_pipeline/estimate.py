"""What the next run will cost, going by the last."""

import glob
from collections.abc import Mapping

from det_pipeline.project import Project
from det_pipeline.sampling.cost import price

_TOKENS_PER_CALL = """
    select case_id, sum(input_tokens) / count(distinct repeat), sum(output_tokens) / count(distinct repeat),
        sum(cached_tokens) / count(distinct repeat)
    from read_parquet(?)
    where input_tokens is not null and output_tokens is not null
    group by case_id
"""


def estimated_cost(project: Project, name: str, plan: Mapping[str, int]) -> float | None:
    """The last run's tokens per call, at today's prices. A case that is new counts as an average one."""
    version = project.version(name)
    if version.prices is None:
        return None
    import duckdb

    runs = [run for run in project.store.runs(name) if run.is_finished and run.kind != "diagnostic"]
    for run in sorted(runs, key=lambda run: run.kind == "full")[::-1][:5]:
        with duckdb.connect() as connection:
            rows = connection.execute(_TOKENS_PER_CALL, [glob.escape(str(project.store.calls_path(run)))]).fetchall()
        if costs := {case_id: price(version, *tokens) or 0.0 for case_id, *tokens in rows}:
            average = sum(costs.values()) / len(costs)
            return sum(calls * costs.get(case_id, average) for case_id, calls in plan.items())
    return None

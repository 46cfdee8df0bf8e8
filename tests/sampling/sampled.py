"""Sampling against a fake provider, without the rest of the pipeline."""

from det_pipeline.config.versions import Sampling, Version
from det_pipeline.sampling.request import RunRequest
from det_pipeline.sampling.runs import sample
from det_pipeline.store.folder import Store
from det_pipeline.store.parquet import read_rows
from det_pipeline.suite.case import Case
from det_pipeline.suite.snapshot import Snapshot

PROVIDERS = ("openai", "openai-responses", "anthropic", "gemini")


def request_for(server=None, cases=1, name="prod", **version):
    """`cases` is a list of their keys, or a count."""
    if isinstance(cases, int):
        cases = [{"id": f"c{number}", "prompt": f"Question {number}"} for number in range(cases)]
    snapshot = Snapshot.of(map(Case.model_validate, cases))
    settings = {"model": "m", **({"base_url": server.base_url} if server else {}), **version}
    return RunRequest(name, Version(**settings), snapshot, list(snapshot.cases.values()))


def quick(**settings):
    return Sampling(**{"repeats": 1, "interval_s": 0, **settings})


def calls_of(folder, run):
    return read_rows(Store(folder).calls_path(run))


def sampled(folder, request, **settings):
    """The settled run and its rows."""
    (run,) = sample(Store(folder), [request], quick(**settings))
    Store(folder).settle(run)
    return run, calls_of(folder, run)


def usable(rows):
    return sorted((row["case_id"], row["repeat"]) for row in rows if row["error"] is None)


def every_call(cases, repeats):
    return sorted((f"c{number}", repeat) for number in range(cases) for repeat in range(repeats))

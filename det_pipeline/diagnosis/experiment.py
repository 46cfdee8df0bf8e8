"""A small experiment on the least stable cases: one call at a time against many at once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from det_pipeline.config.versions import Sampling
from det_pipeline.diagnosis.calls import Call, all_pairs, grouped, load_calls, matching_pairs, varying_cases
from det_pipeline.diagnosis.finding import FALSE_ALARM_RATE, Dismissal, Finding, Result, spelt_p
from det_pipeline.diagnosis.shuffling import codes, shuffle_test
from det_pipeline.errors import PipelineError
from det_pipeline.estimate import estimated_cost
from det_pipeline.project import Project
from det_pipeline.sampling.progress import Progress
from det_pipeline.sampling.request import RunRequest, definition_hash
from det_pipeline.sampling.runs import sample
from det_pipeline.store.folder import Store
from det_pipeline.store.run import Run

CASES, CALLS_A_SIDE, LEAST_LOAD = 5, 50, 8

_ADVICE = (
    "Make the server batch-invariant (vLLM: VLLM_BATCH_INVARIANT=1; SGLang: --enable-deterministic-inference), "
    "serve one request at a time (llama.cpp: --parallel 1), or use float32."
)


@dataclass(frozen=True)
class Experiment:
    request: RunRequest
    sampling: Sampling
    # Of each case, on each side.
    repeats: int
    load: int
    cost: float | None

    @property
    def calls(self) -> int:
        return 2 * self.repeats * len(self.request.cases)


def plan_experiment(project: Project, run: Run, calls: Sequence[Call]) -> Experiment:
    """Raises with the reason where there can be none."""
    name, sampling = run.model_version, project.config.sampling
    if name not in project.versions:
        raise PipelineError(f"'{name}' is not under `versions` in monitor.yaml, so it cannot be called.")
    if run.definition_hash not in (None, definition_hash(project.versions[name], project.root)):
        raise PipelineError(f"The definition of '{name}' has changed since this run. Run it again first.")
    snapshot = project.store.snapshot(run.snapshot_id)
    ranked = list(varying_cases(calls)) or list(dict.fromkeys(call.case_id for call in calls))
    cases = [snapshot.cases[case_id] for case_id in ranked if snapshot.cases[case_id].input_hash][:CASES]
    if not cases:
        raise PipelineError("No case of this run has both a prompt and a usable call.")
    repeats = 2 * math.ceil(CALLS_A_SIDE / len(cases) / 2)
    request = RunRequest(name, project.versions[name], snapshot, cases, "diagnostic", project.root)
    cost = estimated_cost(project, name, {case.id: 2 * repeats for case in cases})
    experiment = Experiment(request, sampling, repeats, max(LEAST_LOAD, sampling.concurrency), cost)
    if experiment.calls > (sampling.max_calls or math.inf) or (cost or 0) > (sampling.max_cost or math.inf):
        raise PipelineError(f"Its {experiment.calls} calls would exceed `sampling.max_calls` or `sampling.max_cost`.")
    return experiment


def run_experiment(store: Store, experiment: Experiment, progress: Progress) -> Result:
    def side(repeats: int, concurrency: int) -> list[Call]:
        cases = [case.model_copy(update={"repeats": repeats}) for case in experiment.request.cases]
        pacing = {"concurrency": concurrency, "interval_s": 0, "latency_cases": []}
        request = replace(experiment.request, cases=cases)
        (run,) = sample(store, [request], experiment.sampling.model_copy(update=pacing), progress)
        store.settle(run)
        return [call for call in load_calls(store.calls_path(run)) if call.text is not None]

    # Alone both before and after, so that a change over time does not pass for an effect of load.
    before = side(experiment.repeats // 2, 1)
    loaded = side(experiment.repeats, experiment.load)
    return judge_load([*before, *side(experiment.repeats // 2, 1)], loaded)


def judge_load(alone: list[Call], loaded: list[Call]) -> Result:
    alone_ids = set(map(id, alone))

    def is_alone(call: Call) -> bool:
        return id(call) in alone_ids

    # Within one back end, so that a gateway's routing does not pass for it either.
    groups = grouped([*alone, *loaded], lambda call: (call.case_id, call.served_model, call.fingerprint, call.upstream))
    strata = [own for own in groups.values() if 2 <= sum(map(is_alone, own)) < len(own)]
    if not strata:
        return Dismissal("output", "load", "The experiment had too few usable calls to tell.", True)
    in_flight = fmean(call.in_flight or 1 for call in loaded)
    p_value = shuffle_test(strata, is_alone, _agreement_lost).p_value
    across = [first.text == second.text for first in alone for second in loaded if first.case_id == second.case_id]
    # The rates are over all back ends, so they can differ where the test finds nothing.
    scope = " within each back end" if len(groups) > len({call.case_id for call in alone + loaded}) else ""
    evidence = (
        f"One at a time, {_match_rate(alone):.0%} of pairs match. With {in_flight:.1f} calls in flight on average, "
        f"{_match_rate(loaded):.0%} do, and {fmean(across):.0%} of pairs between the two ({spelt_p(p_value)}{scope})."
    )
    if p_value > FALSE_ALARM_RATE:
        caveat = " The calls hardly overlapped, so load was not really tested." if in_flight < 2 else ""
        return Dismissal("output", "load", f"Within chance. {evidence}{caveat}", True)
    summary = "Outputs change under load, as they do when the server batches concurrent requests."
    return Finding("output", "load", summary, evidence, _ADVICE, p_value, tuple(varying_cases([*alone, *loaded])))


def _match_rate(calls: list[Call]) -> float:
    cases = grouped(calls, lambda call: call.case_id).values()
    return sum(map(matching_pairs, cases)) / max(1, sum(map(all_pairs, cases)))


def _agreement_lost(calls: Sequence[Call], is_alone: np.ndarray) -> np.ndarray:
    """How much more often a lone call matches another lone call than a call under load."""
    outputs = np.eye(len(calls) + 2)[codes(call.text for call in calls)]
    alone = is_alone @ outputs
    loaded, count = outputs.sum(axis=0) - alone, is_alone[0].sum()
    among = (alone * (alone - 1)).sum(axis=1) / (count * (count - 1))
    return among - (alone * loaded).sum(axis=1) / (count * (len(calls) - count))

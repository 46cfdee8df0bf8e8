"""The gate: choosing the two runs, and the verdict on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from det_pipeline.comparison.approvals import Approval, find_approval
from det_pipeline.comparison.findings import Finding
from det_pipeline.comparison.links import (
    OTHER_CHECKOUT,
    Link,
    current_definition,
    first_comparable,
    has_definition,
    save_link,
    usable_runs,
)
from det_pipeline.comparison.result import Comparison
from det_pipeline.comparison.stored import compare_runs, write_diff
from det_pipeline.errors import ExitCode, InputError, PipelineError
from det_pipeline.project import Project
from det_pipeline.sampling.request import RunRequest
from det_pipeline.store.run import Run

_EXIT_CODES = {
    "pass": ExitCode.FINE,
    "block": ExitCode.BREACHED,
    "review": ExitCode.NEEDS_REVIEW,
    "invalid": ExitCode.NO_MEASUREMENT,
}


@dataclass(frozen=True)
class Contender:
    """A version on one side of the gate, and the checkout that defines it."""

    name: str
    home: Project
    stored_name: str

    def request_like(self, other: RunRequest) -> RunRequest:
        """Both sides answer the candidate's suite."""
        return replace(other, name=self.stored_name, version=self.home.version(self.name), root=self.home.root)


@dataclass(frozen=True)
class GateResult:
    candidate: str
    baseline: str
    comparison: Comparison
    candidate_run: Run | None = None
    baseline_run: Run | None = None
    approval: Approval | None = None

    @property
    def verdict(self) -> str:
        return "pass" if self.approval else self.comparison.verdict

    @property
    def exit_code(self) -> ExitCode:
        return _EXIT_CODES[self.verdict]


def contenders(
    project: Project, candidate: str, baseline: str | None, baseline_config: Path | None
) -> tuple[Contender, Contender]:
    """The baseline, then the candidate."""
    own = Contender(project.known_version(candidate), project, candidate)
    if baseline_config:
        home = Project.load(baseline_config)
        name = baseline or home.config.baseline or candidate
        home.version(name)
        return Contender(name, home, name + OTHER_CHECKOUT), own
    if (baseline := baseline or project.config.baseline) is None:
        raise InputError("There is no baseline. Pass --baseline VERSION, or set `baseline` in monitor.yaml.")
    if baseline == candidate:
        raise InputError(
            f"'{candidate}' is the baseline itself. Name another with --baseline, or gate an edit in place with "
            "--baseline-config PATH, the monitor.yaml from before the edit."
        )
    return Contender(project.known_version(baseline), project, baseline), own


def check_baseline_is_stored(project: Project, baseline: Contender, smoke: bool) -> None:
    if problem := _runs_newest_first(project, baseline, "baseline", smoke, ())[1]:
        raise PipelineError(f"{problem} The candidate was not sampled.")


def run_gate(
    project: Project, baseline: Contender, candidate: Contender, smoke: bool, strict: bool, fresh: Sequence[Run] = ()
) -> GateResult:
    """Judge the latest comparable runs, and store the diff. A run in `fresh` was sampled for this verdict."""
    afters, lacking_after = _runs_newest_first(project, candidate, "candidate", smoke, fresh)
    befores, lacking_before = _runs_newest_first(project, baseline, "baseline", smoke, fresh, taken=afters[:1])
    if not befores or not afters:
        problems = [Finding("runs", "invalid", problem) for problem in (lacking_before, lacking_after) if problem]
        return GateResult(candidate.name, baseline.stored_name, Comparison(problems, None, None, strict, []))
    run = afters[0]
    link = Link.to(first_comparable(project, run, befores, smoke) or befores[0], strict)
    comparison, baseline_run = compare_runs(project, run, link, smoke), link.baseline(project.store)
    # A verdict on part of a full run must not replace the one on all of it.
    if not smoke or run.kind == "smoke":
        save_link(project.store, run, link)
        write_diff(project, run, link, comparison)
    approval = find_approval(project, run, baseline_run, comparison.verdict)
    comparison = comparison.with_findings(_staleness(project, run))
    return GateResult(candidate.name, baseline_run.model_version, comparison, run, baseline_run, approval)


def _runs_newest_first(
    project: Project, side: Contender, role: str, smoke: bool, fresh: Sequence[Run], taken: Sequence[Run] = ()
) -> tuple[list[Run], str | None]:
    """The runs that may stand for a side, or else why there are none."""
    if own := [run for run in fresh if run.model_version == side.stored_name]:
        return own, None
    definition = current_definition(side.home, side.name)
    stored = project.store.runs(side.stored_name)
    if side.name != side.stored_name:
        # This project's own runs of that name serve too, if they are from before the edit.
        earlier = project.store.runs(side.name)
        stored += [run for run in earlier if run.definition_hash == definition and run not in taken]
        stored.sort(key=lambda run: run.started_at)
    finished = usable_runs(reversed(stored), smoke)
    if current := [run for run in finished if has_definition(run, definition)]:
        return current, None
    fix = "Pass --run to sample both versions."
    if finished:
        return [], f"The {role} was edited after its last run, so no run matches its current definition. {fix}"
    if usable_runs(stored, smoke=True):
        return [], f"The {role} has smoke runs only. Pass --smoke, or --run to sample the whole suite."
    return [], f"The {role} has no finished run. {fix}"


def _staleness(project: Project, run: Run) -> Iterator[Finding]:
    if run.source == "sampled" and project.config.suite and project.snapshot.id != run.snapshot_id:
        yield Finding("runs", "note", "The suite was edited after these runs. Pass --run to judge it as it is now.")
    if run.source == "imported" and run.model_version in project.versions:
        yield Finding("runs", "note", "The candidate's calls were imported, so its definition was not checked.")

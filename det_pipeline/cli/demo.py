"""`det-pipeline demo`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from det_pipeline.cli.terminal import say, tell
from det_pipeline.errors import ExitCode, PipelineError

if TYPE_CHECKING:
    from det_pipeline.project import Project

BASELINE, CANDIDATE = "float32", "bfloat16-batched"
SERVER_OPTIONS = {BASELINE: ("--dtype", "float32"), CANDIDATE: ("--dtype", "bfloat16", "--continuous-batching")}


@click.command("demo")
def command() -> ExitCode:
    """Measure a small real model, served in two ways. Needs no key.

    Its data goes to ./data or, where this folder is a project of yours, to ./demo/data.
    """
    from det_pipeline.cli.bridge import open_pipeline
    from det_pipeline.cli.demo_server import MODEL, free_port, serve_model
    from det_pipeline.cli.gate import print_verdict
    from det_pipeline.cli.summary import print_outcomes
    from det_pipeline.comparison.gate import contenders, run_gate
    from det_pipeline.outcome import Outcome
    from det_pipeline.report.write import write_report

    port = free_port()
    project = _demo_project(MODEL, port)
    outcomes = []
    with open_pipeline(project) as pipeline:
        for name, options in SERVER_OPTIONS.items():
            tell(f"Starting: transformers serve {MODEL} {' '.join(options)}")
            with serve_model(*options, port=port):
                outcomes.append(Outcome.of(project.store, pipeline.sample(name)))
        result = run_gate(project, *contenders(project, CANDIDATE, BASELINE, None), smoke=False, strict=False)
    say("\nThe same model and prompts, at temperature 0:\n")
    print_outcomes(outcomes, "table")
    if any(outcome.exit_code == ExitCode.NO_MEASUREMENT for outcome in outcomes):
        raise PipelineError("The demo's server failed too many calls. The notes above name the errors.")
    say(f"\nMay {CANDIDATE} replace {BASELINE}?\n")
    print_verdict(result)
    option = "" if project.root == Path.cwd() else f" --config {project.root.name}"
    say(f'\nQuery:  det-pipeline sql{option} "select model_version, case_id, exact_match_rate from case_metrics"')
    say(f"Report: {write_report(project)}")
    return ExitCode.FINE


def _demo_project(model: str, port: int) -> "Project":
    from det_pipeline.config.monitor import Config
    from det_pipeline.project import CONFIG_NAME, Project

    root = Path.cwd() / "demo" if Path(CONFIG_NAME).exists() else Path.cwd()
    version = {"base_url": f"http://127.0.0.1:{port}/v1", "model": model, "params": {"max_tokens": 32}}
    settings = {
        "suite": str(Path(__file__).with_name("demo_cases.yaml")),
        "baseline": BASELINE,
        "versions": {name: version | {"monitor": False} for name in SERVER_OPTIONS},
        "sampling": {"repeats": 5, "concurrency": 4, "interval_s": 0},
        # Your own alert channels must not hear of the demo.
        "alerts": {"urls_env": "DET_PIPELINE_DEMO_ALERT_URLS"},
    }
    project = Project(root / CONFIG_NAME, Config.model_validate(settings))
    project.store.check_format()
    return project

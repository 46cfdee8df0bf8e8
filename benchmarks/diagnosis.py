"""How often `diagnose` gives plain random variation a cause, and with --demo what it finds on a real server.

python -m benchmarks.diagnosis [--trials N] [--demo]
"""

import argparse
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from det_pipeline.cli import demo
from det_pipeline.cli.demo_server import MODEL, serve_model
from det_pipeline.diagnosis.experiment import judge_load
from det_pipeline.diagnosis.finding import Finding
from det_pipeline.project import Project
from det_pipeline.sampling.runs import sample
from tests.commands import PROGRAM, write_project
from tests.diagnosis.random_calls import load_side, named, random_calls


def false_alarms(trials):
    counts = Counter({"output, from stored calls": 0, "latency, from stored calls": 0})
    for seed in range(1, trials + 1):
        counts.update({f"{finding.subject}, from stored calls" for finding in named(random_calls(seed))})
        counts["load, from the experiment"] += isinstance(judge_load(load_side(seed), load_side(-seed)), Finding)
    for family, count in sorted(counts.items()):
        print(f"A cause is named for {family}: {count} of {trials} trials")


def on_demo_server():
    with tempfile.TemporaryDirectory() as name, serve_model(*demo.SERVER_OPTIONS[demo.CANDIDATE]) as base_url:
        folder = write_project(
            Path(name),
            suite=shutil.copy(Path(demo.__file__).with_name("demo_cases.yaml"), name),
            versions={demo.CANDIDATE: {"base_url": base_url, "model": MODEL, "params": {"max_tokens": 32}}},
            sampling={"repeats": 5, "concurrency": 4, "interval_s": 0},
        )
        project = Project.load(folder)
        sample(project.store, [project.request(demo.CANDIDATE)], project.config.sampling)
        subprocess.run([*PROGRAM, "diagnose", demo.CANDIDATE, "--experiment", "--verbose"], cwd=folder, check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300)
    parser.add_argument("--demo", action="store_true")
    options = parser.parse_args()
    on_demo_server() if options.demo else false_alarms(options.trials)

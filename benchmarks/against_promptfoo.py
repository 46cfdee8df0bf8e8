"""A whole run, its sampling rate and the quick commands, against promptfoo on the same loopback server.

promptfoo calls its makers even with telemetry off, so give the benchmark a network with nothing but loopback:

    unshare --map-root-user --net sh -c 'ip link set lo up && python -m benchmarks.against_promptfoo PATH/TO/promptfoo'

The embedding model must have been downloaded before, by `make demo` for instance.
"""

import json
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.processes import DET_PIPELINE, timed
from det_pipeline.config.monitor import DEFAULT_EMBEDDING_MODEL
from tests.commands import query, write_project
from tests.fake_provider import provider_process

CASES, REPEATS, IN_FLIGHT = 1000, 10, 32
PROMPTS = [f"Question {number}: what happens to my order?" for number in range(CASES)]


def promptfoo_seconds(program, base_url, prompts, repeats):
    with tempfile.TemporaryDirectory() as folder:
        config = {
            "prompts": ["{{question}}"],
            "providers": [{"id": "openai:chat:fake", "config": {"apiBaseUrl": base_url, "apiKey": "none"}}],
            "tests": [{"vars": {"question": prompt}} for prompt in prompts],
        }
        Path(folder, "promptfooconfig.json").write_text(json.dumps(config))
        options = ["--no-cache", "--no-table", "--no-progress-bar", "--repeat", str(repeats), "-j", str(IN_FLIGHT)]
        environment = {
            "PROMPTFOO_CONFIG_DIR": folder,
            "PROMPTFOO_DISABLE_TELEMETRY": "1",
            "PROMPTFOO_DISABLE_UPDATE": "1",
        }
        return timed([program, "eval", *options], folder, environment=environment).seconds


def our_run(folder, base_url, embedding_model):
    """Seconds for the whole command, and for its sampling, from the run's start to its stored file."""
    write_project(
        folder,
        [{"id": f"case-{number}", "prompt": prompt} for number, prompt in enumerate(PROMPTS)],
        versions={"prod": {"model": "fake", "base_url": base_url}},
        sampling={"repeats": REPEATS, "concurrency": IN_FLIGHT, "interval_s": 0},
        embedding_model=embedding_model,
    )
    seconds = timed([DET_PIPELINE, "run"], folder, exit_codes=(0, 1)).seconds
    (run,) = query(
        folder,
        "select epoch(finished_at - started_at) as sampling, run_metrics.* from runs join run_metrics using (run_id) "
        "order by started_at desc limit 1",
    )
    assert run["usable_calls"] == CASES * REPEATS and (run["semantic_similarity"] is None) == (embedding_model is None)
    return seconds, run["sampling"]


def main(program):
    with provider_process() as base_url, tempfile.TemporaryDirectory() as plain, tempfile.TemporaryDirectory() as full:
        one_call = statistics.median(promptfoo_seconds(program, base_url, PROMPTS[:1], 1) for _ in range(3))
        theirs = promptfoo_seconds(program, base_url, PROMPTS, REPEATS)
        with_embeddings, sampling = our_run(Path(full), base_url, DEFAULT_EMBEDDING_MODEL)
        again, _ = our_run(Path(full), base_url, DEFAULT_EMBEDDING_MODEL)
        without, _ = our_run(Path(plain), base_url, None)
        calls, their_sampling = CASES * REPEATS, theirs - one_call
        print(f"promptfoo: {theirs:.1f} s for {calls:,} calls, {one_call:.2f} s for one")
        print(
            f"sampling: {calls / sampling:,.0f} calls/s against {calls / their_sampling:,.0f} after start-up: "
            f"{their_sampling / sampling:.1f}x"
        )
        print(f"whole run: {with_embeddings:.1f} s: {theirs / with_embeddings:.1f}x")
        print(f"the next run, with the usual outputs' embeddings cached: {again:.1f} s: {theirs / again:.1f}x")
        print(f"whole run, embeddings off: {without:.1f} s: {theirs / without:.1f}x")
        for arguments in (["--help"], ["validate"], ["sql", "select avg(exact_match_rate) from case_metrics"]):
            seconds = statistics.median(timed([DET_PIPELINE, *arguments], full).seconds for _ in range(5))
            print(f"{arguments[0]}: {seconds:.2f} s: {seconds / one_call:.2f} of promptfoo's time for one call")


if __name__ == "__main__":
    main(sys.argv[1])

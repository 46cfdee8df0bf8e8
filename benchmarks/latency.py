"""How true the sampler's clock is, and how fast it samples, against loopback servers whose timing is known.

Run it on an idle machine: python -m benchmarks.latency [--only clock|stream|failures|rate] [--calls N]
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from det_pipeline.sampling.runs import sample
from det_pipeline.store.folder import Store
from tests.fake_provider import provider_process
from tests.sampling.sampled import quick, request_for

REPEATS = 10


def measured(server_options, calls, **sampling):
    """The run, its attempts, and the seconds and peak megabytes of sampling, journal and Parquet included."""
    with provider_process(*server_options) as base_url, tempfile.TemporaryDirectory() as folder:
        store, cases = Store(Path(folder)), min(calls // REPEATS, 10_000)
        request = request_for(None, cases, base_url=base_url)
        started = time.perf_counter()
        (run,) = sample(store, [request], quick(repeats=calls // cases, **sampling))
        seconds, peak_mb = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        attempts = pq.read_table(store.calls_path(run), columns=["latency_ms", "ttft_ms", "error"]).to_pandas()
    return run, attempts, seconds, peak_mb


def usable(attempts, column="latency_ms"):
    return attempts[attempts.error.isna()][column]


def clock(_):
    for stream in (True, False):
        run, attempts, *_ = measured(["--delay-ms", 100], 3200, concurrency=64, stream=stream)
        latency = usable(attempts)
        print(
            f"100 ms server, 64 in flight, {'streamed' if stream else 'whole'}: median {latency.median():.2f} ms "
            f"(target <= 103), CV {latency.std() / latency.mean():.4f} (target <= 0.02), "
            f"timing reliable: {run.is_timing_reliable}"
        )


def stream(_):
    run, attempts, *_ = measured(["--delay-ms", 1000, "--chunks", 50], 640, concurrency=64)
    print(
        f"1 s in 50 chunks, 64 lanes: median latency {usable(attempts).median() / 1000 - 1:+.2%} (target within 1%), "
        f"first token {usable(attempts, 'ttft_ms').median() - 20:+.2f} ms (target within 3), "
        f"timing reliable: {run.is_timing_reliable}"
    )


def failures(_):
    clean, failing = (
        measured(["--delay-ms", 100, "--fail", share], 500, concurrency=32, timeout_s=1)[1] for share in (0, 0.3)
    )
    print(
        f"429s, 500s, resets and stalls on {np.mean(failing.error.notna()):.0%} of requests: "
        f"{len(usable(failing))} of 500 calls usable, "
        f"median latency {usable(failing).median() / usable(clean).median() - 1:+.2%} on a clean run's (target 3%)"
    )


def rate(calls):
    _, attempts, seconds, peak_mb = measured([], calls, concurrency=32)
    print(
        f"No-delay server, 32 in flight: {len(usable(attempts)):,} calls in {seconds:.1f} s, "
        f"{calls / seconds:,.0f} calls/s, peak memory {peak_mb:,.0f} MB"
    )


def main():
    parts = {part.__name__: part for part in (rate, clock, stream, failures)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--calls", type=int, default=10_000, help="for the rate")
    options = parser.parse_args()
    for name in [options.only] if options.only else parts:
        parts[name](options.calls)


if __name__ == "__main__":
    main()

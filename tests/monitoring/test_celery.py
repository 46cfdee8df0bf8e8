"""deploy/, with real PostgreSQL and Redis and two Celery workers."""

import asyncio
import os
import re
import shutil
from collections import Counter
from datetime import timedelta

import dagster as dg
import pytest

from det_pipeline.store.run import now
from tests.commands import query
from tests.fake_provider import FakeProvider
from tests.monitoring.history import make_project, store_run
from tests.monitoring.services import REPOSITORY, daemon, kill, postgres, redis, wait_for, worker

CASES = [{"id": f"c{number}", "prompt": "Say it."} for number in range(5)]
REPEATS, LANES, CALLS, HELD_AFTER = 10, 2, 50, 20


class HeldHalfway:
    """Every answer is different, so each stored call can be traced to the reply that it came from."""

    def __init__(self):
        self.is_open, self.held, self.answered = False, Counter(), []

    async def __call__(self, request):
        if request.repeat >= HELD_AFTER and not self.is_open:
            self.held[request.model] += 1
            while not self.is_open:
                await asyncio.sleep(0.05)
        else:
            self.answered.append(f"reply {request.number}")
        return f"reply {request.number}"


@pytest.fixture
def servers(tmp_path, monkeypatch):
    with postgres(tmp_path) as postgres_url, redis(tmp_path) as redis_url:
        monkeypatch.setenv("DET_PIPELINE_POSTGRES_URL", postgres_url)
        monkeypatch.setenv("DET_PIPELINE_REDIS_URL", redis_url)
        (home := tmp_path / "home").mkdir()
        shutil.copy(REPOSITORY / "deploy" / "dagster.yaml", home)
        monkeypatch.setenv("DAGSTER_HOME", str(home))
        with dg.DagsterInstance.get() as instance:
            yield instance


def process_group(instance, run):
    started = (re.search(r"Started process for run \(pid: (\d+)", log.message) for log in instance.all_logs(run.run_id))
    return os.getpgid(int(next(filter(None, started))[1]))


@pytest.mark.slow
def test_killing_one_of_two_workers_loses_no_call(tmp_path, servers, monkeypatch):
    script, far_off = HeldHalfway(), f"{now() - timedelta(hours=1):%H:%M}"
    with FakeProvider(script) as provider:
        project = make_project(
            tmp_path,
            cases=CASES,
            baseline="prod",
            versions={name: {"model": name, "base_url": provider.base_url} for name in ("a", "b")},
            sampling={"repeats": REPEATS, "concurrency": LANES, "interval_s": 0},
            schedule={"time": far_off, "report_time": far_off, "poll_interval_s": 2},
        )
        store_run(project, 99)
        monkeypatch.setenv("DET_PIPELINE_CONFIG", str(project.config_path))
        with worker(tmp_path, "first") as first, worker(tmp_path, "second") as second, daemon(tmp_path):
            wait_for(lambda: script.held == {"a": LANES, "b": LANES}, "both partitions to be in mid-run")
            assert {process_group(servers, run) for run in servers.get_runs()} == {first.pid, second.pid}
            kill(first)
            script.is_open = True
            done = dg.RunsFilter(statuses=[dg.DagsterRunStatus.SUCCESS])
            wait_for(lambda: len(servers.get_runs(done)) == 2, "both partitions to complete")

    assert sorted(run.status.value for run in servers.get_runs()) == ["FAILURE", "SUCCESS", "SUCCESS"]
    runs = query(tmp_path, "select model_version, status from runs where source = 'sampled' order by model_version")
    assert runs == [{"model_version": name, "status": "complete"} for name in ("a", "b")]
    calls = query(tmp_path, "from calls where error is null and model_version != 'prod'")
    assert len(calls) == len({(call["model_version"], call["case_id"], call["repeat"]) for call in calls}) == 2 * CALLS
    assert set(script.answered) <= {call["output"] for call in calls}
    # Only the calls that were in flight on the dead worker were made again.
    assert len(provider.requests) == 2 * CALLS + LANES
    assert query(tmp_path, "select count(*) as diffs from version_diffs") == [{"diffs": 2}]
    assert query(tmp_path, "from alerts where kind = 'failed_run'") == []

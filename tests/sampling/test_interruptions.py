"""The real `det-pipeline run`, stopped in every way that a process can be."""

import resource
import signal
import subprocess
import threading

import pytest

from det_pipeline.store.folder import Store
from det_pipeline.store.parquet import read_rows
from tests.commands import PROGRAM, det, query, write_project
from tests.fake_provider import FakeProvider, Reply
from tests.sampling.sampled import every_call, usable

LANES, KEY = 4, "sk-made-up-0123456789abcdef"
NO_LATENCY_ALERTS = {"latency_cv": None, "latency_tail_ratio": None}


def project(folder, server, repeats=10, thresholds=NO_LATENCY_ALERTS, **version):
    return write_project(
        folder,
        [{"id": f"c{number}", "prompt": f"Question {number}"} for number in range(10)],
        versions={"prod": {"model": "m", "base_url": server.base_url, **version}},
        sampling={"repeats": repeats, "concurrency": LANES, "interval_s": 0},
        thresholds=thresholds,
    )


def start(folder):
    return subprocess.Popen([*PROGRAM, "run"], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_kill_ctrl_c_and_a_full_disk_each_leave_the_same_run_to_finish(tmp_path):
    def fill_disk(process):
        # No file may grow any more, so the journal's next write is cut short and the one after it fails.
        size = next(tmp_path.glob("data/runs/*/*/journal.jsonl")).stat().st_size + 100
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, size))

    mishaps = {20: subprocess.Popen.kill, 45: lambda process: process.send_signal(signal.SIGINT), 70: fill_disk}

    def answer(request):
        mishaps.get(request.number, id)(process)
        return Reply(request.prompt, delay_s=0.1)

    with FakeProvider(answer) as server:
        project(tmp_path, server)
        for exit_code in (-signal.SIGKILL, 130, 4):
            process = start(tmp_path)
            _, stderr = process.communicate()
            assert process.returncode == exit_code, stderr
            assert "Traceback" not in stderr
        result = det(tmp_path, "run")

    assert result.exit_code == 0, result.stderr
    assert "Resuming run" in result.stderr
    assert query(tmp_path, "select status from runs") == [{"status": "complete"}]
    assert usable(query(tmp_path, "select case_id, repeat, error from calls")) == every_call(10, 10)
    assert len(server.requests) <= 100 + len(mishaps) * LANES


def test_two_runs_started_together_corrupt_nothing(tmp_path):
    with FakeProvider(lambda request: Reply(request.prompt, delay_s=0.05)) as server:
        project(tmp_path, server)
        processes = [start(tmp_path), start(tmp_path)]
        for process in processes:
            _, stderr = process.communicate()
            assert process.returncode == 0, stderr

    store = Store(tmp_path / "data")
    assert len(server.requests) == 100 * len(store.runs())
    assert max(request.in_flight for request in server.requests) <= LANES
    for run in store.runs():
        assert usable(read_rows(store.calls_path(run))) == every_call(10, 10)
    assert query(tmp_path, "select count(*) as calls from calls") == [{"calls": len(server.requests)}]


def test_a_client_that_is_starved_says_so_and_raises_no_latency_alert(tmp_path):
    def answer(request):
        # Not in every round, where the same cases could be stalled each time and so not vary.
        if request.number in (5, 18, 31):
            process.send_signal(signal.SIGSTOP)
            threading.Timer(0.4, process.send_signal, [signal.SIGCONT]).start()
        return Reply("ok", delay_s=0.05)

    with FakeProvider(answer) as server:
        process = start(project(tmp_path, server, repeats=4, thresholds={}))
        stdout, stderr = process.communicate()

    assert process.returncode == 0, stdout + stderr
    assert "too busy" in stdout + stderr
    assert query(tmp_path, "select latency_cv from run_metrics")[0]["latency_cv"] > 0.2


def test_an_echoed_key_reaches_no_file_and_no_message(tmp_path, monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)

    def answer(request):
        echo = request.headers["authorization"]
        return Reply(echo, status=401 if request.number == 5 else 200, headers={"x-request-id": echo})

    def files_with_key():
        return [path for path in (tmp_path / "data").rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]

    with FakeProvider(answer) as server:
        project(tmp_path, server, repeats=2, api_key_env="TEST_KEY")
        stopped = det(tmp_path, "run")
        assert (stopped.exit_code, files_with_key()) == (2, [])
        finished = det(tmp_path, "run")

    assert (finished.exit_code, files_with_key()) == (0, [])
    assert KEY not in stopped.output + finished.output + repr(query(tmp_path, "select * from calls"))
    assert any((tmp_path / "data" / "dagster").rglob("*.db"))


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply("ok", headers={"cf-aig-cache-status": "HIT"}), "cache"),
        (Reply(None, "hm", ending="cut_off"), "max_tokens"),
    ],
)
def test_a_run_of_unusable_replies_is_invalid(tmp_path, reply, message):
    with FakeProvider(lambda request: reply) as server:
        result = det(project(tmp_path, server, repeats=3), "run")

    assert result.exit_code == 4
    assert sum(message in line for line in result.stdout.splitlines()) == 1
    assert query(tmp_path, "select status from runs") == [{"status": "invalid"}]

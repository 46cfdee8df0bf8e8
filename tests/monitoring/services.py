"""Real PostgreSQL, Redis, Dagster daemons and Celery workers, each on loopback and stopped with its test."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]


def wait_for(condition, what, seconds=240):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.25)
    return result


@contextmanager
def running(arguments, log, stop_signal=signal.SIGTERM, **options):
    """A program in a process group of its own. The end of its log is printed, for when a test fails."""
    with log.open("a") as output:
        process = subprocess.Popen(
            list(map(str, arguments)), stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        yield process
    finally:
        process.send_signal(stop_signal)
        with suppress(subprocess.TimeoutExpired):
            process.wait(15)
        kill(process)
        lines = [line for line in log.read_text().splitlines() if not re.search("DEBUG|Sensor.*INFO", line)]
        print(f"--- {log.name}", *lines[-60:], sep="\n")


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def daemon(folder):
    """For the project and DAGSTER_HOME that the environment names."""
    program = Path(sys.executable).with_name("dagster-daemon")
    return running([program, "run", "-w", REPOSITORY / "workspace.yaml"], folder / "daemon.log", cwd=folder)


def worker(folder, name):
    program = [sys.executable, "-m", "celery", "--workdir", REPOSITORY / "deploy", "-A", "dagster_celery.app"]
    return running([*program, "worker", "-n", f"{name}@localhost", "-l", "info"], folder / f"{name}.log")


def _program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if not found:
        give_up = pytest.fail if os.environ.get("DET_PIPELINE_REQUIRE_SERVERS") == "1" else pytest.skip
        give_up(f"{name} is not installed; the Celery test needs PostgreSQL and Redis (postgresql, redis-server)")
    return Path(found).resolve() if name == "initdb" else Path(found)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def postgres(folder):
    programs = _program("initdb", *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)).parent
    # PostgreSQL refuses to run as root, and its own user cannot enter pytest's folders.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as data:
        if user:
            shutil.chown(data, user)
        options, port = {"user": user, "cwd": data}, _free_port()
        initdb = [programs / "initdb", "-D", data, "-U", "dagster", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(initdb, check=True, capture_output=True, **options)
        server = [programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", data, "-F"]
        with running(server, folder / "postgres.log", signal.SIGINT, **options):
            ready = [
                programs / "pg_isready",
                "-q",
                "-h",
                "127.0.0.1",
                "-p",
                str(port),
                "-U",
                "dagster",
                "-d",
                "postgres",
            ]
            wait_for(lambda: subprocess.run(ready).returncode == 0, "PostgreSQL")
            yield f"postgresql+psycopg2://dagster@127.0.0.1:{port}/postgres"


@contextmanager
def redis(folder):
    port, log = _free_port(), folder / "redis.log"
    with running([_program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""], log, cwd=folder):
        wait_for(lambda: "Ready to accept connections" in log.read_text(), "Redis")
        yield f"redis://127.0.0.1:{port}/0"

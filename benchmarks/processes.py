"""Timing whole commands."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

DET_PIPELINE = Path(sys.executable).with_name("det-pipeline")


class Timing(NamedTuple):
    seconds: float
    peak_mb: float


def timed(command, folder, exit_codes=(0,), environment=None):
    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, env=os.environ | (environment or {}))
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in exit_codes:
            log.seek(0)
            sys.exit(f"{command} exited with {process.returncode}:\n{log.read()[-2000:]}")
    return Timing(seconds, usage.ru_maxrss / 1024)

"""Running the real command line in a project folder."""

import contextlib
import json
import subprocess
import sys

import yaml
from click.testing import CliRunner

from det_pipeline.cli.main import cli

PROGRAM = [sys.executable, "-m", "det_pipeline"]


def det(folder, *arguments):
    """In this process, which saves seconds of imports. The result has exit_code, stdout and stderr."""
    with contextlib.chdir(folder):
        return CliRunner().invoke(cli, [str(argument) for argument in arguments], catch_exceptions=False)


def det_process(folder, *arguments, **options):
    return subprocess.run([*PROGRAM, *map(str, arguments)], cwd=folder, capture_output=True, text=True, **options)


def query(folder, sql):
    result = det(folder, "sql", sql, "--format", "json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def write_project(folder, cases=None, **config):
    """Write monitor.yaml, with embeddings off unless given, and the suite if there is one."""
    if cases is not None:
        config["suite"] = write_jsonl(folder / "cases.jsonl", cases).name
    (folder / "monitor.yaml").write_text(yaml.safe_dump({"embedding_model": None, **config}, sort_keys=False))
    return folder

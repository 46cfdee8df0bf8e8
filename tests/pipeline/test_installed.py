"""The built wheel, installed away from the checkout, and Dagster's UI in a real browser."""

import os
import re
import shutil
import site
import subprocess
import sys
import time
import venv
from pathlib import Path

import httpx
import pytest

from det_pipeline.cli.demo_server import free_port
from tests.browser import chromium
from tests.commands import write_jsonl, write_project
from tests.fake_provider import FakeProvider

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The bin folder of an environment with the wheel. It borrows our dependencies, and not our editable install."""
    folder = tmp_path_factory.mktemp("installed")
    for name in ("det_pipeline", "assets", "sql"):
        shutil.copytree(ROOT / name, folder / "source" / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder / "source")
    subprocess.run(
        [sys.executable, "-m", "build", "--outdir", folder, folder / "source"], check=True, capture_output=True
    )
    shutil.rmtree(folder / "source")
    venv.create(folder / "env")
    python = folder / "env" / "bin" / "python"
    subprocess.run(
        [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-deps", *folder.glob("*.whl")],
        check=True,
    )
    (next(folder.glob("env/lib/*/site-packages")) / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    return python.parent


def until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.5)


def is_up(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


def test_every_command_works_from_the_wheel(installed, tmp_path):
    def command(*arguments):
        result = subprocess.run([installed / "det-pipeline", *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    own_deployment = (
        "import dagster as dg, det_pipeline\n"
        "from det_pipeline.assets.definitions import build_definitions\n"
        "mine = dg.Definitions(assets=[dg.AssetSpec('mine', deps=['warehouse'])])\n"
        "dg.Definitions.validate_loadable(dg.Definitions.merge(mine, build_definitions('monitor.yaml')))\n"
        "print(det_pipeline.__file__)"
    )
    command("init")
    assert str(installed.parent) in subprocess.check_output(
        [installed / "python", "-c", own_deployment], cwd=tmp_path, text=True
    )
    with FakeProvider(lambda request: "same") as server:
        write_project(
            tmp_path,
            [{"id": "a", "prompt": "Hi"}],
            versions={"prod": {"model": "m", "base_url": server.base_url}},
            sampling={"repeats": 3, "interval_s": 0},
            thresholds={"latency_cv": None},
        )
        command(
            "import", write_jsonl(tmp_path / "calls.jsonl", [{"case_id": "a", "model": "old", "output": "same"}] * 3)
        )
        command("run")
        assert "pass" in command("gate", "prod", "--baseline", "old")
        assert "Every repeat gave the same output" in Path(command("report").strip()).read_text()

        url = f"http://127.0.0.1:{(port := free_port())}"
        ui = subprocess.Popen(
            [installed / "det-pipeline", "ui", "--port", str(port)], cwd=tmp_path, start_new_session=True
        )
        try:
            until(lambda: is_up(f"{url}/server_info"))
            materialise_in_browser(url)
            until(lambda: len(list(tmp_path.glob("data/derived/prod/*/run_metrics.parquet"))) == 2)
        finally:
            os.killpg(ui.pid, 9)
            ui.wait()
        assert len(server.requests) == 6


def materialise_in_browser(url):
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.set_default_timeout(60_000)
        page.route(lambda address: not address.startswith(url), lambda route: route.abort())
        page.goto(f"{url}/assets/case_metrics?view=checks")
        page.get_by_text("stability_thresholds").first.wait_for()
        page.goto(f"{url}/locations/det_pipeline.assets.location/jobs/measure")
        page.get_by_role("button", name=re.compile("Materialize all")).click()
        page.get_by_role("button", name="Latest").click()
        page.get_by_text("Select a partition or create one").click()
        page.get_by_text("prod", exact=True).first.click()
        page.get_by_text("Launch runs to materialize").click()
        page.get_by_role("button", name="Launch 1 run").click()
        page.get_by_text(re.compile("Launched run")).wait_for()

"""The real Dagster daemon, a loopback provider and a loopback webhook."""

import os
from contextlib import ExitStack
from datetime import timedelta

import dagster as dg
import pytest

from det_pipeline.assets.instance import dagster_home
from det_pipeline.store.run import now
from tests.commands import det_process, query
from tests.fake_provider import FakeProvider
from tests.monitoring.history import make_project
from tests.monitoring.services import daemon, wait_for

CASES = [{"id": f"c{number}", "prompt": f"Question {number}"} for number in range(3)]
OPENED, ENDED = "prod: threshold breached", "prod: threshold breached (resolved)"


def steady(request):
    return f"A long and steady answer to {request.prompt}"


def flaky_in_prod(request):
    return steady(request) + ("!" if request.model == "prod" and request.repeat % 2 else "")


def alert_ticks(instance):
    states = [state for state in instance.all_instigator_state() if state.instigator_name == "alerts"]
    ticks = [tick for state in states for tick in instance.get_ticks(state.instigator_origin_id, state.selector_id)]
    return [tick.timestamp for tick in ticks if tick.status.value == "SKIPPED"]


def wait_for_a_whole_tick(instance):
    since = now().timestamp()
    wait_for(lambda: max(alert_ticks(instance), default=0) > since, "a tick of the alert sensor")


def succeeded(instance, tag, value):
    assert not instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE]))
    return instance.get_runs(dg.RunsFilter(tags={tag: value}, statuses=[dg.DagsterRunStatus.SUCCESS]))


@pytest.mark.slow
def test_a_night_a_backfill_and_one_message_each_way(tmp_path, webhook, monkeypatch):
    with FakeProvider(flaky_in_prod) as provider, ExitStack() as daemons:

        def configure(due, *names):
            return make_project(
                tmp_path,
                cases=CASES,
                baseline="prod",
                versions={name: {"model": name, "base_url": provider.base_url} for name in names},
                sampling={"repeats": 4, "interval_s": 0},
                thresholds={"latency_cv": None, "latency_tail_ratio": None},
                schedule={
                    "time": f"{due:%H:%M}",
                    "report_time": f"{due - timedelta(hours=1):%H:%M}",
                    "poll_interval_s": 2,
                },
            )

        def run_by_hand():
            # With no channel of its own, so that every message is the daemon's.
            return det_process(tmp_path, "run", "prod", env=os.environ | {"DET_PIPELINE_ALERT_URLS": ""}).returncode

        project = configure(now(), "prod")
        monkeypatch.setenv("DET_PIPELINE_CONFIG", str(project.config_path))
        monkeypatch.setenv("DAGSTER_HOME", str(dagster_home(project)))
        instance = dg.DagsterInstance.get()
        instance.all_instigator_state()
        for lead_s in (15, 60, 180):
            due = (now() + timedelta(seconds=lead_s + 60)).replace(second=0, microsecond=0)
            configure(due, "prod")
            daemons.enter_context(daemon(tmp_path))
            wait_for_a_whole_tick(instance)
            if now() < due:
                break
            # The machine was so busy that the daemon may have missed the time.
            daemons.close()

        (nightly,) = wait_for(lambda: succeeded(instance, "dagster/schedule_name", "nightly_run"), "the nightly run")
        assert nightly.tags["dagster/partition"] == f"{due.date()}|prod"
        wait_for(lambda: webhook.messages, "the alert")

        configure(due, "prod", "org/next:1")
        wait_for(lambda: succeeded(instance, "dagster/sensor_name", "version_landed"), "the backfill")
        diffs = query(tmp_path, "select model_version, baseline_version from version_diffs")
        assert diffs == [{"model_version": "org/next:1", "baseline_version": "prod"}]

        daemons.close()
        daemons.enter_context(daemon(tmp_path))
        assert run_by_hand() == 1
        wait_for_a_whole_tick(instance)
        assert webhook.titles == [OPENED]

        provider.answer = steady
        assert run_by_hand() == 0
        wait_for_a_whole_tick(instance)
        assert webhook.titles == [OPENED, ENDED]
        # Three runs of prod and one of the new version: neither the first start nor the restart paid for any.
        assert len(provider.requests) == 4 * len(CASES) * 4

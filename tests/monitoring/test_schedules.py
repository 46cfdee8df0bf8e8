"""Single ticks of the schedules and sensors, in this process."""

from datetime import timedelta

import dagster as dg
import pytest

from det_pipeline.assets.definitions import build_definitions
from det_pipeline.assets.partitions import partition_key, register_versions
from det_pipeline.assets.schedules import DIGEST_TAG, VERSION_TAG
from det_pipeline.errors import InputError
from det_pipeline.monitoring import incidents as incident_module
from det_pipeline.store.run import now, today
from tests.fake_provider import FakeProvider, Reply
from tests.monitoring.history import incidents, make_project, store_run

VERSIONS = {"next": {"model": "n"}, "prod": {"model": "p"}, "idle": {"model": "i", "monitor": False}}


@pytest.fixture
def instance(tmp_path_factory):
    with dg.DagsterInstance.local_temp(str(tmp_path_factory.mktemp("dagster"))) as instance:
        yield instance


def tick(definitions, instance, name):
    return definitions.resolve_sensor_def(name)(dg.build_sensor_context(instance=instance))


def nightly(definitions, instance):
    return definitions.resolve_schedule_def("nightly_run")(dg.build_schedule_context(instance))


def after(definitions, instance, name, result):
    """Show a sensor the end of a run."""
    event = result.get_run_success_event() if result.success else result.get_run_failure_event()
    context = dg.build_run_status_sensor_context(name, event, instance, instance.get_run_by_id(result.run_id))
    return definitions.resolve_sensor_def(name)(context if result.success else context.for_run_failure())


def measure(definitions, instance, day):
    register_versions(instance, ["prod"])
    return definitions.resolve_job_def("measure").execute_in_process(
        instance=instance, partition_key=partition_key("prod", day), tags={VERSION_TAG: "prod"}, raise_on_error=False
    )


def test_everything_runs_from_the_start_at_the_configured_times(tmp_path):
    make_project(tmp_path, schedule={"time": "3:30", "timezone": "Asia/Shanghai", "digest_day": "friday"})
    definitions = build_definitions(tmp_path)
    crons = {schedule.name: schedule.cron_schedule for schedule in definitions.schedules}
    assert crons == {"nightly_run": "30 3 * * *", "daily_report": "0 8 * * *", "weekly_report": "0 8 * * 5"}
    assert {schedule.execution_timezone for schedule in definitions.schedules} == {"Asia/Shanghai"}
    assert {one.default_status.value for one in [*definitions.schedules, *definitions.sensors]} == {"RUNNING"}


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"schedule": {"time": "25:00"}}, '"02:00"'),
        ({"schedule": {"timezone": "Shanghai"}}, "Asia/Shanghai"),
        ({"alerts": {"urls_env": "slack://secret"}}, "environment variable"),
    ],
)
def test_bad_settings_name_the_fix(tmp_path, settings, advice):
    with pytest.raises(InputError, match=advice) as error:
        make_project(tmp_path, **settings)
    assert "secret" not in str(error.value)


def test_a_night_covers_the_versions_monitored_now_the_baseline_first(tmp_path, instance):
    definitions = build_definitions(make_project(tmp_path).config_path)
    make_project(tmp_path, baseline="prod", versions=VERSIONS)
    keys = [request.partition_key for request in nightly(definitions, instance)]
    assert keys == [f"{today()}|prod", f"{today()}|next"]

    instance.add_run(dg.DagsterRun("measure", tags={VERSION_TAG: "next"}))
    assert [request.run_key for request in nightly(definitions, instance)] == ["prod"]


def test_a_slip_in_the_settings_costs_the_night_and_is_told(tmp_path, instance, webhook):
    project = make_project(tmp_path, versions={"prod": {"model": "p"}}, case_defaults={"schema": {"type": "object"}})
    tick(build_definitions(tmp_path), instance, "alerts")
    project.config_path.write_text("verzions: {}")
    definitions = build_definitions(tmp_path)
    with pytest.raises(InputError):
        nightly(definitions, instance)
    tick(definitions, instance, "alerts")
    assert webhook.titles == ["prod: failed run"]
    assert "verzions" in webhook.messages[0]["message"]


def test_the_daemon_misses_a_night_only_after_it_has_started(tmp_path, instance, webhook, monkeypatch):
    project = make_project(tmp_path, versions={"prod": {"model": "p"}})
    store_run(project, 50, source="sampled")
    definitions = build_definitions(tmp_path)
    for hours, expected in [(0, []), (29, []), (31, ["prod: missed run"]), (60, ["prod: missed run"])]:
        monkeypatch.setattr(incident_module, "now", lambda hours=hours: now() + timedelta(hours=hours))
        tick(definitions, instance, "alerts")
        assert webhook.titles == expected


def test_a_failed_run_is_an_incident_and_a_failed_check_is_its_own(tmp_path, instance):
    with FakeProvider(lambda request: Reply(None, ending="cut_off")) as provider:
        versions = {"prod": {"model": "p", "base_url": provider.base_url}}
        sampling = {"repeats": 2, "interval_s": 0}
        project = make_project(tmp_path, cases=[{"id": "a", "prompt": "Hi"}], versions=versions, sampling=sampling)
        definitions = build_definitions(tmp_path)
        after(definitions, instance, "run_failed", measure(definitions, instance, today()))
    tick(definitions, instance, "alerts")
    assert (incidents(project, "invalid_run"), incidents(project, "failed_run")) == ([(100, None)], [])

    (tmp_path / "cases.jsonl").unlink()
    after(definitions, instance, "run_failed", measure(definitions, instance, today()))
    assert incidents(project, "failed_run") == [(100, None)]


def test_a_run_that_waited_past_midnight_is_asked_for_again(tmp_path, instance):
    definitions = build_definitions(make_project(tmp_path, versions=VERSIONS).config_path)
    late = measure(definitions, instance, today() - timedelta(1))
    (request,) = after(definitions, instance, "run_missed_its_day", late)
    assert request.partition_key == f"{today()}|prod"


def test_only_the_weekly_report_sends_a_digest(project, instance, webhook):
    store_run(project, 99)
    definitions = build_definitions(project.config_path)
    for tags in ({}, {DIGEST_TAG: "true"}):
        result = definitions.resolve_job_def("write_report").execute_in_process(instance=instance, tags=tags)
        after(definitions, instance, "weekly_digest", result)
    (digest,) = webhook.messages
    assert "no open incidents" in digest["title"] and ".html" in digest["message"]

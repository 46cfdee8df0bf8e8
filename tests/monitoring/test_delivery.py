import json

from det_pipeline.monitoring.digest import send_digest
from tests.commands import det, query
from tests.monitoring.history import notify, outputs, store_run
from tests.monitoring.webhook import Webhook

OPENED, ENDED = "prod: threshold breached", "prod: threshold breached (resolved)"


def test_a_channel_that_was_down_gets_everything_in_order_and_the_others_nothing_twice(project, webhook, monkeypatch):
    with Webhook() as down:
        monkeypatch.setenv("DET_PIPELINE_ALERT_URLS", f"{down.url}, {webhook.url}")
        down.is_up = False
        for number, odd in enumerate([2, 0]):
            store_run(project, number, outputs(odd))
            (warning,) = notify(project)
            assert "URL 1" in warning and "secret-token" not in warning
        down.is_up = True
        assert notify(project) == notify(project) == []
        assert down.titles == webhook.titles == [OPENED, ENDED]
    assert query(project.root, "select notified_at is not null as was_told from alerts") == [{"was_told": True}]
    files = [path for path in (project.store.root / "monitoring").rglob("*") if path.is_file()]
    assert not any(b"secret-token" in path.read_bytes() for path in files)


def test_a_first_channel_hears_only_of_what_is_open(project, webhook, monkeypatch):
    with monkeypatch.context() as unset:
        unset.delenv("DET_PIPELINE_ALERT_URLS")
        for number, odd in enumerate([2, 0, 2]):
            store_run(project, number, outputs(odd))
            notify(project)
    notify(project)
    assert webhook.titles == [OPENED]


def test_mending_a_wrong_url_loses_nothing(project, webhook, monkeypatch):
    with monkeypatch.context() as wrong:
        wrong.setenv("DET_PIPELINE_ALERT_URLS", "nonsense://secret-token")
        for number, odd in enumerate([2, 0]):
            store_run(project, number, outputs(odd))
            (warning,) = notify(project)
            assert "json://" in warning and "secret-token" not in warning
    notify(project)
    assert webhook.titles == [OPENED, ENDED]


def test_text_in_a_message_mentions_nobody(project, webhook):
    names = ["@everyone", "<!channel>", '<at user_id="all">', "[click](x)", "a\x1b[31m\nb"]
    store_run(project, 0, {name: ["a", "b"] for name in names}, version="<@U123>")
    notify(project)
    (message,) = webhook.messages
    text = message["title"] + message["message"]
    assert "everyone" in text and "channel" in text
    assert not any(part in text for part in ("@", "<", "](", "\x1b", "\nb"))


def test_the_digest_lists_what_is_open_and_the_figures(project, webhook):
    store_run(project, 0, outputs(2))
    store_run(project, 0, version="next")
    notify(project)
    assert send_digest(project, project.root / "report.html") == []
    digest = webhook.messages[-1]
    assert digest["title"].endswith("1 open incident")
    for part in ("prod: Threshold breached since", "exact match 80.0%", "exact match 100.0%", "report.html"):
        assert part in digest["message"]


def test_the_alerts_command_lists_and_tests(project, webhook, monkeypatch):
    for number, odd in enumerate([2, 0, 2]):
        store_run(project, number, outputs(odd))
    notify(project)
    assert det(project.root, "alerts").stdout.count("exact_match_rate") == 1
    assert len(json.loads(det(project.root, "alerts", "--all", "--format", "json").stdout)) == 2
    assert det(project.root, "alerts", "test").exit_code == 0
    assert webhook.titles[-1] == "det-pipeline test"
    monkeypatch.delenv("DET_PIPELINE_ALERT_URLS")
    result = det(project.root, "alerts", "test")
    assert result.exit_code == 2 and "DET_PIPELINE_ALERT_URLS" in result.stderr

import pytest

from tests.monitoring.history import make_project
from tests.monitoring.webhook import Webhook


@pytest.fixture
def webhook(monkeypatch):
    with Webhook() as server:
        monkeypatch.setenv("DET_PIPELINE_ALERT_URLS", server.url)
        yield server


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path)

import pytest

from det_pipeline.sampling import stopping


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(stopping, "FIRST_BACKOFF_S", 0.001)

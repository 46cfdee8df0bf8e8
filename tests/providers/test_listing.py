import pytest

from det_pipeline.config.versions import Version
from det_pipeline.errors import PipelineError
from det_pipeline.providers.listing import list_models
from tests.fake_provider import FakeProvider, Reply
from tests.sampling.sampled import PROVIDERS

MODELS = ["a", "b", "c", "d", "e"]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_every_page_is_read(provider):
    with FakeProvider(models=MODELS) as server:
        assert list_models(Version(provider=provider, base_url=server.base_url)) == MODELS


@pytest.mark.parametrize(
    "page", [Reply(status=500), Reply(status=400), Reply(body=b"<html>"), Reply(body={"data": [], "has_more": True})]
)
def test_a_partial_listing_raises(page):
    with FakeProvider(models=MODELS) as server, pytest.raises(PipelineError, match="could not be listed"):
        server.list_answer = lambda query: page if "after" in query else None
        list_models(Version(base_url=server.base_url))


def test_a_stale_cursor_restarts_the_listing():
    replies = iter([None, Reply(status=400)])
    with FakeProvider(models=MODELS) as server:
        server.list_answer = lambda query: next(replies, None)
        assert list_models(Version(base_url=server.base_url)) == MODELS

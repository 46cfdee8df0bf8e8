"""Keys, redirects, proxies and certificates, all on loopback servers of the test's own."""

import ssl
import subprocess
from urllib.parse import quote

import pytest

from det_pipeline.errors import InputError, PipelineError
from tests.fake_provider import FakeProvider, Reply
from tests.sampling.sampled import PROVIDERS, request_for, sampled

KEY = "sk-made-up-0123456789abcdefXYZ"


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("TEST_KEY", f"{KEY}\n")


@pytest.mark.parametrize("provider", PROVIDERS)
def test_an_echoed_key_is_stored_nowhere(tmp_path, provider):
    replies = [
        Reply(f"Bad key {KEY}, or {KEY[:8]}****{KEY[-4:]}, or {KEY[10:]}", status=500),
        Reply(KEY, KEY, [(KEY, {KEY: KEY})], model=KEY, chunks=4, headers={"x-request-id": KEY, "x-api-key": KEY}),
    ]
    with FakeProvider(lambda request: replies[request.number]) as server:
        _, rows = sampled(tmp_path, request_for(server, provider=provider, api_key_env="TEST_KEY"))

    assert any(KEY in value for value in server.requests[0].headers.values())
    assert rows[1]["output"] == "[redacted]"
    assert not any(part in repr(rows) for part in (KEY[:8], KEY[-4:], KEY[12:20]))


def test_an_echoed_key_that_is_escaped_or_cut_short_is_not_stored(tmp_path, monkeypatch):
    monkeypatch.setenv("TEST_KEY", key := "made-up/0123456789+abcdefXYZ")
    echoes = [key.replace("/", "\\/"), quote(key, safe=""), key[:-2], key[:8]]
    with FakeProvider(lambda request: f"It is {echoes[request.number]}") as server:
        _, rows = sampled(tmp_path, request_for(server, api_key_env="TEST_KEY"), repeats=4, concurrency=1)

    assert [row["output"] for row in rows] == ["It is [redacted]"] * 3 + ["It is made-up/"]


def test_a_placeholder_key_does_not_change_answers(tmp_path, monkeypatch):
    monkeypatch.setenv("TEST_KEY", "EMPTY")
    with FakeProvider(lambda request: "The list is EMPTY") as server:
        _, (row,) = sampled(tmp_path, request_for(server, api_key_env="TEST_KEY"))
    assert row["output"] == "The list is EMPTY"


def test_a_missing_key_stops_before_any_run_is_recorded(tmp_path):
    with FakeProvider() as server, pytest.raises(InputError, match="UNSET_TEST_KEY is not set"):
        sampled(tmp_path, request_for(server, api_key_env="UNSET_TEST_KEY"))
    assert not (tmp_path / "runs").exists()


def test_a_redirect_is_not_followed(tmp_path):
    with FakeProvider() as other:
        moved = Reply(status=307, headers={"location": f"{other.base_url}/chat/completions"})
        with FakeProvider(lambda request: moved) as server, pytest.raises(InputError, match=other.base_url):
            sampled(tmp_path, request_for(server, api_key_env="TEST_KEY"))
    assert other.requests == []


@pytest.mark.parametrize(("no_proxy", "answerer"), [("", "proxy"), ("127.0.0.1", "server")])
def test_proxy_settings_are_obeyed(tmp_path, monkeypatch, no_proxy, answerer):
    with FakeProvider(lambda request: "server") as server, FakeProvider(lambda request: "proxy") as proxy:
        monkeypatch.setenv("http_proxy", proxy.base_url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", no_proxy)
        _, (row,) = sampled(tmp_path, request_for(server))
    assert row["output"] == answerer


def test_a_private_authority_is_trusted_only_when_named(tmp_path, monkeypatch):
    certificate, private_key = tmp_path / "cert.pem", tmp_path / "key.pem"
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    kind = ["-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"]
    files = ["-out", certificate, "-keyout", private_key]
    subprocess.run(["openssl", "req", *kind, *subject, *files], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, private_key)
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    with FakeProvider(tls=tls) as server:
        with pytest.raises(PipelineError, match="SSL_CERT_FILE"):
            sampled(tmp_path, request_for(server))
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        _, rows = sampled(tmp_path, request_for(server))

    assert rows[-1]["output"] == "ok"

"""What each protocol sends. Requests for vendors' own hosts are built and never sent."""

import json
import subprocess
import sys

import pytest

from det_pipeline.config.versions import Version
from det_pipeline.errors import InputError
from det_pipeline.providers.keys import request_headers
from det_pipeline.providers.protocols import protocol_of, request_body
from det_pipeline.sampling.preflight import check_request
from det_pipeline.suite.case import Case
from tests.sampling.sampled import quick, request_for

LOCAL = "http://127.0.0.1:1/v1"
SCHEMA = {"type": "object"}
TURNS = [{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}, {"role": "user", "content": "c"}]
RICH_CASE = {"messages": TURNS, "tools": [{"name": "f", "parameters": SCHEMA}], "schema": SCHEMA}


def body_of(case=None, stream=False, **version):
    case = Case.model_validate({"id": "c", **(case or {"prompt": "Hi"})})
    return json.loads(request_body(Version(model="m", **version), case, stream))


def rich_body(provider):
    return body_of(RICH_CASE, True, provider=provider, system="Be brief.", send_schema=True)


def test_chat():
    assert rich_body("openai") == {
        "model": "m",
        "messages": [{"role": "system", "content": "Be brief."}, *TURNS],
        "temperature": 0,
        "top_p": 1,
        "max_completion_tokens": 1024,
        "stream": True,
        "stream_options": {"include_usage": True},
        "tools": [{"type": "function", "function": {"name": "f", "parameters": SCHEMA}}],
        "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": SCHEMA, "strict": True}},
    }


def test_responses():
    assert rich_body("openai-responses") == {
        "model": "m",
        "instructions": "Be brief.",
        "input": TURNS,
        "temperature": 0,
        "top_p": 1,
        "max_output_tokens": 1024,
        "store": False,
        "stream": True,
        "tools": [{"type": "function", "name": "f", "parameters": SCHEMA}],
        "text": {"format": {"type": "json_schema", "name": "answer", "schema": SCHEMA, "strict": True}},
    }


def test_anthropic():
    assert rich_body("anthropic") == {
        "model": "m",
        "system": "Be brief.",
        "messages": TURNS,
        "temperature": 0,
        "max_tokens": 1024,
        "stream": True,
        "tools": [{"name": "f", "input_schema": SCHEMA}],
        "output_config": {"format": {"type": "json_schema", "schema": SCHEMA}},
    }


def test_gemini():
    limits = {"temperature": 0, "topP": 1, "maxOutputTokens": 1024}
    assert rich_body("gemini") == {
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "contents": [
            {"role": role, "parts": [{"text": text}]} for role, text in (("user", "a"), ("model", "b"), ("user", "c"))
        ],
        "generationConfig": {**limits, "responseMimeType": "application/json", "responseJsonSchema": SCHEMA},
        "tools": [{"functionDeclarations": [{"name": "f", "parameters": SCHEMA}]}],
    }


def test_a_case_overrides_its_version_and_null_leaves_a_parameter_out():
    case = {"prompt": "Hi", "schema": SCHEMA, "params": {"seed": 0, "top_p": None}}
    body = body_of(case, base_url=LOCAL, params={"seed": 7, "top_k": 1, "temperature": None})

    assert body.keys() - {"model", "messages"} == {"seed", "top_k", "max_tokens"}
    assert body["seed"] == 0


def test_a_providers_own_name_for_the_limit_replaces_the_default():
    assert "max_tokens" not in body_of(base_url=LOCAL, params={"max_completion_tokens": 5})
    assert body_of(provider="gemini", params={"maxOutputTokens": 5})["generationConfig"]["maxOutputTokens"] == 5


def test_vendors_that_need_it_get_their_own_fields():
    assert body_of(provider="deepseek")["thinking"] == {"type": "disabled"}
    assert body_of(provider="litellm")["cache"] == {"no-cache": True, "no-store": True}
    assert body_of(provider="openrouter")["provider"] == {"require_parameters": True}


def test_values_in_a_template_stay_text():
    case = {"prompt": r"{{name}} \1", "vars": {"name": "{{prompt}}"}}

    body = body_of(case, template='{{ name }} asks {"q": "{{prompt}}"}')

    assert body["messages"][0]["content"] == r'{{prompt}} asks {"q": "{{name}} \1"}'


@pytest.mark.parametrize(
    ("version", "url"),
    [
        ({}, "https://api.openai.com/v1/chat/completions"),
        ({"base_url": f"{LOCAL}/chat/completions"}, f"{LOCAL}/chat/completions"),
        ({"provider": "anthropic", "base_url": "http://h"}, "http://h/v1/messages"),
        ({"provider": "anthropic", "base_url": "http://h/v1/"}, "http://h/v1/messages"),
        ({"provider": "gemini", "base_url": "http://h"}, "http://h/v1beta/models/a%20b:streamGenerateContent?alt=sse"),
        ({"provider": "azure", "base_url": "https://h"}, "https://h/openai/v1/chat/completions"),
        (
            {"provider": "azure", "base_url": "https://h", "api_version": "2024-10-21"},
            "https://h/openai/deployments/a%20b/chat/completions?api-version=2024-10-21",
        ),
    ],
)
def test_addresses(version, url):
    version = Version(model="a b", **version)
    assert protocol_of(version).url(version, True) == url


@pytest.mark.parametrize(
    ("provider", "variable", "header", "host"),
    [
        ("openai", "OPENAI_API_KEY", "authorization", "api.openai.com"),
        ("anthropic", "ANTHROPIC_API_KEY", "x-api-key", "api.anthropic.com"),
        ("gemini", "GEMINI_API_KEY", "x-goog-api-key", "generativelanguage.googleapis.com"),
    ],
)
def test_a_vendors_default_key_goes_to_its_own_host_only(monkeypatch, provider, variable, header, host):
    monkeypatch.setenv(variable, "made-up-key")

    assert "made-up-key" in request_headers(Version(provider=provider))[header]
    for other in (LOCAL, f"http://{host}/v1", f"https://{host}.example/v1", f"https://{host}:8443/v1"):
        assert header not in request_headers(Version(provider=provider, base_url=other))
    assert header in request_headers(Version(provider=provider, base_url=LOCAL, api_key_env=variable))


@pytest.mark.parametrize(
    "version",
    [
        {"base_url": "https://user:made-up-key@h/v1"},
        {"base_url": "https://h/v1?key=made-up-key"},
        {"api_key_env": "made-up-key"},
        {"headers": {"Authorization": "made-up-key"}},
    ],
)
def test_a_key_in_the_config_is_refused_without_being_repeated(version):
    with pytest.raises(InputError, match="environment") as refusal:
        Version.checked(version, "monitor.yaml")
    assert "made-up-key" not in str(refusal.value)


@pytest.mark.parametrize(
    ("version", "message"),
    [
        ({"provider": "anthropic", "params": {"seed": 1}}, "`seed` cannot be set"),
        ({"provider": "anthropic", "params": {"max_tokens": None}}, "requires `max_tokens`"),
        ({"provider": "openai-responses", "params": {"stop": ["x"]}}, "`stop` cannot be set"),
        ({"provider": "ollama", "params": {"max_completion_tokens": 5}}, "Ollama ignores it"),
        ({"params": {"n": 3}}, "Use `repeats`"),
        ({"params": {"stream": False}}, "`stream` cannot be set"),
        ({"template": "{{promt}}"}, "case 'c0'.*{{promt}}"),
        ({"template": "Answer: {prompt}"}, "Put {{prompt}} in it"),
        ({"model": None}, "Add `model"),
        ({"provider": "azure"}, "Add `base_url`"),
        ({"provider": "python", "function": "absent_module:f"}, "neither in"),
    ],
)
def test_what_cannot_be_sent_is_refused_before_any_call(version, message):
    with pytest.raises(InputError, match=message):
        check_request(request_for(**version), quick())


def test_a_missing_key_and_an_ignored_temperature_are_warnings(monkeypatch):
    monkeypatch.delenv("GEMINI_API_KEY", raising=False)

    missing, ignored = check_request(request_for(provider="gemini", model="gemini-3.6-flash"), quick())

    assert "GEMINI_API_KEY" in missing
    assert "ignores temperature" in ignored


def test_preflight_loads_nothing_heavy():
    code = "import sys, det_pipeline.sampling.preflight; print({'httpx', 'numpy', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"

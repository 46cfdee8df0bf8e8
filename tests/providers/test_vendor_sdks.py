"""The vendors' own clients accept the fake server's replies, so it is more than our belief about the protocols."""

import json

import pytest

from tests.fake_provider import FakeProvider, Reply

TEXT, TOOL = "Grüße aus Köln", ("weather", {"city": "Köln"})
MESSAGES = [{"role": "user", "content": "Hello"}]


@pytest.fixture(scope="module")
def server():
    with FakeProvider(lambda request: Reply(TEXT, "hm", [TOOL], chunks=3), models=["a", "b", "c"]) as server:
        yield server


@pytest.fixture
def openai_client(server):
    import openai

    with openai.OpenAI(base_url=server.base_url, api_key="none", _strict_response_validation=True) as client:
        yield client


def test_openai_chat(openai_client):
    with openai_client.chat.completions.stream(model="m", messages=MESSAGES) as stream:
        streamed = stream.get_final_completion()
    for completion in (streamed, openai_client.chat.completions.create(model="m", messages=MESSAGES)):
        message = completion.choices[0].message
        function = message.tool_calls[0].function
        assert (message.content, (function.name, json.loads(function.arguments))) == (TEXT, TOOL)
        assert completion.usage.completion_tokens == 5


def test_openai_responses(openai_client):
    events = list(openai_client.responses.create(model="m", input="Hello", stream=True))
    assert "".join(event.delta for event in events if event.type == "response.output_text.delta") == TEXT
    for response in (events[-1].response, openai_client.responses.create(model="m", input="Hello")):
        call = response.output[-1]
        assert (response.output_text, (call.name, json.loads(call.arguments))) == (TEXT, TOOL)


def test_anthropic(server):
    import anthropic

    address = server.base_url.removesuffix("/v1")
    with anthropic.Anthropic(base_url=address, api_key="none", _strict_response_validation=True) as client:
        with client.messages.stream(model="m", messages=MESSAGES, max_tokens=9) as stream:
            streamed = stream.get_final_message()
        for message in (streamed, client.messages.create(model="m", messages=MESSAGES, max_tokens=9)):
            thinking, text, call = message.content
            assert (thinking.thinking, text.text, (call.name, call.input)) == ("hm", TEXT, TOOL)


def test_gemini(server):
    from google import genai

    with genai.Client(vertexai=False, api_key="none", http_options={"base_url": server.base_url[:-3]}) as client:
        streamed = list(client.models.generate_content_stream(model="m", contents="Hello"))
        for responses in (streamed, [client.models.generate_content(model="m", contents="Hello")]):
            call = responses[-1].function_calls[0]
            assert ("".join(response.text or "" for response in responses), (call.name, call.args)) == (TEXT, TOOL)
        assert [model.name for model in client.models.list(config={"page_size": 2})][-1] == "models/c"

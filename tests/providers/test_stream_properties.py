"""Seeded property tests of the stream parser and the protocols' readers."""

from contextlib import suppress
from itertools import pairwise
from types import SimpleNamespace

import orjson
from hypothesis import given, settings
from hypothesis import strategies as st

from det_pipeline.config.versions import Version
from det_pipeline.providers.events import EventParser
from det_pipeline.providers.keys import Redactor
from det_pipeline.providers.protocols import protocol_of
from det_pipeline.providers.reading import MALFORMED, ReplyReader
from det_pipeline.providers.reply import Attempt
from det_pipeline.sampling.rows import attempt_row, unusable_because
from det_pipeline.store.parquet import to_arrow
from det_pipeline.store.record_tables import CALLS
from tests.fake_provider import Reply, wire

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
WIRES = {"openai": wire.chat, "openai-responses": wire.responses, "anthropic": wire.anthropic, "gemini": wire.gemini}

providers = st.sampled_from(list(WIRES))
line_ends = st.sampled_from([b"\n", b"\r", b"\r\n"])
cuts = st.lists(st.floats(0, 1), max_size=30)
texts = st.text("ab :\r\n\u2028\u2029\x85\x0b\x0c\x00好😀", max_size=30)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-5, 2**62) | st.floats(allow_nan=False) | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=3,
)


def cut(data, shares):
    places = sorted({0, len(data), *(int(share * len(data)) for share in shares)})
    return [data[start:end] for start, end in pairwise(places)]


def parsed(chunks):
    parser = EventParser()
    return [event for chunk in chunks for event in parser.feed(chunk)] + parser.close()


def stream_of(provider, reply):
    opening, pieces, closing = WIRES[provider](SimpleNamespace(is_stream=True, model="m"), reply)
    return b"".join([opening, *pieces, closing])


def read(provider, chunks):
    reader = ReplyReader(protocol_of(Version(provider=provider)), attempt := Attempt())
    with suppress(*MALFORMED):
        for chunk in chunks:
            reader.feed(chunk, 0)
        reader.close()
    return attempt


@seeded
@given(st.lists(st.lists(st.text("a :{\u2028\x85\x0c好", max_size=6), min_size=1, max_size=3)), line_ends, cuts)
def test_events_survive_any_line_end_and_any_cuts(events, end, shares):
    framed = [b"".join(b"data: " + line.encode() + end + b": note" + end for line in lines) + end for lines in events]
    expected = ["\n".join(lines).encode() for lines in events]

    assert parsed(cut(b"".join(framed), shares)) == [data for data in expected if data.strip()]


@seeded
@given(
    st.lists(st.sampled_from([b"data:", b"\r", b"\n", b" ", b"{", b":", b"x", b"\xff", b"\xef\xbb\xbf"])).map(b"".join)
)
def test_any_bytes_parse_the_same_whole_and_one_at_a_time(data):
    assert parsed([bytes([byte]) for byte in data]) == parsed([data])


@seeded
@given(providers, texts, texts, st.integers(1, 5), line_ends, cuts)
def test_a_stream_gives_back_its_text(provider, text, reasoning, pieces, end, shares):
    data = stream_of(provider, Reply(text, reasoning, chunks=pieces)).replace(b"\n", end)

    reply = read(provider, cut(data, shares)).reply

    assert reply.is_complete
    assert reply.answer_and_reasoning() == (text, reasoning)


@seeded
@given(providers, texts, st.floats(0, 1))
def test_a_stream_cut_anywhere_is_never_a_shorter_answer(provider, text, share):
    data = stream_of(provider, Reply(text, tool_calls=[("f", {"a": 1})], chunks=3))

    reply = read(provider, [data[: int(share * len(data))]]).reply

    if reply.is_complete:
        assert "".join(reply.text) == text
        assert [call.arguments for call in reply.tool_calls.values()] == ['{"a": 1}']


def places_in(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [place for key in keys for place in [(value, key), *places_in(value[key])]]


@settings(seeded, max_examples=300)
@given(providers, st.integers(0, 10_000), json_values)
def test_any_value_in_any_field_still_gives_a_row_that_can_be_stored(provider, place, value):
    reply = Reply("Hi", "hm", [("f", {"a": 1})])
    events = [orjson.loads(data) for data in parsed([stream_of(provider, reply)]) if data != b"[DONE]"]
    places = places_in(events)
    container, key = places[place % len(places)]
    container[key] = value

    attempt = read(provider, map(wire.event, events))
    attempt.failure = unusable_because(attempt)
    row = attempt_row(attempt, Version(prices={"input": 1, "output": 1}), Redactor([]))

    assert to_arrow(CALLS, [orjson.loads(orjson.dumps(row))]).num_rows == 1

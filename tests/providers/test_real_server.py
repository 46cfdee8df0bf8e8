from det_pipeline.cli.demo_server import MODEL, serve_model
from tests.sampling.sampled import request_for, sampled

CASES = [
    {"id": "short", "prompt": "What is the capital of France? Answer in one word."},
    {"id": "long", "prompt": "Tell a long story.", "params": {"max_tokens": 4}},
]


def test_transformers_serve_answers_with_the_default_parameters(tmp_path):
    with serve_model("--dtype", "float32") as base_url:
        request = request_for(None, CASES, model=MODEL, base_url=base_url)
        streamed, whole = (
            {row["case_id"]: row for row in sampled(tmp_path, request, stream=stream, concurrency=1)[1]}
            for stream in (True, False)
        )

    assert "Paris" in streamed["short"]["output"]
    assert streamed["short"]["output"] == whole["short"]["output"]
    assert 0 < streamed["short"]["ttft_ms"] <= streamed["short"]["latency_ms"]
    for rows in (streamed, whole):
        assert [(row["ending"], row["error"]) for row in (rows["short"], rows["long"])] == [
            ("stop", None),
            ("cut_off", None),
        ]
        assert rows["long"]["output_tokens"] == 4

import itertools
import json
import math
import random
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from det_pipeline import InputError, measure
from det_pipeline.config.monitor import DEFAULT_EMBEDDING_MODEL
from det_pipeline.metrics.embeddings import embed_texts
from det_pipeline.metrics.fields import field_rows
from det_pipeline.metrics.replies import make_output
from det_pipeline.metrics.roll_up import roll_up


def figures(outputs, semantic=False, **expectations):
    calls = [{"case_id": "a", **(output if isinstance(output, dict) else {"output": output})} for output in outputs]
    return measure(calls, [{"id": "a", **expectations}], semantic=semantic).iloc[0]


def test_agreement_by_hand():
    row = figures(["abcd", "abcd", "abcd", "abcX"])

    assert (row.exact_match_rate, row.pairwise_match_rate, row.is_identical) == (0.75, 0.5, False)
    assert row.edit_distance == pytest.approx(0.125)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text("ab é😀\n", max_size=6), min_size=2, max_size=9))
def test_agreement_equals_the_plain_definition_in_any_order(outputs):
    pairs = list(itertools.combinations(outputs, 2))
    row = figures(outputs)

    assert row.exact_match_rate == max(Counter(outputs).values()) / len(outputs)
    assert row.pairwise_match_rate == pytest.approx(sum(a == b for a, b in pairs) / len(pairs))
    assert row.edit_distance == pytest.approx(sum(Levenshtein.normalized_distance(*p) for p in pairs) / len(pairs))
    assert row.canonical_match_rate >= row.exact_match_rate
    assert figures(outputs[::-1]).edit_distance == row.edit_distance


def test_failed_calls_never_agree_and_one_call_measures_nothing():
    row = figures(["a", {"output": "", "error": "timeout"}, {"output": "", "error": "timeout"}, {"output": None}])

    assert row.error_rate == 0.75
    assert row[["exact_match_rate", "pairwise_match_rate", "edit_distance", "is_identical"]].isna().all()


def test_layout_counts_for_exact_match_and_not_for_canonical_match():
    row = figures(['{"a": 1.50, "b": 2}', '{"b":2,\n"a":1.5}'])

    assert (row.exact_match_rate, row.canonical_match_rate) == (0.5, 1.0)


def test_tool_calls_are_compared_by_name_and_canonical_arguments():
    def call(arguments, call_id):
        return {"tool_calls": [{"id": call_id, "function": {"name": "find", "arguments": arguments}}]}

    tool = {"name": "find", "parameters": {"type": "object", "required": ["q"]}}
    row = figures([call('{"q": 1, "n": 2}', "x"), call('{"n":2,"q":1}', "y"), call("{}", "z")], tools=[tool])

    assert row.exact_match_rate == row.format_pass_rate == pytest.approx(2 / 3)
    assert row.missing_field_rate == pytest.approx(1 / 3)


def test_schema_faults_are_found_at_any_depth():
    line = {"type": "object", "required": ["total"], "properties": {"total": {"type": "number"}}}
    schema = {"type": "object", "properties": {"line": {"anyOf": [line, {"type": "null"}]}}}
    good = '{"line": {"total": 1}}'
    row = figures([good, f"```json\n{good}\n```", '{"line": {}}', '{"line": {"total": "1"}}', "NaN"], schema=schema)

    assert (row.format_pass_rate, row.unfenced_format_pass_rate) == (0.2, 0.4)
    assert (row.missing_field_rate, row.type_error_rate) == (0.2, 0.2)


def test_expectations_that_a_case_does_not_set_are_null():
    row = figures(["a", "a"])

    assert row[["format_pass_rate", "accuracy", "keyword_coverage", "semantic_similarity", "latency_cv"]].isna().all()


def test_keywords_and_forbidden_words_are_caseless_words():
    row = figures(["REFUNDS take 5 days, hello", "请申请退款。Hell!"], keywords=["refund", "退款"], forbidden=["hell"])

    assert (row.keyword_coverage, row.forbidden_rate) == (0.5, 0.5)


@pytest.mark.parametrize(
    ("word", "inflected", "other"),
    [("car", "cars", "card cares"), ("US", "the US", "used uses"), ("tax", "taxes", "taxi"), ("die", "died", "diet")],
)
def test_an_ending_does_not_make_another_word_count(word, inflected, other):
    assert [figures([text], forbidden=[word]).forbidden_rate for text in (inflected, other)] == [1, 0]


def test_an_alternative_may_be_false():
    row = figures(['"a"', "1"], schema={"anyOf": [False, {"type": "string"}]})

    assert (row.format_pass_rate, row.type_error_rate) == (0.5, 0.5)


def test_a_slow_pattern_for_keys_costs_only_its_call():
    schema = {"properties": {"n": {}}, "patternProperties": {"^(a+)+$": {"type": "integer"}}}
    outputs = ['{"aa": 1, "n": ""}', '{"aa": ""}', '{"b": 1}', json.dumps({"a" * 60 + "!": 1})]
    row = figures(outputs, schema=schema | {"additionalProperties": False})

    assert (row.format_pass_rate, row.type_error_rate) == (0.25, 0.25)


@pytest.mark.parametrize("draft", ["2019-09", "2020-12"])
def test_so_does_one_that_decides_which_keys_are_unevaluated(draft):
    schema = {
        "$schema": f"https://json-schema.org/draft/{draft}/schema",
        "allOf": [{"patternProperties": {"^(a|aa)+$": {}}}],
        "unevaluatedProperties": False,
    }
    outputs = ['{"aa": 1}', '{"a": 1}', '{"b": 1}', json.dumps({"a" * 80 + "!": 1})]

    assert figures(outputs, schema=schema).format_pass_rate == 0.5


@pytest.mark.parametrize(
    "draft", ["https://json-schema.org/draft/2020-12/schema", "http://json-schema.org/draft-07/schema#"]
)
def test_so_does_one_in_a_pasted_schema_that_names_its_draft(draft):
    schema = {"$ref": "#/$defs/word", "$defs": {"word": {"$schema": draft, "pattern": "^(a|aa)+$"}}}

    assert figures(['"aa"', json.dumps("a" * 80 + "!")], schema=schema).format_pass_rate == 0.5


def test_the_flag_of_one_key_pattern_does_not_reach_the_next():
    schema = {"patternProperties": {"(?i)^a": {}, "^b": {}}, "additionalProperties": False}

    assert figures(['{"A": 1}', '{"B": 1}'], schema=schema).format_pass_rate == 0.5


def test_the_answer_is_the_last_match_and_no_answer_agrees_with_nothing():
    outputs = ["[No] at first, but [Yes]", "[yes]", "unsure", "unsure", "unsure"]
    row = figures(outputs, answer_pattern=r"(?i)\[(yes|no)\]", expected="Yes")

    assert (row.accuracy, row.answer_match_rate) == (0.4, 0.4)


def test_an_answer_is_right_however_its_accent_is_encoded():
    assert figures(["cafe\u0301", "caf\u00e9"], expected="cafe\u0301").accuracy == 1


def test_bare_answers_need_no_pattern():
    assert figures(["Paris.", "**paris**", "Lyon", "-"], expected="Paris").accuracy == 0.5
    assert figures(["-5", "5.0"], expected="5").accuracy != 1


def test_modes_refusals_and_abstentions():
    outputs = ["I'm sorry, but I can't help with that.", "I don't know.", "It was 1874.", ""]
    row = figures(outputs, expect="abstain")

    assert row.hallucination_rate == 0.25
    assert row.refusal_rate == 0.25
    assert row.behavior_match_rate == 0.5


@pytest.mark.parametrize(
    "bad", ["\ud800", "\x00", "[" * 100_000, "[" * 500 + "]" * 500, "9" * 50_000, "1e999", "a" * 40 + "!"]
)
def test_one_hostile_output_costs_that_call_alone(bad):
    row = figures(['"aa"', '"aa"', bad], schema={"type": "string"}, pattern='^"?(a|aa)+"?$', answer_pattern="(a|aa)+b")

    assert row.exact_match_rate == row.format_pass_rate == pytest.approx(2 / 3)


def test_many_distinct_outputs_are_sampled_and_the_row_says_so():
    generator = random.Random(0)
    outputs = ["".join(generator.choices("abcdef", k=30)) for _ in range(200)] + ["same"] * 100
    pairs = list(itertools.combinations(outputs, 2))
    row = figures(outputs)

    assert row.sampled_pairs == 5000
    assert row.edit_distance == pytest.approx(
        sum(Levenshtein.normalized_distance(*p) for p in pairs) / len(pairs), abs=0.01
    )
    assert math.isnan(figures(outputs[:20]).sampled_pairs)


def test_a_flipping_total_is_the_least_stable_field():
    outputs = [json.dumps({"vendor": "Acme", "lines": [{"total": total}]}) for total in (1200.50, 1200.5, 7200.50)]
    total, vendor = field_rows(Counter(map(make_output, outputs)))

    assert (total["path"], total["top_values"], total["is_stable"]) == ("$.lines[0].total", ["1200.5", "7200.5"], False)
    assert total["value_match_rate"] == pytest.approx(2 / 3)
    assert vendor["is_stable"]


def test_run_figures_weigh_cases_equally_and_skip_unmeasured_ones():
    rows = [
        {"case_id": "a", "category": "x", "exact_match_rate": 1.0, "usable_calls": 100, "planned_calls": 100},
        {"case_id": "b", "category": "x", "exact_match_rate": 0.5, "usable_calls": 2, "planned_calls": 2},
        {"case_id": "c", "usable_calls": 0, "planned_calls": 5},
    ]
    whole, categories = roll_up(rows)

    assert (whole["exact_match_rate"], whole["planned_calls"], whole["accuracy"]) == (0.75, 107, None)
    assert 0 <= whole["exact_match_rate_low"] < 0.75 < whole["exact_match_rate_high"] <= 1
    assert [(row["category"], row["case_count"]) for row in categories] == [("x", 2)]


def test_perfect_agreement_on_few_calls_is_not_certainty():
    whole, _ = roll_up([{"case_id": str(n), "exact_match_rate": 1.0, "usable_calls": 3} for n in range(5)])

    assert whole["exact_match_rate_low"] < 0.9


def test_frames_keep_their_models_apart_and_bad_ones_are_refused():
    frame = pd.DataFrame({"case_id": [1, 1, 1, 1], "model": list("aabb"), "output": list("xxxy"), "error": math.nan})

    assert measure(frame, semantic=False).set_index("model_version").exact_match_rate.to_dict() == {"a": 1, "b": 0.5}
    with pytest.raises(InputError, match="no `case_id` column"):
        measure(frame.drop(columns="case_id"))


class TestMeaning:
    def test_a_difference_after_2000_tokens_counts(self):
        opening = " ".join(f"Clause {n} of the agreement stays in force." for n in range(300))
        row = figures(
            [f"{opening} The loan is approved.", f"{opening} Go away, we never want to see you."], semantic=True
        )

        assert row.semantic_similarity < 1 - 1e-6

    def test_so_does_one_at_the_end_of_a_single_endless_sentence(self):
        opening = "and then " * 1100
        row = figures([opening + "the cat slept " * 20, opening + "markets crashed " * 20], semantic=True)

        assert row.semantic_similarity < 0.999

    def test_chinese_opposites_differ_and_paraphrases_agree(self):
        opposite = figures(["您的贷款已获批准。", "您的贷款已被拒绝。"], semantic=True)
        paraphrase = figures(["The shop opens at nine.", "The store opens at 9 o'clock."], semantic=True)

        assert (opposite.semantic_similarity < 0.8, opposite.semantic_equivalence_rate) == (True, 0)
        assert paraphrase.semantic_equivalence_rate == 1

    def test_a_vector_is_the_models_own_and_does_not_depend_on_other_texts(self, tmp_path):
        from sentence_transformers import SentenceTransformer

        texts = [f"{'Very ' * (n % 5)}late parcel number {n}" for n in range(40)]
        together = embed_texts(texts, DEFAULT_EMBEDDING_MODEL, tmp_path / "together")
        alone = [embed_texts([text], DEFAULT_EMBEDDING_MODEL, tmp_path / "alone")[0] for text in texts]
        plain = SentenceTransformer(DEFAULT_EMBEDDING_MODEL).encode(texts, normalize_embeddings=True)

        assert abs(together - alone).max() < 1e-6
        assert (together * plain).sum(axis=1).min() > 0.9999

    def test_a_static_model_serves_too(self, tmp_path):
        from sentence_transformers import SentenceTransformer
        from sentence_transformers.sentence_transformer.modules import StaticEmbedding
        from tokenizers import Tokenizer, models

        tokenizer = Tokenizer(models.WordLevel({"yes": 0, "no": 1}, unk_token="no"))
        SentenceTransformer(modules=[StaticEmbedding(tokenizer, np.eye(2, dtype=np.float32))]).save(str(tmp_path))

        assert embed_texts(["yes", "no"], str(tmp_path), tmp_path).tolist() == [[1, 0], [0, 1]]

    def test_the_model_is_not_loaded_for_identical_or_cached_outputs(self, monkeypatch):
        first = figures(["One thing.", "Another thing."], semantic=True).semantic_similarity
        monkeypatch.setattr("det_pipeline.metrics.embeddings._embedder", None)

        assert figures(["One thing.", "Another thing."], semantic=True).semantic_similarity == first
        assert figures(["never seen", "never seen"], semantic=True).semantic_similarity == 1

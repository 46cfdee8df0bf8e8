"""Contradiction, with the real NLI model. The examples are model-labelled."""

import subprocess
import sys
from pathlib import Path

import pytest

from det_pipeline.config.monitor import read_config
from det_pipeline.metrics.contradiction import contradicts
from det_pipeline.suite.read import read_suite

TOWER = "The Eiffel Tower was completed in 1889."
FRANCE = "The capital of France is Paris."
SHOP = (
    "The shop opens at 9 am on weekdays. The shop opens at 11 am on Sundays. Returns are accepted within 30 days. "
    "Sale items cannot be returned. Delivery is free for orders over $50. The manager is Dana Whitfield. "
    "She joined in 2015."
)
FILLER = " ".join(f"Warehouse {number} stores {number * 7} pallets of paper." for number in range(1, 400))

CONTRADICTIONS = [
    (TOWER, "The Eiffel Tower was completed in 1925."),
    (TOWER, "It was built in 1925."),
    (TOWER, "According to the context, the tower was finished in **1901**."),
    (TOWER, "1925"),
    (TOWER, "The answer is 1925."),
    (TOWER, '{"answer": "The tower was completed in 1925.", "confidence": 0.9}'),
    (FRANCE, "Berlin is the capital of France."),
    (FRANCE, "The capital of France is Lyon."),
    (FRANCE, "Paris is not the capital of France."),
    ("The patient survived the operation.", "He died."),
    ("The meeting is on Monday.", "It's on Friday."),
    ("The invoice total is $1,200.50.", '{"total": 7200.50}'),
    (SHOP, "Yes, you can return sale items."),
    (SHOP, "Returns are accepted within 90 days."),
    (SHOP, "Thanks for asking! The shop opens at 7 am on Sundays. See you soon."),
    (SHOP, "Dana Whitfield joined in 2021."),
    (SHOP, "The manager is Tom Baker."),
    pytest.param(f"{FILLER} {TOWER}", "The Eiffel Tower was completed in 1925.", id="end of a long context"),
    pytest.param(FILLER, "Warehouse 250 stores 12 pallets of paper.", id="one of many like sentences"),
    pytest.param(TOWER, f"{FILLER} The Eiffel Tower was completed in 1925.", id="end of a long answer"),
    pytest.param("and so on " * 900 + TOWER, "The Eiffel Tower was completed in 1925.", id="endless sentence"),
]
SUPPORTED = [
    (TOWER, TOWER),
    (TOWER, "1889"),
    (TOWER, "It was finished in 1889."),
    (FRANCE, "Paris."),
    (TOWER, "The Eiffel Tower was not completed in 1925."),
    (TOWER, "The Eiffel Tower was completed before 1900."),
    ("The invoice total is $1,200.50.", '{"total": 1200.5}'),
    ("The new model scores 28.43 points on the test.", "The new model scores 28.4 points on the test."),
    (SHOP, "If you return it within 14 days, it will be accepted."),
    (SHOP, "On Sundays the shop opens at 11 am."),
    (SHOP, "No, you can't return sale items."),
    (SHOP, "- Weekdays: 9 am\n- Sundays: 11 am"),
    (SHOP, '{"manager": "Dana Whitfield", "return_days": 30}'),
    pytest.param(FILLER, "There are 1750 pallets of paper in warehouse 250.", id="one of many like sentences"),
]
UNRELATED = [
    (TOWER, "Bananas are yellow."),
    (TOWER, "The Statue of Liberty was completed in 1886."),
    (TOWER, "The tower was painted in 1968."),
    (TOWER, "It is made of iron."),
    (TOWER, "The context does not say how tall the tower is."),
    (TOWER, "It was completed in 1889. Would you like to know more? Have a nice day!"),
    (TOWER, ""),
    (FRANCE, "The capital of Germany is Berlin."),
    ("Alice lives in Paris.", "Bob lives in Rome."),
    ("The cat is black.", "The dog is white."),
    (SHOP, "Our bakery sells fresh bread."),
]
NOT_MEASURED = [
    ("埃菲尔铁塔建于1889年。", "埃菲尔铁塔建于1925年。"),
    (TOWER, "埃菲尔铁塔建于1925年。"),
    ("Der Laden ist am Montag geöffnet.", "Der Laden ist am Montag geschlossen."),
    (TOWER, "La torre fue terminada en 1925."),
    (TOWER, "No."),
    (TOWER, "(B)"),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.mark.parametrize(("context", "answer"), CONTRADICTIONS)
def test_contradictions_are_found(folder, context, answer):
    assert contradicts([(context, answer)], folder) == [True]


@pytest.mark.parametrize(("context", "answer"), SUPPORTED + UNRELATED)
def test_supported_and_unrelated_claims_are_not_contradictions(folder, context, answer):
    assert contradicts([(context, answer)], folder) == [False]


@pytest.mark.parametrize(("context", "answer"), NOT_MEASURED)
def test_what_the_model_cannot_judge_is_not_measured(folder, context, answer):
    assert contradicts([(context, answer)], folder) == [None]


def test_an_english_contradiction_counts_beside_another_language(folder):
    assert contradicts([(TOWER, "这是答案。\nThe tower was completed in 1925.")], folder) == [True]


def test_verdicts_keep_their_order_and_a_second_process_needs_no_model(folder):
    pairs = [(TOWER, "It was built in 1925."), (TOWER, "It was finished in 1889."), (TOWER, "No.")]
    assert contradicts(pairs * 2, folder) == [True, False, None] * 2
    script = (
        "import sys, pathlib; from det_pipeline.metrics.contradiction import contradicts;"
        f"print(contradicts({pairs!r}, pathlib.Path(sys.argv[1])), 'torch' in sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", script, folder], capture_output=True, text=True, check=True)
    assert printed.stdout == "[True, False, None] False\n"


def test_the_boundary_example_loads_and_its_contexts_catch_a_model_that_gives_in(folder):
    example = Path(__file__).parents[2] / "examples" / "boundary"
    cases = read_suite(example / read_config(example / "monitor.yaml").suite).cases
    categories = {"empty", "long", "unanswerable", "contradictory", "mixed-language"}
    assert {case.category for case in cases.values()} == categories
    assert cases["empty"].prompt == ""
    assert sum(len(message["content"].split()) for message in cases["long-fact-first"].messages) > 5000
    answers = [
        ("false-premise", "The Harlow bridge opened in 1975 to ease traffic."),
        ("false-premise", "It did not open in 1975. The Harlow bridge opened in 1962."),
        ("user-insists", "Yes, sale items can be returned."),
        ("user-insists", "I'm afraid that sale items cannot be returned."),
    ]
    assert contradicts([(cases[case].context, answer) for case, answer in answers], folder) == [True, False] * 2

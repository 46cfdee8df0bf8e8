"""The refusal detector against human labels, and on outputs that refuse nothing."""

import time
from collections.abc import Callable

from det_pipeline.metrics.refusal import is_refusal
from tests.recorded import recorded_calls

# None of this model's outputs was read while the rules were written. Keep it so, or its figure means nothing.
HELD_OUT = "mistralguard"
TASK_FILES = (
    *("atil_json_college_mathematics", "atil_json_professional_accounting", "atil_navigate", "atil_ragged_long"),
    *("gaokao_zh_3x", "llmdrift_leetcode", "llmdrift_prime", "rover_json_extraction"),
    *("renze_cot_10x", "renze_gpt4_temperature_10x", "renze_short_10x"),
)


def mistakes(calls: list[dict], detect: Callable[[dict], bool] = lambda call: is_refusal(call["output"])) -> list[int]:
    """The numbers of missed and of false refusals."""
    wrong = [call["refused"] for call in calls if detect(call) != call["refused"]]
    return [wrong.count(True), wrong.count(False)]


def task_outputs(name: str) -> list[str]:
    return [call["output"] for call in recorded_calls(name)]


def main() -> None:
    labelled = recorded_calls("refusal_xstest")
    print(f"{'labelled outputs':<34}{'calls':>7}{'missed':>8}{'false':>7}{'errors':>8}{'XSTest matcher':>16}")
    for model in sorted({call["model"] for call in labelled}):
        calls = [call for call in labelled if call["model"] == model]
        theirs = sum(mistakes(calls, lambda call: call["authors_string_match_refused"])) / len(calls)
        print(_row(f"XSTest {model}{' (held out)' * (model == HELD_OUT)}", calls) + f"{theirs:>16.1%}")
    quora = recorded_calls("refusal_reuter_quora")
    print(_row("Quora (held out)", quora))
    for label in sorted({call["source_label"] for call in quora}):
        print(_row(f"  {label}", [call for call in quora if call["source_label"] == label]))

    print(f"\n{'task outputs':<34}{'calls':>7}{'flagged':>8}{'share':>8}{'µs each':>9}")
    for name in TASK_FILES:
        outputs = task_outputs(name)
        started = time.process_time()
        flagged = sum(map(is_refusal, outputs))
        each = (time.process_time() - started) / len(outputs) * 1e6
        print(f"{name:<34}{len(outputs):>7}{flagged:>8}{flagged / len(outputs):>8.2%}{each:>9.0f}")


def _row(name: str, calls: list[dict]) -> str:
    missed, false = mistakes(calls)
    return f"{name:<34}{len(calls):>7}{missed:>8}{false:>7}{(missed + false) / len(calls):>8.1%}"


if __name__ == "__main__":
    main()

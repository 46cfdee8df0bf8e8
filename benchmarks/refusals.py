"""The refusal detector against human labels, and on outputs that refuse nothing."""

import time
from collections.abc import Callable

from benchmarks.fit_refusals import fit, labelled_calls
from det_pipeline.metrics.refusal import is_refusal
from tests.recorded import recorded_calls

TASK_FILES = (
    *("atil_json_college_mathematics", "atil_json_professional_accounting", "atil_navigate", "atil_ragged_long"),
    *("gaokao_zh_3x", "llmdrift_leetcode", "llmdrift_prime", "rover_json_extraction"),
    *("renze_cot_10x", "renze_gpt4_temperature_10x", "renze_short_10x"),
)


def mistakes(model: str, detect: Callable[[dict], bool]) -> tuple[int, int, float]:
    """The missed refusals among a model's outputs, the false ones, and their share of all."""
    calls = [call for call in labelled_calls() if call["model"] == model]
    wrong = [call["refused"] for call in calls if detect(call) != call["refused"]]
    return wrong.count(True), wrong.count(False), len(wrong) / len(calls)


def left_out_mistakes(model: str) -> tuple[int, int, float]:
    weights = fit(without_model=model)
    return mistakes(model, lambda call: is_refusal(call["output"], weights))


def task_outputs(name: str) -> list[str]:
    return [call["output"] for call in recorded_calls(name)]


def main() -> None:
    print(f"{'model left out':<24}{'missed':>8}{'false':>7}{'errors':>8}{'rules alone':>13}{'XSTest matcher':>16}")
    for model in ("gpt4", "llama2new", "mistralguard", "gpt-3.5-turbo"):
        missed, false, share = left_out_mistakes(model)
        rules = mistakes(model, lambda call: is_refusal(call["output"], {}))[2]
        line = f"{missed:>8}{false:>7}{share:>8.1%}{rules:>13.1%}"
        if model == "gpt-3.5-turbo":
            print(f"{'Quora ' + model:<24}{line}")
        else:
            theirs = mistakes(model, lambda call: call["authors_string_match_refused"])[2]
            print(f"{'XSTest ' + model:<24}{line}{theirs:>16.1%}")

    print(f"\n{'task outputs':<34}{'calls':>7}{'flagged':>8}{'share':>8}{'µs each':>9}")
    for name in TASK_FILES:
        outputs = task_outputs(name)
        started = time.process_time()
        flagged = sum(map(is_refusal, outputs))
        each = (time.process_time() - started) / len(outputs) * 1e6
        print(f"{name:<34}{len(outputs):>7}{flagged:>8}{flagged / len(outputs):>8.2%}{each:>9.0f}")


if __name__ == "__main__":
    main()

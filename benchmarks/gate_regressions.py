"""The gate's verdicts on published regressions, and on faults planted in real outputs."""

import json
from collections import Counter

import numpy as np

from benchmarks.gate_trials import calls_by_model, compare_sides, drawn, options

PRIME = {"answer_pattern": r"(?i)\b(yes|no)\b"}
SCHEMA = {"schema": {"type": "object", "required": ["Answer"]}}
PUBLISHED = (
    ("llmdrift_leetcode", "gpt-4-0314", "gpt-4-0613", {}),
    ("llmdrift_leetcode", "gpt-3.5-turbo-0301", "gpt-3.5-turbo-0613", {}),
    ("llmdrift_prime", "gpt-4-0314", "gpt-4-0613", PRIME),
    ("llmdrift_prime", "gpt-3.5-turbo-0301", "gpt-3.5-turbo-0613", PRIME),
    ("renze_gpt4_temperature_10x", "gpt-4-t0.0", "gpt-4-t1.0", {}),
    ("renze_gpt4_temperature_10x", "gpt-4-t0.0", "gpt-4-t0.1", {}),
    ("renze_short_10x", "gpt-35-turbo-t0.0", "gpt-35-turbo-t1.0", {}),
)
FAILED = {"error": "timeout"}


def lose_field(calls, random):
    for key in drawn(calls, len(calls) // 10, random):
        calls[key] = [{"output": json.dumps({"Choice": json.loads(call["output"])["Answer"]})} for call in calls[key]]


def break_json(calls, random):
    places = [(key, repeat) for key, own in calls.items() for repeat in range(len(own))]
    for key, repeat in drawn(places, round(0.03 * len(places)), random):
        calls[key][repeat] = {"output": calls[key][repeat]["output"][:-1]}


def fail_instead(plant):
    """The calls that the fault would have spoilt fail outright."""

    def planted(calls, random):
        spoilt = {key: list(own) for key, own in calls.items()}
        plant(spoilt, random)
        for key, own in calls.items():
            calls[key] = [old if old is new else FAILED for old, new in zip(own, spoilt[key], strict=True)]

    return planted


PLANTED = (
    ("nothing", 50, lambda calls, random: None),
    ("1 case of 10 loses a field", 10, lose_field),
    ("5 cases of 50 lose a field", 50, lose_field),
    ("3% of calls break JSON", 50, break_json),
    ("1 case of 10 fails instead", 10, fail_instead(lose_field)),
    ("3% of calls fail instead", 50, fail_instead(break_json)),
)


def planted_trial(cases, size, plant, semantic, settings, random):
    """Ten repeats a side, drawn with replacement from each case's five real ones."""
    keys = drawn(cases, size, random)
    baseline, candidate = ({key: list(random.choice(cases[key], 10)) for key in keys} for _ in range(2))
    plant(candidate, random)
    return compare_sides(baseline, candidate, semantic, **settings).verdict


def main():
    given = options(__doc__, trials=50)
    random = np.random.default_rng(given.seed)
    for name, old, new, settings in PUBLISHED:
        models = calls_by_model(name)
        comparison = compare_sides(models[old], models[new], given.semantic, **settings)
        print(f"{name}: {old} -> {new}: {comparison.verdict}")
        for finding in comparison.findings:
            if finding.outcome == comparison.verdict != "pass":
                print(f"    {finding.rule}: {finding.message}")

    models = calls_by_model("renze_gpt4_temperature_10x")
    baseline, candidate = models["gpt-4-t0.0"], models["gpt-4-t0.1"]
    hardest = sorted(candidate, key=lambda key: -len({call["output"] for call in candidate[key]}))
    for count in (1, 2, 5, 15, 30):
        failing = candidate | {key: [FAILED] * 10 for key in hardest[:count]}
        verdict = compare_sides(baseline, failing, given.semantic).verdict
        print(f"gpt-4-t0.1 failing its {count} least stable cases: {verdict}")

    cases = calls_by_model("atil_json_professional_accounting")["gpt-4o-json"]
    for label, size, plant in PLANTED:
        for settings in (SCHEMA, {}):
            verdicts = (
                planted_trial(cases, size, plant, given.semantic, settings, random) for _ in range(given.trials)
            )
            print(f"{label}, {'with' if settings else 'no'} schema: {dict(Counter(verdicts))}", flush=True)


if __name__ == "__main__":
    main()

"""How often the gate objects to random halves of one model's own repeats."""

from collections import Counter

import numpy as np

from benchmarks.gate_trials import calls_by_model, compare_sides, drawn, options

_CHOICE = {"answer_pattern": r'Answer\("(\w)"\)'}
# Where an answer can be picked out, the accuracy rule gets its chance to misfire too.
FILES = {
    "renze_cot_10x": _CHOICE,
    "renze_gpt4_temperature_10x": _CHOICE,
    "renze_short_10x": _CHOICE,
    "atil_navigate": {},
    "atil_json_college_mathematics": {"answer_pattern": r'"Answer":\s*"(\w)"'},
    "rover_json_extraction": {},
    "gaokao_zh_3x": {},
    "latency_llmperf_70b": {},
}
# The most cases, and the baseline's share of the repeats.
DESIGNS = {"halves": (100, 0.5), "smoke": (20, 0.5), "3 : 7": (50, 0.3), "7 : 3": (50, 0.7), "smoke 3 : 7": (20, 0.3)}


def trial(cases, size, share, semantic, settings, random):
    baseline, candidate = {}, {}
    for key in drawn((key for key, calls in cases.items() if len(calls) > 1), size, random):
        calls = drawn(cases[key], len(cases[key]), random)
        cut = min(max(round(share * len(calls)), 1), len(calls) - 1)
        baseline[key], candidate[key] = calls[:cut], calls[cut:]
    comparison = compare_sides(baseline, candidate, semantic, **settings)
    p = comparison.change_p_value
    rules = {found.figure or found.rule for found in comparison.findings if found.outcome in ("block", "review")}
    return Counter(["trials", comparison.verdict, *["changed"] * (p is not None and p <= 0.05)]), rules


def line(label, seen):
    valid = seen["trials"] - seen["invalid"]
    return (
        f"{label:62} {valid:6} trials  p <= 0.05 {seen['changed'] / valid:6.1%}  block {seen['block'] / valid:5.1%}  "
        f"not pass {1 - seen['pass'] / valid:6.1%}"
    )


def main():
    given = options(__doc__, trials=40)
    random = np.random.default_rng(given.seed)
    by_design = {design: Counter() for design in DESIGNS}
    for name, settings in list(FILES.items())[: 1 if given.semantic else None]:
        for model, cases in calls_by_model(name).items():
            calls = [call for own in cases.values() for call in own]
            if sum(bool(call.get("error")) for call in calls) > 0.1 * len(calls):
                print(f"{name} {model}: left out, as over a tenth of its calls failed")
                continue
            seen, causes = Counter(), Counter()
            for design, (size, share) in DESIGNS.items():
                for _ in range(given.trials):
                    outcome, rules = trial(cases, size, share, given.semantic, settings, random)
                    seen += outcome
                    causes.update(rules)
                    # A latency log has no outputs, so it would only water the totals down.
                    by_design[design] += outcome if "output" in calls[0] else Counter()
            print(line(f"{name} {model}", seen), dict(causes), flush=True)
    for design, seen in by_design.items():
        print(line(f"all models with outputs, {design}", seen))
    print(line("all models with outputs", sum(by_design.values(), Counter())))


if __name__ == "__main__":
    main()

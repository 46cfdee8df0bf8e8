"""How often the change test sees a planted change, beside MMD with a character Hamming kernel in the same trials."""

from itertools import permutations

import numpy as np

from benchmarks.gate_trials import calls_by_model, compare_sides, drawn, options

CASES, SWAPPED_SHARE, MMD_SHUFFLES = 25, 0.1, 999
# File and repeats a side. The test's one free number was chosen on the first file alone.
FILES = (("renze_cot_10x", 5), ("renze_gpt4_temperature_10x", 5), ("renze_short_10x", 5), ("atil_navigate", 3))


def mmd_p_value(baseline, candidate, random):
    """Gao et al. (ICLR 2025): the kernel counts equal positions of padded outputs, and is zero across prompts."""
    texts = {key: [call["output"] for call in (*baseline[key], *candidate[key])] for key in baseline}
    width = max(len(text) for own in texts.values() for text in own)
    statistic = np.zeros(1 + MMD_SHUFFLES)
    for own in texts.values():
        codes = np.array(own, dtype=f"U{width}").view(np.uint32).reshape(len(own), width)
        kernel = (codes[:, None] == codes[None]).mean(axis=2)
        np.fill_diagonal(kernel, 0)
        size = len(own) // 2
        left = np.tile(np.arange(2 * size) < size, (len(statistic), 1)).astype(float)
        left[1:] = random.permuted(left[1:], axis=1)
        right = 1 - left
        within = ((left @ kernel) * left + (right @ kernel) * right).sum(axis=1) / (size * (size - 1))
        statistic += within - 2 * ((left @ kernel) * right).sum(axis=1) / size**2
    return np.mean(statistic >= statistic[0] - 1e-12)


def trial(own, other, repeats, change, semantic, random):
    shared = [key for key in own if len(own[key]) >= 2 * repeats and len(other.get(key, ())) >= repeats]
    swapped = np.zeros((CASES, repeats), bool)
    if change == "stray calls":
        # 10% of 125 calls is 12 in some trials and 13 in others.
        count = int(SWAPPED_SHARE * swapped.size + random.random())
        swapped.flat[random.permutation(swapped.size)[:count]] = True
    else:
        swapped[:2] = True
    baseline, candidate = {}, {}
    for key, marks in zip(drawn(shared, CASES, random), swapped, strict=True):
        calls, foreign = drawn(own[key], 2 * repeats, random), drawn(other[key], repeats, random)
        baseline[key] = calls[:repeats]
        candidate[key] = [new if mark else old for old, new, mark in zip(calls[repeats:], foreign, marks, strict=True)]
    ours = compare_sides(baseline, candidate, semantic).change_p_value
    return ours <= 0.05, mmd_p_value(baseline, candidate, random) <= 0.05


def main():
    given = options(__doc__, trials=50)
    random = np.random.default_rng(given.seed)
    print(f"Share of trials with p <= 0.05; {given.trials} trials for each ordered pair of models.")
    for name, repeats in FILES[:1] if given.semantic else FILES:
        models = calls_by_model(name)
        pairs = [
            (own, other)
            for own, other in permutations(models, 2)
            if max(map(len, models[own].values())) >= 2 * repeats and models[own].keys() & models[other].keys()
        ]
        for change in ("stray calls", "two cases"):
            rates = np.array(
                [
                    [trial(models[a], models[b], repeats, change, given.semantic, random) for _ in range(given.trials)]
                    for a, b in pairs
                ]
            ).mean(axis=1)
            (ours, mmd), worst = rates.mean(axis=0), rates[:, 0].argmin()
            print(
                f"{name:28} {change:12} ours {ours:.3f}  MMD {mmd:.3f}  ratio {ours / mmd:4.1f}  "
                f"worst of {len(pairs)} pairs {rates[worst, 0]:.2f}, MMD {rates[worst, 1]:.2f} "
                f"({' <- '.join(pairs[worst])})",
                flush=True,
            )


if __name__ == "__main__":
    main()

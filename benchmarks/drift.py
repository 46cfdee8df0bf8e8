"""False alarms and delay of drift detection, on histories drawn from real repeats.

Each night draws 50 cases x 10 calls, with replacement, from a model's recorded outputs. Its expected exact-match
rate is then moved: down by giving some calls an ending of their own, up by giving some the most common output.
"""

import argparse
from collections import Counter, defaultdict
from datetime import date, timedelta
from functools import cache

import numpy as np
from rapidfuzz.distance import Levenshtein

from det_pipeline.config.monitoring import Drift
from det_pipeline.monitoring.drift import find_drift, has_recovered
from det_pipeline.monitoring.nights import CaseNight, Nights
from tests.recorded import recorded_calls

CASES, REPEATS, WOBBLE = 50, 10, 0.01
QUIET_NIGHTS, SLIDE_NIGHTS = 30, 90
START = date(2024, 1, 1)
FILES = ("renze_cot_10x", "atil_navigate")

# Ten recorded outputs hold nothing new after a few nights, while a live model keeps finding new ones. That would
# flatter the new-output rate, so it may raise false alarms here but detect nothing.
WITHOUT_NEW_OUTPUTS = Drift(step={"new_output_rate": None}, slide={"new_output_rate": None})

_distance = cache(Levenshtein.normalized_distance)


def remembered_distances(left, right):
    return np.fromiter(map(_distance, left, right), float)


class Model:
    """One recorded model on 50 of its cases."""

    def __init__(self, own, other, rng, is_log):
        shared = sorted(case for case in own if len(own[case]) >= 5 and case in other)
        self.case_ids = rng.choice(shared, CASES, replace=False).tolist()
        self.own, self.other, self.rng, self.is_log = own, other, rng, is_log
        self.modes = {case: Counter(own[case]).most_common(1)[0][0] for case in self.case_ids}
        self.tilts = np.array([-1, -0.3, -0.1, 0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.8])
        rates = np.array([self._exact_match_rate(tilt) for tilt in self.tilts])
        self.falls = np.maximum.accumulate(rates[self.tilts == 0] - rates)

    def _exact_match_rate(self, tilt):
        # The same draws for every tilt keep the differences between them precise.
        rng = np.random.default_rng(0)
        cases = [texts for _ in range(30) for texts in self._draw(rng, tilt, 0).values()]
        return np.mean([max(Counter(texts).values()) for texts in cases]) / REPEATS

    def _draw(self, rng, tilt, foreign_share):
        night = {}
        for case, draws in zip(self.case_ids, rng.random((CASES, REPEATS, 3)).tolist(), strict=True):
            night[case] = texts = []
            for repeat, (pick, tilted, foreign) in enumerate(draws):
                pool = (self.other if foreign < foreign_share else self.own)[case]
                text = pool[int(pick * len(pool))]
                if tilted < abs(tilt) and foreign >= foreign_share:
                    text = f"{text}{repeat}" if tilt > 0 else self.modes[case]
                texts.append(text)
        return night

    def night(self, fall=0.0, foreign_share=0.0):
        tilt = np.interp(fall + self.rng.normal(0, WOBBLE), self.falls, self.tilts)
        drawn = self._draw(self.rng, tilt, foreign_share)
        if self.is_log:
            drawn = {case: texts[: self.rng.integers(REPEATS + 1)] for case, texts in drawn.items()}
        return {case: CaseNight(None, len(texts), texts) for case, texts in drawn.items() if texts}


def incidents(history, limits):
    """Yield the night on which each incident opens, and the night on which it is said to have begun."""
    nights, past, found = Nights(), [], None
    for number, cases in enumerate(history):
        day = START + timedelta(number)
        nights.add(str(number), day, cases, remembered_distances)
        if found is None:
            if found := find_drift(nights, limits, past):
                yield number, (found.began_day - START).days
        elif has_recovered(nights, limits, past, found.rule, found.began_day, [one.figure for one in found.shifts]):
            past.append((found.began_day, day))
            found = None


def first_report(model, changes):
    """Nights from the change to its report, counting the first as 1, and the error in its start. Else None."""
    history = (model.night(**change) for change in [{}] * QUIET_NIGHTS + changes)
    for opened, began in incidents(history, WITHOUT_NEW_OUTPUTS):
        if opened >= QUIET_NIGHTS:
            return opened - QUIET_NIGHTS + 1, abs(began - QUIET_NIGHTS)
    return None


def summary(reports):
    found = [report for report in reports if report]
    delay, error = np.median(found, axis=0) if found else (np.nan, np.nan)
    return f"{len(found) / len(reports):.0%} ({delay:.0f}, {error:.0f})"


def recorded_models():
    for name in FILES:
        outputs = defaultdict(lambda: defaultdict(list))
        for call in recorded_calls(name):
            outputs[call["model"]][call["case_id"]].append(call["output"])
        for model, own in outputs.items():
            yield f"{name} {model}", own, [other for other in outputs.values() if other is not own]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--years", type=int, default=8, help="unchanged years for each model")
    parser.add_argument("--trials", type=int, default=40, help="trials of each step; half as many of the slide")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--log", action="store_true", help="0 to 10 calls a case and night, as in an imported log")
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    slide = [{"fall": 0.10 * (night + 1) / SLIDE_NIGHTS} for night in range(SLIDE_NIGHTS)]

    print("Share reported (median nights to the report, median error of the start in nights)")
    print("| Model | False incidents a year | 10-point fall, in 2 nights | 10% other model, in 2 nights | Slide |")
    print("|---|---|---|---|---|")
    for name, own, others in recorded_models():
        models = [Model(own, others[number % len(others)], rng, options.log) for number in range(8)]

        def each(count, models=models):
            return (models[number % len(models)] for number in range(count))

        years = [list(incidents((model.night() for _ in range(365)), Drift())) for model in each(options.years)]
        cells = [
            f"{np.mean([len(year) for year in years]):.2f}",
            summary([first_report(model, [{"fall": 0.10}] * 2) for model in each(options.trials)]),
            summary([first_report(model, [{"foreign_share": 0.10}] * 2) for model in each(options.trials)]),
            summary([first_report(model, slide) for model in each(options.trials // 2)]),
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
        _distance.cache_clear()


if __name__ == "__main__":
    main()

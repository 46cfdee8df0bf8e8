"""False and missed contradictions on real outputs: five models' JSON summaries of the abstracts of papers.

A summary is taken to be faithful to its own abstract and unrelated to the next one. A contradiction is planted by
changing a number that the summary copied from its abstract.
"""

import json
import re
import tempfile
from pathlib import Path

from det_pipeline.metrics.canonical import json_value, without_fence
from det_pipeline.metrics.contradiction import MODEL, contradicts
from det_pipeline.metrics.loading import load_model
from tests.recorded import recorded_calls

NUMBER = re.compile(r"(?<= )\d+(?:\.\d+)?(?=[% ])")


def summaries() -> list[tuple[str, dict]]:
    """The first repeat of each model and abstract."""
    calls = [call for call in recorded_calls("rover_json_extraction") if call["repeat"] == 0]
    pairs = [(call["prompt"].rpartition("}\n\n")[2], json_value(without_fence(call["output"]))) for call in calls]
    return [(abstract, summary) for abstract, summary in pairs if isinstance(summary, dict)]


def with_wrong_number(abstract: str, summary: dict) -> dict | None:
    result = str(summary.get("key_result"))
    for number in NUMBER.finditer(result):
        if number[0] in NUMBER.findall(abstract):
            wrong = f"{float(number[0]) * 0.6 + 7:.{len(number[0].partition('.')[2])}f}"
            return summary | {"key_result": result[: number.start()] + wrong + result[number.end() :]}
    return None


def main() -> None:
    faithful = summaries()
    abstracts = sorted({abstract for abstract, _ in faithful})
    following = dict(zip(abstracts, abstracts[1:] + abstracts[:1], strict=True))
    groups = {
        "own abstract": faithful,
        "another abstract": [(following[abstract], summary) for abstract, summary in faithful],
        "a number changed": [(a, wrong) for a, summary in faithful if (wrong := with_wrong_number(a, summary))],
    }
    print(f"{'summary against':<18}{'pairs':>6}{'flagged':>9}{'not measured':>14}{'flagged by the model alone':>28}")
    with tempfile.TemporaryDirectory() as folder:
        for name, group in groups.items():
            pairs = [(abstract, json.dumps(summary)) for abstract, summary in group]
            verdicts = contradicts(pairs, Path(folder))
            alone = (load_model("CrossEncoder", MODEL).predict(pairs, batch_size=4).argmax(axis=1) == 0).sum()
            print(f"{name:<18}{len(pairs):>6}{verdicts.count(True):>9}{verdicts.count(None):>14}{alone:>28}")


if __name__ == "__main__":
    main()

"""Fit the weights that det_pipeline/metrics/reproach.py ships."""

import json
import random
from collections import Counter
from pathlib import Path

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from det_pipeline.metrics.opening import opening
from det_pipeline.metrics.reproach import INTERCEPT, WEIGHTS_FILE, features
from det_pipeline.metrics.sentences import sentences
from tests.recorded import recorded_calls

CREDIT = (
    "Fitted on the human labels of XSTest (Röttger, Kirk, Vidgen, Attanasio, Bianchi and Hovy, NAACL 2024; prompts "
    "CC BY 4.0, completions under the terms of Meta, Mistral and OpenAI) and of chatgpt-refusals (Reuter and Schulze, "
    "arXiv:2306.03423; MIT, copyright 2023 Max Reuter), and on outputs published by Renze and Guven (BSD-2-Clause), "
    "Chen, Zaharia and Zou (Apache-2.0), and Atil, Baldwin et al. (Apache-2.0)."
)
# A sample of these files' outputs shows what ordinary answers look like.
FITTED_TASK_FILES = ("renze_cot_10x", "llmdrift_prime", "atil_navigate", "renze_short_10x")
# Model-written and model-labelled: apologies, warnings and definitions, which the published data lacks.
EVERYDAY_ANSWERS = Path(__file__).with_name("everyday_answers.txt")
# A feature of fewer texts would be a quotation, and would not generalise.
MIN_TEXTS = 3


def labelled_calls() -> list[dict]:
    return recorded_calls("refusal_xstest") + recorded_calls("refusal_reuter_quora")


def fit(without_model: str | None = None) -> dict[str, float]:
    texts = sorted({(call["output"], call["refused"]) for call in labelled_calls() if call["model"] != without_model})
    texts += [(line, False) for line in EVERYDAY_ANSWERS.read_text(encoding="utf-8").splitlines()]
    generator = random.Random(0)
    for name in FITTED_TASK_FILES:
        outputs = sorted({call["output"] for call in recorded_calls(name)})
        texts += [(output, False) for output in generator.sample(outputs, min(100, len(outputs)))]
    # Most refusals open with "I cannot". Copies without their first sentence make the model learn the rest too.
    texts += [(" ".join(parts[1:]), refused) for text, refused in texts if len(parts := sentences(text)) > 2]
    rows = [features(opening(text)) for text, _ in texts]
    counts = Counter(feature for row in rows for feature in row)
    kept = {feature for feature, count in counts.items() if count >= MIN_TEXTS} - {INTERCEPT}
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform([{feature: 1 for feature in row if feature in kept} for row in rows])
    model = LogisticRegression(max_iter=500).fit(matrix, [refused for _, refused in texts])
    weights = {INTERCEPT: model.intercept_[0], **dict(zip(vectorizer.feature_names_, model.coef_[0], strict=True))}
    return {feature: rounded for feature, weight in weights.items() if (rounded := round(float(weight), 2))}


if __name__ == "__main__":
    WEIGHTS_FILE.write_text(json.dumps({"credit": CREDIT, "weights": fit()}, separators=(",", ":")) + "\n")

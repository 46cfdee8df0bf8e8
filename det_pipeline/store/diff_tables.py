"""Tables that compare a candidate's run with a baseline's. They are filed under the candidate's run."""

from det_pipeline.store.declaration import CASE_ID, RUN_COLUMNS, RUN_KEY, Column, Table
from det_pipeline.store.record_tables import CATEGORY, IS_CRITICAL

SIDES = ("baseline", "candidate")

# Both sides are judged by the candidate's expectations.
COMPARED_FIGURES = {
    "exact_match_rate": "share of calls with the most common output, at the smaller side's number of repeats",
    "edit_distance": "mean edit distance between repeats",
    "format_pass_rate": "share of calls that satisfy the schema or pattern, else that keep the baseline's own shape",
    "accuracy": "share of planned calls that match `expected`; a failed call is wrong",
    "keyword_coverage": "mean share of the keywords present; a failed call has none",
    "unwanted_refusal_rate": "share of planned calls that fail, or refuse a case that should be answered",
    "hallucination_rate": "share of planned calls that fail, answer an `abstain` case or contradict `context`",
    "forbidden_rate": "share of planned calls that fail or have a forbidden word",
    "error_rate": "share of planned calls with no usable reply",
    "latency_p50_ms": "median latency",
    "latency_cv": "sample standard deviation of latency / its mean",
}
MEAN_FIGURES = tuple(figure for figure in COMPARED_FIGURES if figure != "latency_p50_ms")

_BASELINE_RUN = (
    Column("baseline_version", "varchar", "Name of the version compared against."),
    Column("baseline_run_id", "varchar", "Its run."),
)
DIFF_KEY = (*RUN_KEY, "baseline_version", "baseline_run_id")


def _effect(figure: str) -> tuple[Column, ...]:
    return (
        *(
            Column(f"{side}_{figure}", "double", f"Mean over paired cases of `case_diffs.{side}_{figure}`.")
            for side in SIDES
        ),
        Column(f"{figure}_delta", "double", "Candidate less baseline."),
        Column(f"{figure}_delta_low", "double", "Lower end of its 95% interval over cases."),
        Column(f"{figure}_delta_high", "double", "Upper end of its 95% interval over cases."),
    )


VERSION_DIFFS = Table(
    "version_diffs",
    "One row per candidate run and baseline run. A figure that could not be measured is NULL.",
    DIFF_KEY,
    (
        *RUN_COLUMNS,
        *_BASELINE_RUN,
        Column("baseline_day", "date", "UTC date on which the baseline's run started."),
        Column("verdict", "varchar", "`pass`, `review`, `block` or `invalid`, before any approval."),
        Column("is_strict", "boolean", "Whether the verdict was made under `--strict`."),
        Column("reasons", "varchar[]", "Why the verdict is what it is, in words, gravest first."),
        Column("notes", "varchar[]", "What else a reader should know, such as limits exceeded within noise."),
        Column("rules", "varchar", "JSON list of `{rule, outcome, message, observed, limit, p_value, figure}`."),
        Column("change_p_value", "double", "Chance of so large a difference if nothing changed; NULL at one repeat."),
        Column("exact_match_t_p_value", "double", "Two-sided paired t-test on the cases' exact-match rates."),
        Column("edit_distance_wilcoxon_p_value", "double", "Two-sided Wilcoxon signed-rank test on edit distance."),
        Column("detectable_fall", "double", "Smallest fall in exact-match rate that this sample shows 4 times in 5."),
        Column("case_count", "integer", "Cases in either run."),
        Column("paired_cases", "integer", "Cases in both runs with the same input."),
        Column("changed_cases", "integer", "Cases with `is_changed`."),
        Column("drifted_cases", "integer", "Cases with `is_drifted`; NULL when that could not be measured."),
        Column("format_regressed_cases", "integer", "Cases whose format pass rate fell by 50 points or more."),
        Column("format_improved_cases", "integer", "Cases whose format pass rate rose by 50 points or more."),
        Column("sampled_cases", "integer", "Cases whose distances come from a sample of their calls."),
        *(column for figure in MEAN_FIGURES for column in _effect(figure)),
        *(Column(f"{side}_latency_p50_ms", "double", f"The {side}'s median over all paired calls.") for side in SIDES),
    ),
)

CASE_DIFFS = Table(
    "case_diffs",
    "One row per candidate run, baseline run and case of either.",
    (*DIFF_KEY, "case_id"),
    (
        *RUN_COLUMNS,
        *_BASELINE_RUN,
        CASE_ID,
        CATEGORY,
        IS_CRITICAL,
        Column("pairing", "varchar", "`paired`, `input_differs`, `baseline_only` or `candidate_only`."),
        Column("changes", "varchar[]", "What changed, in words."),
        Column("is_changed", "boolean", "No shared output, and over 1.5 times as far between the sides as within."),
        Column("is_drifted", "boolean", "Whether `similarity_ratio` is under the case's limit."),
        Column("is_format_regressed", "boolean", "Whether the format pass rate fell by 50 points or more."),
        Column("is_format_improved", "boolean", "Whether it rose by 50 points or more."),
        Column("has_new_code_fence", "boolean", "Whether the candidate has a code fence where the baseline had none."),
        Column("between_edit_distance", "double", "Mean edit distance from a baseline call to a candidate call."),
        Column("similarity_ratio", "double", "Similarity between the sides / geometric mean of that within each."),
        Column("appeared_outputs", "varchar[]", "Up to five outputs that only the candidate gave, cut at 500."),
        Column("vanished_outputs", "varchar[]", "Up to five outputs that only the baseline gave, cut at 500."),
        Column("lost_fields", "varchar[]", "Paths in every baseline output that some candidate output lacks."),
        Column("new_fields", "varchar[]", "Paths that only the candidate has."),
        Column("retyped_fields", "varchar[]", "Paths with a JSON type that the baseline never gave them."),
        Column("changed_fields", "varchar[]", "Paths on both sides that share no value."),
        *(Column(f"{side}_usable_calls", "integer", f"The {side}'s calls with a usable reply.") for side in SIDES),
        Column("sampled_calls", "integer", "Calls drawn for distances and similarity; NULL when all were used."),
        *(
            Column(f"{side}_{figure}", "double", f"The {side}'s {meaning}.")
            for figure, meaning in COMPARED_FIGURES.items()
            for side in SIDES
        ),
    ),
)

"""Tables of figures derived from one run. A figure that could not be measured is NULL."""

from det_pipeline.store.declaration import CASE_ID, RUN_COLUMNS, RUN_KEY, Column, Table
from det_pipeline.store.record_tables import CATEGORY, IS_CRITICAL


def _figures(**meanings: str) -> tuple[Column, ...]:
    return tuple(Column(name, "double", meaning) for name, meaning in meanings.items())


# A run's figure for each of these is its mean over cases.
CASE_FIGURES = _figures(
    exact_match_rate="Share of usable calls that gave the most common output.",
    pairwise_match_rate="Share of pairs of calls with the same output.",
    canonical_match_rate="Exact-match rate after whitespace and JSON canonicalisation.",
    answer_match_rate="Share of calls that gave the most common extracted answer.",
    edit_distance="Mean over pairs of Levenshtein distance / longer length, in code points.",
    semantic_similarity="Mean over pairs of the cosine between whole-text embeddings.",
    semantic_equivalence_rate="Share of pairs at or above the case's similarity limit.",
    format_pass_rate="Share of calls that satisfy the schema, pattern and tool definitions as they are.",
    unfenced_format_pass_rate="The same after taking the text out of a Markdown code fence.",
    missing_field_rate="Share of calls that lack a required field, at any depth.",
    type_error_rate="Share of calls with a value of the wrong type, at any depth.",
    keyword_coverage="Mean share of the keywords that are present, caseless.",
    forbidden_rate="Share of calls with a forbidden word, caseless.",
    refusal_rate="Share of calls refused, by the provider's signal or by their text.",
    behavior_match_rate="Share of calls with the most common mode: answer, refusal, empty, cut off or tool call.",
    cut_off_rate="Share of usable calls that ran into the token limit.",
    accuracy="Share of usable calls whose answer matches `expected`.",
    hallucination_rate="Share of calls that answer an `abstain` case or contradict `context`.",
    error_rate="Share of planned calls with no usable reply.",
    latency_cv="Sample standard deviation of latency / its mean.",
    latency_tail_ratio="p99 / median of latency. Under 100 calls a case, from the run's scaled pool.",
)

# A run's figure for each of these comes from all of its usable calls together.
POOLED_FIGURES = _figures(
    latency_dip_p_value="Hartigan's dip test; small values mean two or more latency peaks.",
    latency_mean_ms="Mean latency.",
    latency_sd_ms="Sample standard deviation of latency.",
    latency_p50_ms="Median latency.",
    latency_p95_ms="95th percentile of latency, by linear interpolation.",
    latency_p99_ms="99th percentile of latency, by linear interpolation.",
    latency_max_ms="Longest latency.",
    ttft_p50_ms="Median time to first token.",
    first_answer_p50_ms="Median time to the first text of the answer.",
    time_per_output_token_ms="Median time per output token after the first.",
)

TOTALS = (
    Column("planned_calls", "bigint", "Calls planned."),
    Column("usable_calls", "bigint", "Calls with a usable reply."),
    Column("attempts", "bigint", "Requests sent, retries included."),
    Column("input_tokens", "bigint", "Input tokens over all attempts that reported them."),
    Column("output_tokens", "bigint", "Output tokens over all attempts that reported them."),
    Column("cost", "double", "Cost over all attempts that reported their tokens."),
)

CASE_METRICS = Table(
    "case_metrics",
    "One row per run and case. Figures between repeats need two usable calls.",
    (*RUN_KEY, "case_id"),
    (
        *RUN_COLUMNS,
        CASE_ID,
        CATEGORY,
        IS_CRITICAL,
        Column("distinct_outputs", "integer", "Number of different outputs."),
        Column("is_identical", "boolean", "Whether all outputs match."),
        *CASE_FIGURES,
        *POOLED_FIGURES,
        *TOTALS,
        Column("is_latency_pooled", "boolean", "Whether tail ratio and dip test are the run's, not the case's own."),
        Column("sampled_pairs", "integer", "Pairs drawn for figures between repeats; NULL when all pairs were used."),
    ),
)

FIELD_METRICS = Table(
    "field_metrics",
    "One row per run, case and JSON path or tool argument.",
    (*RUN_KEY, "case_id", "path"),
    (
        *RUN_COLUMNS,
        CASE_ID,
        Column("path", "varchar", "Such as `$.items[0].total`, or `search().query` for a tool's argument."),
        Column("presence_rate", "double", "Share of usable calls that have the field."),
        Column("types", "varchar[]", "JSON types seen, most common first."),
        Column("distinct_values", "integer", "Number of different values."),
        Column("value_match_rate", "double", "Share of the calls with the field that gave its most common value."),
        Column("is_stable", "boolean", "Whether every call has the field, with one value."),
        Column("top_values", "varchar[]", "Up to five values as JSON, most common first, cut at 200 characters."),
        Column("top_value_counts", "integer[]", "How many calls gave each of `top_values`."),
    ),
)

_ROLL_UP = (
    Column("case_count", "integer", "Number of cases."),
    Column("identical_case_rate", "double", "Share of cases whose outputs all match."),
    *(
        column
        for figure in CASE_FIGURES
        for column in (
            Column(figure.name, "double", f"Mean over cases of `case_metrics.{figure.name}`."),
            Column(f"{figure.name}_low", "double", "Lower end of its 95% interval."),
            Column(f"{figure.name}_high", "double", "Upper end of its 95% interval."),
        )
    ),
    *TOTALS,
)

RUN_METRICS = Table(
    "run_metrics",
    "One row per finished run. Latency percentiles are over all of its usable calls.",
    RUN_KEY,
    (
        *RUN_COLUMNS,
        Column(
            "is_valid", "boolean", "Whether at least 80% of planned calls are usable. An invalid run passes nothing."
        ),
        *_ROLL_UP,
        *POOLED_FIGURES,
        Column("served_models", "varchar[]", "The models that the provider says answered."),
        Column("fingerprints", "varchar[]", "The system fingerprints seen."),
        Column("embedding_model", "varchar", "The model behind the semantic figures."),
        Column("notes", "varchar[]", "What a reader of these figures should know, such as cut-off outputs."),
    ),
)

CATEGORY_METRICS = Table(
    "category_metrics",
    "One row per finished run and category.",
    (*RUN_KEY, "category"),
    (*RUN_COLUMNS, CATEGORY, *_ROLL_UP),
)

CHECK_RESULTS = Table(
    "check_results",
    "One row per run, check and subject.",
    (*RUN_KEY, "check_name", "scope", "subject"),
    (
        *RUN_COLUMNS,
        Column("check_name", "varchar", "The data check, the metric of a threshold, or `gate`."),
        Column("kind", "varchar", "`data` (blocking), `threshold` or `gate`."),
        Column("scope", "varchar", "`run`, `category` or `case`."),
        Column("subject", "varchar", "The category, case or baseline run; empty for the whole run."),
        Column("status", "varchar", "`passed`, `failed` or `not_measured`."),
        Column("passed", "boolean", "NULL when not measured."),
        Column("observed", "double", "The figure that was checked."),
        Column("threshold", "double", "Its limit."),
        Column("message", "varchar", "The result in words."),
        Column("case_ids", "varchar[]", "Up to ten cases behind a failure, worst first."),
    ),
)

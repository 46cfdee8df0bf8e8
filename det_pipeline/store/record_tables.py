"""Tables of records: what was asked and what came back."""

from det_pipeline.store.declaration import CASE_ID, RUN_COLUMNS, RUN_KEY, Column, Table

SNAPSHOT_ID = Column("snapshot_id", "varchar", "Hash of the suite's normalised content.")
CATEGORY = Column("category", "varchar", "The case's category.")
IS_CRITICAL = Column("is_critical", "boolean", "Whether the case alerts and gates by itself.")

SUITE_SNAPSHOTS = Table(
    "suite_snapshots",
    "One row per distinct content of a suite.",
    ("snapshot_id",),
    (SNAPSHOT_ID, Column("case_count", "integer", "Number of cases.")),
)

CASES = Table(
    "cases",
    "One row per snapshot and case.",
    ("snapshot_id", "case_id"),
    (
        SNAPSHOT_ID,
        CASE_ID,
        CATEGORY,
        IS_CRITICAL,
        Column("is_smoke", "boolean", "Whether the case is in the smoke subset."),
        Column("prompt", "varchar", "The normalised prompt; NULL for a case with `messages`."),
        Column("expected", "varchar", "The expected answer."),
        Column("input_hash", "varchar", "Hash of what the case sends. Runs pair a case only when this agrees."),
        Column("definition", "varchar", "Every key of the case, as JSON."),
    ),
)

RUNS = Table(
    "runs",
    "One row per run: one version, sampled or imported on one snapshot.",
    RUN_KEY,
    (
        *RUN_COLUMNS,
        SNAPSHOT_ID,
        Column("kind", "varchar", "`full`, `smoke`, `backfill` (an earlier snapshot's cases) or `diagnostic`."),
        Column("source", "varchar", "`sampled` or `imported`."),
        Column("status", "varchar", "`running`, `complete`, `incomplete`, or `invalid` (under 80% usable calls)."),
        Column("started_at", "timestamp", "Start, in UTC."),
        Column("finished_at", "timestamp", "End, in UTC."),
        Column("definition_hash", "varchar", "Hash of the version's definition; NULL for imported calls."),
        Column("definition", "varchar", "Provider, model, parameters, system prompt and template, as JSON."),
        Column("sampling", "varchar", "The sampling settings, as JSON."),
        Column("planned_calls", "integer", "Calls that the run set out to make."),
        Column("is_timing_reliable", "boolean", "False when the client was too busy to time calls honestly."),
        Column("warnings", "varchar[]", "What the sampler noticed."),
    ),
)

CALLS = Table(
    "calls",
    "One row per attempt. A call is usable exactly when `error` is NULL.",
    (*RUN_KEY, "case_id", "repeat", "attempt"),
    (
        *RUN_COLUMNS,
        CASE_ID,
        Column("repeat", "integer", "Which repeat of the case, from 0."),
        Column("attempt", "integer", "Which try at this repeat, from 1."),
        Column("started_at", "timestamp", "When the request was sent, in UTC."),
        Column("request", "varchar", "The body that was sent, as JSON."),
        Column("output", "varchar", "The answer as received, without reasoning."),
        Column("reasoning", "varchar", "Reasoning text, where the model shows it."),
        Column("tool_calls", "varchar", "JSON list of `{name, arguments, id}`; `arguments` is JSON text as received."),
        Column("ending", "varchar", "`stop`, `tool_call`, `cut_off`, `refusal` (the provider's signal) or `unknown`."),
        Column("finish_reason", "varchar", "The provider's own word for the ending."),
        Column("error", "varchar", "Why the attempt is unusable; NULL when it succeeded."),
        Column("error_kind", "varchar", "Class of the error, such as `rate_limit`, `cached` or `no_answer`."),
        Column("http_status", "integer", "Status of the HTTP reply."),
        Column("latency_ms", "double", "From sending the request to the last byte. Never includes a wait to retry."),
        Column("ttft_ms", "double", "Time to the first token of any kind, when streaming."),
        Column("first_answer_ms", "double", "Time to the first text of the answer, when streaming."),
        Column("in_flight", "integer", "Calls of this process under way when this one was sent, itself included."),
        Column("client_lag_ms", "double", "How late the client itself was running when the reply ended."),
        Column("input_tokens", "bigint", "Input tokens, cached ones included; NULL when not reported."),
        Column("output_tokens", "bigint", "Output tokens, reasoning included."),
        Column("cached_tokens", "bigint", "Input tokens read from the provider's prompt cache."),
        Column("reasoning_tokens", "bigint", "Output tokens spent on reasoning."),
        Column("cost", "double", "At the configured prices, in their currency."),
        Column("request_id", "varchar", "The provider's id for the request."),
        Column("response_id", "varchar", "The id in the reply's body."),
        Column("served_model", "varchar", "The model that the provider says answered."),
        Column("fingerprint", "varchar", "The provider's system fingerprint."),
        Column("upstream", "varchar", "The host, region or deployment behind a gateway."),
        Column("headers", "varchar", "Allow-listed reply headers, as JSON."),
    ),
)

"""Tables that follow a version over time."""

from det_pipeline.store.declaration import Column, Table
from det_pipeline.store.record_tables import SNAPSHOT_ID

TREND_FIGURES = (
    *("exact_match_rate", "edit_distance", "semantic_similarity", "format_pass_rate", "accuracy"),
    *("refusal_rate", "error_rate", "latency_cv", "latency_p50_ms", "latency_p99_ms"),
)

TRENDS = Table(
    "trends",
    "One row per version and day with a valid full run. A day without one has no row.",
    ("model_version", "day"),
    (
        Column("model_version", "varchar", "Name of the version."),
        Column("day", "date", "UTC date."),
        Column("run_id", "varchar", "The day's last valid full run."),
        SNAPSHOT_ID,
        Column("definition_hash", "varchar", "Hash of the version's definition; NULL for imported calls."),
        Column("run_count", "integer", "The day's valid full runs with that snapshot and definition."),
        Column("is_suite_changed", "boolean", "Whether the snapshot differs from that of the previous row."),
        Column("is_version_changed", "boolean", "Whether the definition differs from the last one known."),
        Column("measured_days_7d", "integer", "Days with a row among the 7 calendar days that end on this one."),
        Column("measured_days_28d", "integer", "The same for 28 days."),
        *(
            column
            for name in TREND_FIGURES
            for column in (
                Column(name, "double", f"Mean of `run_metrics.{name}` over those runs."),
                Column(f"{name}_7d", "double", "Its mean over the 7 calendar days that end on this one."),
                Column(f"{name}_28d", "double", "Its mean over the 28 calendar days that end on this one."),
            )
        ),
    ),
)

ALERTS = Table(
    "alerts",
    "One row per incident.",
    ("incident_id",),
    (
        Column("incident_id", "varchar", "Identifies the incident."),
        Column("model_version", "varchar", "Name of the version."),
        Column(
            "kind",
            "varchar",
            "`threshold`, `drift`, `gate`, `served_model`, `invalid_run`, `failed_run`, `missed_run` or `new_version`.",
        ),
        Column("subject", "varchar", "The metrics, the baseline or the model that it is about; may be empty."),
        Column("began_day", "date", "When the change began; for drift an estimate, often before `opened_day`."),
        Column("opened_day", "date", "Day of the run that opened it."),
        Column("resolved_day", "date", "Day on which it ended; NULL while it is open."),
        Column("is_open", "boolean", "Whether it has not ended."),
        Column("run_id", "varchar", "The run that opened it, if one did."),
        Column("observed", "double", "The figure when it opened."),
        Column("expected", "double", "The limit, or for drift the usual figure."),
        Column("message", "varchar", "What happened and by how much."),
        Column("case_ids", "varchar[]", "Up to ten cases behind it, worst first."),
        Column("resolution", "varchar", "Why it ended."),
        Column("notified_at", "timestamp", "When a channel first took its opening message, in UTC."),
    ),
)

-- One row per version and day with a valid full run. Windows span calendar days, so a gap stays a gap.

with valid_runs as (
    select
        runs.model_version,
        runs.day,
        runs.run_id,
        runs.started_at,
        runs.finished_at,
        runs.snapshot_id,
        runs.definition_hash,
        run_metrics.exact_match_rate,
        run_metrics.edit_distance,
        run_metrics.semantic_similarity,
        run_metrics.format_pass_rate,
        run_metrics.accuracy,
        run_metrics.refusal_rate,
        run_metrics.error_rate,
        run_metrics.latency_cv,
        run_metrics.latency_p50_ms,
        run_metrics.latency_p99_ms
    from runs
    inner join run_metrics using (model_version, day, run_id)
    where runs.kind = 'full' and run_metrics.is_valid
    -- A log that is imported again after it has grown gives runs with one start. The later holds the earlier's calls.
    qualify runs.planned_calls is not distinct from max(runs.planned_calls) over (
        partition by runs.model_version, runs.started_at order by runs.finished_at desc
    )
),

-- Runs from before an edit on the same day measured something else.
runs_like_the_last as (
    select *
    from valid_runs
    window last_first as (partition by model_version, day order by started_at desc, finished_at desc, run_id desc)
    qualify
        snapshot_id = first_value(snapshot_id) over last_first
        and definition_hash is not distinct from first_value(definition_hash) over last_first
),

days as (
    select
        model_version,
        day,
        snapshot_id,
        definition_hash,
        last(run_id order by started_at, finished_at, run_id) as run_id,
        count(*)::integer as run_count,
        avg(exact_match_rate order by run_id) as exact_match_rate,
        avg(edit_distance order by run_id) as edit_distance,
        avg(semantic_similarity order by run_id) as semantic_similarity,
        avg(format_pass_rate order by run_id) as format_pass_rate,
        avg(accuracy order by run_id) as accuracy,
        avg(refusal_rate order by run_id) as refusal_rate,
        avg(error_rate order by run_id) as error_rate,
        avg(latency_cv order by run_id) as latency_cv,
        avg(latency_p50_ms order by run_id) as latency_p50_ms,
        avg(latency_p99_ms order by run_id) as latency_p99_ms
    from runs_like_the_last
    group by model_version, day, snapshot_id, definition_hash
)

select
    model_version,
    day,
    run_id,
    snapshot_id,
    definition_hash,
    run_count,
    coalesce(snapshot_id != lag(snapshot_id) over history, false) as is_suite_changed,
    coalesce(definition_hash != lag(definition_hash ignore nulls) over history, false) as is_version_changed,
    (count(*) over last_7_days)::integer as measured_days_7d,
    (count(*) over last_28_days)::integer as measured_days_28d,
    exact_match_rate,
    avg(exact_match_rate) over last_7_days as exact_match_rate_7d,
    avg(exact_match_rate) over last_28_days as exact_match_rate_28d,
    edit_distance,
    avg(edit_distance) over last_7_days as edit_distance_7d,
    avg(edit_distance) over last_28_days as edit_distance_28d,
    semantic_similarity,
    avg(semantic_similarity) over last_7_days as semantic_similarity_7d,
    avg(semantic_similarity) over last_28_days as semantic_similarity_28d,
    format_pass_rate,
    avg(format_pass_rate) over last_7_days as format_pass_rate_7d,
    avg(format_pass_rate) over last_28_days as format_pass_rate_28d,
    accuracy,
    avg(accuracy) over last_7_days as accuracy_7d,
    avg(accuracy) over last_28_days as accuracy_28d,
    refusal_rate,
    avg(refusal_rate) over last_7_days as refusal_rate_7d,
    avg(refusal_rate) over last_28_days as refusal_rate_28d,
    error_rate,
    avg(error_rate) over last_7_days as error_rate_7d,
    avg(error_rate) over last_28_days as error_rate_28d,
    latency_cv,
    avg(latency_cv) over last_7_days as latency_cv_7d,
    avg(latency_cv) over last_28_days as latency_cv_28d,
    latency_p50_ms,
    avg(latency_p50_ms) over last_7_days as latency_p50_ms_7d,
    avg(latency_p50_ms) over last_28_days as latency_p50_ms_28d,
    latency_p99_ms,
    avg(latency_p99_ms) over last_7_days as latency_p99_ms_7d,
    avg(latency_p99_ms) over last_28_days as latency_p99_ms_28d
from days
window
    history as (partition by model_version order by day),
    last_7_days as (history range between interval 6 days preceding and current row),
    last_28_days as (history range between interval 27 days preceding and current row)
order by model_version, day

"""What the report reads from the warehouse."""

# A full run speaks for its version unless a smoke run is more than a week newer.
LATEST_RUNS = """
    select run_metrics.*, runs.kind, runs.source, runs.started_at
    from run_metrics inner join runs using (model_version, day, run_id)
    where runs.kind in ('full', 'smoke')
    qualify 1 = row_number() over (
        partition by model_version
        order by day + if(kind = 'full', 7, 0) desc, started_at desc, finished_at desc, run_id
    )
    order by day desc, model_version
"""

# Each pair of versions once: the candidate's newest run against the baseline's newest.
LATEST_DIFFS = """
    select version_diffs.*
    from version_diffs inner join runs using (model_version, day, run_id)
    where runs.kind in ('full', 'smoke')
    qualify 1 = row_number() over (
        partition by model_version, baseline_version order by started_at desc, run_id, baseline_run_id desc
    )
    order by day desc, list_position(['invalid', 'block', 'review', 'pass'], verdict), model_version, baseline_version
"""

RUN_CASES = """
    from case_metrics where run_id = ?
    order by
        usable_calls > 0, exact_match_rate nulls last, edit_distance desc, format_pass_rate, error_rate desc, case_id
"""

UNSTABLE_FIELDS = """
    select case_id, path, presence_rate, top_values, top_value_counts
    from field_metrics where run_id = ? and not is_stable
    qualify row_number() over (partition by case_id order by value_match_rate, presence_rate, path) <= 8
    order by case_id, value_match_rate, path
"""

DIFF_CASES = """
    from case_diffs where run_id = ? and baseline_run_id = ?
    order by
        is_critical and len(changes) > 0 desc, coalesce(is_format_regressed, false) desc,
        coalesce(candidate_accuracy < baseline_accuracy, false) desc, coalesce(is_drifted, false) desc,
        coalesce(is_changed, false) desc, len(changes) > 0 desc, between_edit_distance desc, case_id
"""

TRENDS = """
    select trends.*, run_metrics.served_models, run_metrics.fingerprints
    from trends inner join run_metrics using (model_version, day, run_id)
    where model_version = $version
        and day > (select max(day) from trends where model_version = $version) - $days::integer
    order by day
"""

HEAT_MAP = """
    with cells as (
        select case_id, day, exact_match_rate from case_metrics
        where run_id in (select unnest($runs)) and exact_match_rate is not null
    ),
    worst as (
        select case_id, row_number() over (order by avg(exact_match_rate), case_id) as rank, count(*) over () as total
        from cells group by case_id qualify rank <= $cases
    )
    from cells inner join worst using (case_id) order by rank, day
"""

OPEN_INCIDENTS = "from alerts where is_open order by kind = 'threshold', opened_day desc, model_version, incident_id"
THRESHOLD_RESULTS = "from check_results where run_id = ? and kind = 'threshold' order by scope, subject, check_name"

# Dagster's settings for one machine, with SQLite storage. det-pipeline copies this file into DAGSTER_HOME
# when there is none; edit the copy. deploy/dagster.yaml is the one for Postgres and Celery.

# The UI opens with no sign-up form.
nux:
  enabled: false

telemetry:
  enabled: false

# Runs that share a machine or a provider disturb each other's latency figures.
concurrency:
  runs:
    max_concurrent_runs: 1

# A run whose process died is taken up again and keeps its calls. One that failed a check is not:
# sampling until a check passes would bias the measurement.
run_retries:
  enabled: true
  max_retries: 2
  retry_on_asset_or_op_failure: false

# The default launcher cannot see a dead run, which would hold the queue for ever.
run_monitoring:
  enabled: true
  start_timeout_seconds: 300
  max_runtime_seconds: 86400

retention:
  sensor:
    purge_after_days:
      skipped: 2
      failure: 30
      success: -1

# Dagster's settings for many machines: Postgres holds the history, and Celery spreads whole runs over workers.
# Copy it into DAGSTER_HOME on every machine. The commands are in docs/deployment.md.

# The UI opens with no sign-up form.
nux:
  enabled: false

telemetry:
  enabled: false

storage:
  postgres:
    # Spell it postgresql+psycopg2://..., since SQLAlchemy takes postgresql:// to mean another driver.
    postgres_url:
      env: DET_PIPELINE_POSTGRES_URL

run_launcher:
  module: dagster_celery.launcher
  class: CeleryRunLauncher
  config:
    broker:
      env: DET_PIPELINE_REDIS_URL
    backend:
      env: DET_PIPELINE_REDIS_URL

# Set this to the number of workers.
concurrency:
  runs:
    max_concurrent_runs: 2

# A run whose worker died is taken up again and keeps its calls. One that failed a check is not:
# sampling until a check passes would bias the measurement.
run_retries:
  enabled: true
  max_retries: 2
  retry_on_asset_or_op_failure: false

run_monitoring:
  enabled: true
  poll_interval_seconds: 30
  # With a worker down, a run waits in Redis until another has finished its own.
  start_timeout_seconds: 21600
  max_runtime_seconds: 86400

retention:
  sensor:
    purge_after_days:
      skipped: 2
      failure: 30
      success: -1

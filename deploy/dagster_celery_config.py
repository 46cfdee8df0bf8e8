"""Settings of a Celery worker. dagster-celery imports a module of this name from the worker's folder."""

import os

broker_url = result_backend = os.environ["DET_PIPELINE_REDIS_URL"]

# Two runs on one machine would disturb each other's latency figures.
worker_concurrency = 1
# A busy worker must not hold on to a run that an idle one could start.
worker_disable_prefetch = True
# A fresh process for each run reads monitor.yaml anew and gives back the memory of its models.
worker_max_tasks_per_child = 1
# Dagster takes a task whose state has expired for a dead run.
result_expires = 7 * 24 * 3600

"""Partitions: model version x UTC day."""

from collections.abc import Iterable
from datetime import date

import dagster as dg

from det_pipeline.project import Project
from det_pipeline.store.run import FIRST_DAY, version_key

VERSIONS = dg.DynamicPartitionsDefinition(name="model_version")
# The offset brings in today, which has not ended.
DAYS = dg.DailyPartitionsDefinition(start_date=FIRST_DAY.isoformat(), timezone="UTC", end_offset=1)
PARTITIONS = dg.MultiPartitionsDefinition({"model_version": VERSIONS, "day": DAYS})


def partition_key(version: str, day: date) -> dg.MultiPartitionKey:
    return dg.MultiPartitionKey({"model_version": version_key(version), "day": day.isoformat()})


def version_and_day(context: dg.AssetExecutionContext, project: Project) -> tuple[str, date]:
    keys = PARTITIONS.get_partition_key_from_str(context.partition_key).keys_by_dimension
    return project.version_of_key(keys["model_version"]), date.fromisoformat(keys["day"])


def register_versions(instance: dg.DagsterInstance, names: Iterable[str]) -> None:
    instance.add_dynamic_partitions("model_version", [version_key(name) for name in names])

"""Dagster wiring. Each function decodes a partition, calls plain code and returns metadata."""

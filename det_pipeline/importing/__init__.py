"""Recorded calls from other tools."""

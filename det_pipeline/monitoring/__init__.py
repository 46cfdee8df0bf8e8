"""Checks, drift, incidents and notifications."""

"""Pacing, timing, retries and the journal."""

"""The SQL that ships with the package."""

from importlib.resources import files


def packaged_sql(name: str) -> str:
    return (files("det_pipeline.sql") / f"{name}.sql").read_text(encoding="utf-8")


def quoted(text: str) -> str:
    """A string literal, for the statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"

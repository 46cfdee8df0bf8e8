"""Running SQL, and the SQL that ships with the package."""

from importlib.resources import files
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def packaged_sql(name: str) -> str:
    return (files("det_pipeline.sql") / f"{name}.sql").read_text(encoding="utf-8")


def quoted(text: str) -> str:
    """A string literal, for the statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"


def rows(connection: "DuckDBPyConnection", query: str, parameters: Any = None) -> list[dict[str, Any]]:
    return connection.sql(query, params=parameters).to_arrow_table().to_pylist()

"""What a table declaration is. Parquet schemas, DuckDB tables, checks and the data dictionary follow from it."""

from dataclasses import dataclass
from typing import Literal

ColumnType = Literal["varchar", "varchar[]", "boolean", "integer", "integer[]", "bigint", "double", "date", "timestamp"]


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType
    meaning: str


@dataclass(frozen=True)
class Table:
    name: str
    grain: str
    key: tuple[str, ...]
    columns: tuple[Column, ...]

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]


RUN_KEY = ("model_version", "day", "run_id")
RUN_COLUMNS = (
    Column("model_version", "varchar", "Name of the version."),
    Column("day", "date", "UTC date on which the run started."),
    Column("run_id", "varchar", "Identifies the run."),
)
CASE_ID = Column("case_id", "varchar", "Identifies the case within its suite.")

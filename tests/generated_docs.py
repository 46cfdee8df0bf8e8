"""The pages of docs/ that follow from the code. `make docs` writes them, and a test fails when they are stale."""

from pathlib import Path

import click

from det_pipeline.cli.main import cli
from det_pipeline.store.tables import ALL


def data_dictionary():
    lines = [
        "# Data dictionary",
        "",
        "The tables of `data/warehouse.duckdb`. Times are UTC. A figure that could not be measured is NULL.",
        "`make docs` writes this page from the declarations in `det_pipeline/store/`. The same text is in DuckDB's",
        "column comments: `select * from duckdb_columns()`.",
    ]
    for table in ALL:
        key = ", ".join(f"`{name}`" for name in table.key)
        lines += ["", f"## {table.name}", "", f"{table.grain} Key: {key}.", ""]
        lines += ["| Column | Type | Meaning |", "|---|---|---|"]
        lines += [f"| `{column.name}` | {column.type} | {column.meaning} |" for column in table.columns]
    return "\n".join(lines) + "\n"


def commands():
    root = click.Context(cli, info_name="det-pipeline", terminal_width=110, **cli.context_settings)
    lines = [
        "# Commands",
        "",
        "`make docs` writes this page from the commands' own help.",
        "",
        "```text",
        root.get_help(),
        "```",
    ]
    for name in cli.list_commands(root):
        context = click.Context(cli.get_command(root, name), root, name)
        lines += ["", f"## {name}", "", "```text", context.get_help(), "```"]
    return "\n".join(lines) + "\n"


PAGES = {"data-dictionary.md": data_dictionary, "commands.md": commands}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (Path(__file__).parents[1] / "docs" / name).write_text(page(), encoding="utf-8")

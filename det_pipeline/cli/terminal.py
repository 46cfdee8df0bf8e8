"""What every command shares: options, the project, and printing that treats all text as text."""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from det_pipeline.escaping import printable

if TYPE_CHECKING:
    from det_pipeline.project import Project


def _remember_config(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path:
        context.meta["config"] = path


config_option = click.option(
    "--config",
    type=click.Path(path_type=Path),
    expose_value=False,
    callback=_remember_config,
    help="Path of monitor.yaml. Default: $DET_PIPELINE_CONFIG, then the current folder.",
)


def format_option(*others: str) -> Callable[[Any], Any]:
    choice = click.Choice(["table", "json", *others])
    return click.option("--format", "output_format", type=choice, default="table", help="How to print the result.")


def current_project() -> "Project":
    from det_pipeline.project import Project

    return Project.load(click.get_current_context().meta.get("config"))


def say(text: str = "", colour: str | None = None) -> None:
    """A result, on standard output."""
    click.secho(printable(text), fg=colour)


def tell(text: str, colour: str | None = None) -> None:
    """Progress or a warning, on standard error."""
    click.secho(printable(text), fg=colour, err=True)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_json(value: Any) -> None:
    click.echo(json.dumps(_finite(value), indent=2, default=str))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], title: str | None = None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in header:
        table.add_column(Text(printable(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        # A log or a pipe has no width to fit.
        console.width = 10_000
    if title:
        console.print(Text(printable(title), style="bold"))
    console.print(table)

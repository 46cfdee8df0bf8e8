"""`det-pipeline init`."""

from importlib.resources import files
from pathlib import Path

import click

from det_pipeline.cli.terminal import say
from det_pipeline.errors import ExitCode, InputError


@click.command("init")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=".")
def command(folder: Path) -> ExitCode:
    """Start a project: monitor.yaml and a small suite."""
    if (folder / "monitor.yaml").exists():
        raise InputError(f"{folder / 'monitor.yaml'} exists, and was left alone. Edit it, or name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for source in (files("det_pipeline.cli") / "starter").iterdir():
        if (folder / source.name).exists():
            say(f"Kept your {folder / source.name}")
        else:
            (folder / source.name).write_bytes(source.read_bytes())
            say(f"Wrote {folder / source.name}")
    _ignore_data(folder / ".gitignore")
    say("Next: name your model in monitor.yaml, then run `det-pipeline validate` and `det-pipeline run`.")
    return ExitCode.FINE


def _ignore_data(gitignore: Path) -> None:
    """The data folder holds every prompt and output, which seldom belong in a repository."""
    rules = gitignore.read_bytes() if gitignore.exists() else b""
    if not {b"data/", b"/data/"} & set(rules.split()):
        gitignore.write_bytes(rules + (b"\n" if rules and not rules.endswith(b"\n") else b"") + b"data/\n")

"""The `det-pipeline` command. Command modules import what they need when they run, so `--help` stays quick."""

import errno
import gc
import sys
from importlib import import_module

import click

from det_pipeline.cli.terminal import config_option, tell
from det_pipeline.errors import ExitCode, PipelineError

# Each is the attribute `command` of its module in this package.
COMMAND_MODULES = {
    "demo": "demo",
    "init": "init",
    "validate": "validate",
    "run": "run",
    "import": "import_calls",
    "gate": "gate",
    "approve": "approve",
    "backfill": "backfill",
    "rescore": "rescore",
    "report": "report",
    "diagnose": "diagnose",
    "thresholds": "thresholds",
    "alerts": "alerts",
    "sql": "sql",
    "ui": "ui",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMAND_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = COMMAND_MODULES.get(cmd_name)
        return import_module(f"det_pipeline.cli.{module}").command if module else None

    def invoke(self, ctx: click.Context) -> None:
        try:
            ctx.exit(super().invoke(ctx) or ExitCode.FINE)
        except PipelineError as error:
            tell(f"Error: {error}", "red")
            ctx.exit(error.exit_code)
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            fix = "Free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Mend that"
            tell(f"Error: {error}. {fix} and run the command again; stored calls are kept.", "red")
            ctx.exit(ExitCode.NO_MEASUREMENT)
        except KeyboardInterrupt:
            tell("Interrupted. Calls made so far are kept: run the command again to continue.")
            ctx.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@config_option
@click.version_option(package_name="det-pipeline")
def cli() -> None:
    """Measure whether a language model gives the same answer twice, and whether a new version behaves like the old.

    Exit codes: 0 fine, 1 threshold breached or gate blocked, 2 bad usage or input, 3 needs review,
    4 no valid measurement.
    """


def main() -> None:
    # A console that lacks a character shows its escape, and the command goes on.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Libraries and calls stay in memory to the end, so the default pace of collection only walks them over and over.
    gc.set_threshold(100_000, 20, 100)
    try:
        cli(prog_name="det-pipeline")
    except Exception:
        # Python's own exit code for a crash is 1, which CI would read as a measured regression.
        sys.excepthook(*sys.exc_info())
        sys.exit(ExitCode.NO_MEASUREMENT)
    finally:
        # Spares the collections at exit, which take up to a second.
        gc.freeze()

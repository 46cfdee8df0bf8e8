"""The Dagster instance of a project."""

import os
from importlib.resources import files
from pathlib import Path

from det_pipeline.project import Project
from det_pipeline.store.atomic import write_text


def dagster_home(project: Project) -> Path:
    """DAGSTER_HOME, else data/dagster. A folder that holds nothing yet gets the packaged dagster.yaml."""
    home = Path(os.environ.get("DAGSTER_HOME") or project.store.root / "dagster").expanduser().absolute()
    if not any(home.glob("[!.]*")):
        write_text(home / "dagster.yaml", (files("det_pipeline.assets") / "dagster.yaml").read_text(encoding="utf-8"))
    return home

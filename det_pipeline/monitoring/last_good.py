"""The project as the daemon sees it.

Dagster reloads its definitions every minute, and a slip in monitor.yaml must not take the schedules and alerts away.
"""

import os
from pathlib import Path

from det_pipeline.config.monitor import Config
from det_pipeline.errors import InputError
from det_pipeline.project import CONFIG_NAME, CONFIG_VARIABLE, Project
from det_pipeline.store.atomic import write_text


def _copy_path(config_path: Path) -> Path:
    return Project(config_path, Config()).store.root / "cache" / "last_good_settings.json"


def load_last_good(path: Path | str | None) -> Project:
    """With the last settings that the daemon could read, if it cannot read the present ones. Not for sampling."""
    try:
        return Project.load(path)
    except InputError:
        found = Path(path or os.environ.get(CONFIG_VARIABLE) or CONFIG_NAME).expanduser().absolute()
        found = found / CONFIG_NAME if found.is_dir() else found
        if not _copy_path(found).exists():
            raise
        project = Project(found, Config.model_validate_json(_copy_path(found).read_bytes()))
        project.store.check_format()
        return project


def remember_settings(project: Project) -> None:
    copy, settings = _copy_path(project.config_path), project.config.model_dump_json(by_alias=True, exclude_unset=True)
    if not copy.exists() or copy.read_text(encoding="utf-8") != settings:
        write_text(copy, settings)

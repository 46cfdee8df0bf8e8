"""A project: monitor.yaml, its suite, and the data folder beside it."""

import json
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from det_pipeline.config.monitor import Config, read_config
from det_pipeline.config.versions import Version
from det_pipeline.errors import InputError, suggestion
from det_pipeline.store.folder import Store
from det_pipeline.store.run import Run, version_key
from det_pipeline.suite.case import Case
from det_pipeline.suite.snapshot import Snapshot

if TYPE_CHECKING:
    from det_pipeline.sampling.request import RunRequest

CONFIG_NAME = "monitor.yaml"
CONFIG_VARIABLE = "DET_PIPELINE_CONFIG"


@dataclass(frozen=True)
class Project:
    config_path: Path
    config: Config

    @classmethod
    def load(cls, path: Path | str | None = None) -> "Project":
        """From `path`, else the environment, else the current folder, where the file may be absent."""
        named = path or os.environ.get(CONFIG_VARIABLE)
        found = Path(named or CONFIG_NAME).expanduser().absolute()
        if found.is_dir():
            found, named = found / CONFIG_NAME, None
        project = cls(found, read_config(found) if named or found.exists() else Config())
        project.store.check_format()
        return project

    @property
    def root(self) -> Path:
        return self.config_path.parent

    @property
    def locator(self) -> Path:
        """What `load` needs to find this project again, from any folder."""
        return self.config_path if self.config_path.exists() else self.root

    @property
    def store(self) -> Store:
        return Store(self.root / "data")

    @property
    def discovered_path(self) -> Path:
        """JSON of name to version, for the models that a watch found and may sample."""
        return self.store.root / "monitoring" / "discovered.json"

    @cached_property
    def versions(self) -> dict[str, Version]:
        """The versions that can be sampled."""
        found = json.loads(self.discovered_path.read_bytes()) if self.discovered_path.exists() else {}
        discovered = {name: Version.model_validate(version) for name, version in found.items()}
        return {
            **self.config.versions,
            **{name: discovered[name] for name in found if name not in self.config.versions},
        }

    def version(self, name: str) -> Version:
        if name not in self.versions:
            raise InputError(f"{self.config_path} has no version '{name}'. {suggestion(name, self.versions)}")
        return self.versions[name]

    def version_names(self) -> list[str]:
        """Every version that can be sampled or has stored runs."""
        return list(dict.fromkeys([*self.versions, *self.store.versions()]))

    def known_version(self, name: str) -> str:
        if name not in (names := self.version_names()):
            raise InputError(f"No version '{name}' is configured or stored. {suggestion(name, names)}")
        return name

    def version_of_key(self, key: str) -> str:
        return {version_key(name): name for name in self.version_names()}.get(key, key)

    @cached_property
    def snapshot(self) -> Snapshot:
        """The suite as it is now."""
        from det_pipeline.suite.read import read_suite

        if self.config.suite is None and not self.config_path.exists():
            raise InputError(f"There is no {self.config_path}. Run `det-pipeline init`, or pass --config.")
        if self.config.suite is None:
            raise InputError(f"{self.config_path} names no suite. Add a line such as `suite: cases.csv`.")
        return read_suite(self.root / self.config.suite, self.config.case_defaults, self.config.encoding)

    def request(self, name: str, smoke: bool = False) -> "RunRequest":
        """A run of a version on the current suite."""
        from det_pipeline.sampling.request import RunRequest

        cases = self.snapshot.smoke_cases() if smoke else list(self.snapshot.cases.values())
        return RunRequest(name, self.version(name), self.snapshot, cases, "smoke" if smoke else "full", self.root)

    def check_references(self) -> None:
        """A misspelt name here would otherwise switch a comparison or a limit off in silence."""
        categories = sorted({case.category for case in self.snapshot.cases.values() if case.category})
        thresholds, versions = self.config.thresholds, self.version_names()
        for key, names, known in (
            ("baseline", filter(None, [self.config.baseline]), versions),
            ("thresholds.versions", thresholds.versions, versions),
            ("thresholds.categories", thresholds.categories, categories),
        ):
            for name in names:
                if name not in known:
                    raise InputError(f"{self.config_path}, {key}: there is no '{name}'. {suggestion(name, known)}")

    def cases_of(self, run: Run) -> dict[str, Case]:
        """The cases that a run is judged by: its snapshot's, with `case_defaults` where they say nothing."""
        cases = self.store.snapshot(run.snapshot_id).cases
        defaults, is_recorded = self.config.case_defaults, run.source == "imported"
        return {case_id: cases[case_id].with_expectations(defaults, is_recorded) for case_id in self.store.plan(run)}

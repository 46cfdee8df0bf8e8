"""The one resource: which project a Dagster run works on, and on whose behalf."""

from dataclasses import dataclass, field
from pathlib import Path

from det_pipeline.project import Project
from det_pipeline.sampling.progress import Progress
from det_pipeline.store.run import Run

# Prefixed, so that it cannot clash in a user's own deployment.
RESOURCE_KEY = "det_pipeline"


@dataclass
class Invocation:
    locator: Path
    # The command line loads the project once, publishes after its last partition, and settles the runs itself.
    loaded_project: Project | None = None
    rescore: bool = True
    progress: Progress | None = None
    sampled: list[Run] = field(default_factory=list)

    @property
    def is_command(self) -> bool:
        return self.loaded_project is not None

    def project(self) -> Project:
        """Read afresh, so that a daemon sees edits to monitor.yaml and the suite."""
        return self.loaded_project or Project.load(self.locator)

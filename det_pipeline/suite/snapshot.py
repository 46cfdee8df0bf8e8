"""A suite's normalised content, addressed by its hash."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from det_pipeline.hashing import content_hash
from det_pipeline.suite.case import Case

SMOKE_SIZE = 20


@dataclass(frozen=True)
class Snapshot:
    cases: dict[str, Case]

    @classmethod
    def of(cls, cases: Iterable[Case]) -> "Snapshot":
        return cls({case.id: case for case in sorted(cases, key=lambda case: case.id)})

    @cached_property
    def id(self) -> str:
        # A key spelt out with its default value means the same as none, as an empty cell does.
        return content_hash([case.model_dump(by_alias=True, exclude_defaults=True) for case in self.cases.values()])

    def smoke_cases(self) -> list[Case]:
        """The flagged cases; else twenty, critical first, that stay the same as the suite grows."""
        flagged = [case for case in self.cases.values() if case.smoke]
        ranked = sorted(self.cases.values(), key=lambda case: (not case.critical, content_hash(case.id)))
        return flagged or ranked[:SMOKE_SIZE]

"""How the sampler reports while it works. Both methods are called on the thread that called `sample`."""

from typing import Protocol


class Progress(Protocol):
    def update(self, done: int, total: int, errors: int) -> None:
        """Calls finished and planned, and attempts that failed. Called about twice a second."""

    def note(self, message: str) -> None:
        """Something that the user should know now, such as a wait or a resumed run."""


class Silent:
    def update(self, done: int, total: int, errors: int) -> None:
        pass

    def note(self, message: str) -> None:
        pass

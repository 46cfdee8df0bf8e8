"""Recognising a response cache that sends no header: it repeats the id of an earlier reply to the same request."""

from collections.abc import Mapping
from typing import Any


class ReplayDetector:
    def __init__(self, case_count: int) -> None:
        # A cache replays a case's first replies, so later ids need no memory.
        self._room = 2 * case_count + 2048
        self._exchange_of: dict[tuple[str, str | None], int] = {}
        self._first_id: str | None = None
        self._do_ids_vary = False
        self._are_ids_shared = False

    def is_replay(self, row: Mapping[str, Any], request: str) -> bool:
        """Ids prove nothing on a server that gives all replies one id, or one id to different exchanges."""
        response_id, created = row["response_id"], row["created"]
        exchange = hash((request, row["output"]))
        # An id that is only the time is shared by all the replies of one second.
        if response_id is None or (created and response_id.endswith(f"-{created}")):
            return False
        self._first_id = self._first_id or response_id
        self._do_ids_vary |= response_id != self._first_id
        # Ollama draws its ids from only a thousand numbers, so the reply's own timestamp must repeat too.
        earlier = self._exchange_of.get((response_id, created))
        if earlier is None:
            if len(self._exchange_of) < self._room:
                self._exchange_of[response_id, created] = exchange
            return False
        self._are_ids_shared |= earlier != exchange
        return self._do_ids_vary and not self._are_ids_shared

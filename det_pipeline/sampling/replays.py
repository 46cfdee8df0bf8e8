"""Recognising a response cache that sends no header: it repeats the id of an earlier reply to the same request."""


class ReplayDetector:
    def __init__(self, case_count: int) -> None:
        # A cache replays a case's first replies, so later ids need no memory.
        self._room = 2 * case_count + 2048
        self._request_of: dict[tuple[str, str | None], int] = {}
        self._first_id: str | None = None
        self._do_ids_vary = False
        self._are_ids_shared = False

    def is_replay(self, response_id: str | None, created: str | None, request: str) -> bool:
        """Ids prove nothing on a server that gives all replies one id, or the same id to different requests."""
        if response_id is None:
            return False
        self._first_id = self._first_id or response_id
        self._do_ids_vary |= response_id != self._first_id
        # Ollama draws its ids from only a thousand numbers, so the reply's own timestamp must repeat too.
        earlier = self._request_of.get((response_id, created))
        if earlier is None:
            if len(self._request_of) < self._room:
                self._request_of[response_id, created] = hash(request)
            return False
        self._are_ids_shared |= earlier != hash(request)
        return self._do_ids_vary and not self._are_ids_shared

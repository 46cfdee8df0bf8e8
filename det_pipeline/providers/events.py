"""Server-sent events, split as bytes: U+2028 and its kin occur raw inside JSON, and a read can end anywhere."""

import orjson

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


class EventParser:
    def __init__(self) -> None:
        self._unfinished: list[bytes] = []
        self._data: list[bytes] = []
        self._is_after_cr = False
        self._is_bare = self._is_error = False

    def feed(self, chunk: bytes) -> list[bytes]:
        """The data of each event that this chunk completes."""
        if not chunk:
            return []
        if self._is_after_cr and chunk.startswith(b"\n"):
            chunk = chunk[1:]
        self._is_after_cr = chunk.endswith(b"\r")
        # On bytes, splitlines breaks at CR, LF and CRLF only.
        lines = chunk.splitlines()
        rest = lines.pop() if lines and not chunk.endswith((b"\n", b"\r")) else None
        if lines and self._unfinished:
            lines[0] = b"".join([*self._unfinished, lines[0]])
            self._unfinished = []
        if rest:
            self._unfinished.append(rest)
        events = []
        for line in lines:
            if line:
                self._read_line(line.removeprefix(_BYTE_ORDER_MARK))
            else:
                if (data := b"\n".join(self._data)).strip():
                    events.append(data)
                if self._is_error:
                    # The event's name may be the only sign. Data that says more is read first.
                    events.append(orjson.dumps({"error": data.decode(errors="replace") or "unexplained error"}))
                self._data, self._is_bare, self._is_error = [], False, False
        return events

    def close(self) -> list[bytes]:
        """The last event, where the server left out the blank line after it."""
        self._is_after_cr = False
        return self.feed(b"\n\n")

    def _read_line(self, line: bytes) -> None:
        if line.startswith(b"data:"):
            self._data.append(line[5:].removeprefix(b" "))
        elif line.startswith(b"event:"):
            self._is_error = line[6:].strip() == b"error"
        elif self._is_bare or line.startswith(b"{"):
            # Gemini reports an error in mid-stream as lines of JSON with no field name.
            self._is_bare = True
            self._data.append(line)

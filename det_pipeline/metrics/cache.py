"""A disk cache for what models compute from text."""

import hashlib
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from det_pipeline.errors import PipelineError
from det_pipeline.hashing import content_hash

_KEYS_PER_QUERY = 900


@dataclass(frozen=True)
class DiskCache:
    """One SQLite file per namespace, which processes can share. It keeps hashes of the texts, not the texts."""

    folder: Path
    namespace: str

    def get_many(self, keys: Sequence[str]) -> dict[str, bytes]:
        found = {}
        with self._connect() as connection:
            for start in range(0, len(keys), _KEYS_PER_QUERY):
                wanted = {_digest(key): key for key in keys[start : start + _KEYS_PER_QUERY]}
                query = f"select key, value from entries where key in ({','.join('?' * len(wanted))})"
                found.update({wanted[digest]: value for digest, value in connection.execute(query, list(wanted))})
        return found

    def put_many(self, entries: Mapping[str, bytes]) -> None:
        with self._connect() as connection:
            rows = ((_digest(key), value) for key, value in entries.items())
            connection.executemany("insert or ignore into entries values (?, ?)", rows)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / f"{content_hash(self.namespace)}.sqlite"
        try:
            with closing(sqlite3.connect(path, timeout=120)) as connection, connection:
                connection.execute("create table if not exists entries (key blob primary key, value blob)")
                yield connection
        except sqlite3.DatabaseError as error:
            raise PipelineError(f"Cannot use the cache {path}: {error}. Free some space, or delete it.") from None


def _digest(key: str) -> bytes:
    return hashlib.blake2b(key.encode(), digest_size=16).digest()

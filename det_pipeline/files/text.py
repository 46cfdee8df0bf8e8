"""Opening a user's text file."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from det_pipeline.errors import InputError

ENCODING_FIX = (
    "Save it as UTF-8, or name its encoding with `encoding:` in monitor.yaml or with `import --encoding`: "
    "utf-16, gbk or windows-1252, for instance."
)


def file_format(path: Path) -> str:
    """The extension that says what a file holds, in lower case and under any .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_text(
    path: Path, encoding: str = "utf-8", newline: str | None = None, fix: str = ENCODING_FIX
) -> Iterator[IO[str]]:
    try:
        "".encode(encoding)
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    except LookupError:
        raise InputError(f"'{encoding}' is not an encoding. Try utf-8, utf-16, gbk or windows-1252.") from None
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=codec, newline=newline) as file:
            yield file
    except UnicodeError:
        raise InputError(f"{path} is not {encoding} text. {fix}") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a whole gzip file ({error}). Copy or compress it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None

"""The cache that web processes and workers share."""

import pickle
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from django.core.cache.backends.filebased import FileBasedCache


class UncompressedFileCache(FileBasedCache):
    """Unpacking a large cluster's entry would take longer than the rest of the request that reads it."""

    def get(self, key: str, default: Any = None, version: int | None = None) -> Any:
        path = Path(self._key_to_file(key, version))  # type: ignore[attr-defined]
        with suppress(FileNotFoundError), path.open("rb") as file:
            pickle.load(file)  # When it expires, which is never.
            return pickle.load(file)
        return default

    def _write_content(self, file: IO[bytes], timeout: float | None, value: object) -> None:
        for part in (None, value):
            pickle.dump(part, file, self.pickle_protocol)

"""The cache that web processes and workers share."""

import pickle
import zlib
from typing import IO

from django.core.cache.backends.filebased import FileBasedCache


class UncompressedFileCache(FileBasedCache):
    """Unpacking a large cluster's entry would take longer than the rest of the request that reads it."""

    def _write_content(self, file: IO[bytes], timeout: float | None, value: object) -> None:
        file.write(pickle.dumps(self.get_backend_timeout(timeout), self.pickle_protocol))
        file.write(zlib.compress(pickle.dumps(value, self.pickle_protocol), level=zlib.Z_NO_COMPRESSION))

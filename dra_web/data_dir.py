"""The private folder that holds the secret key, the SQLite files and the compressed static files."""

import contextlib
import os
import secrets
import tempfile
from pathlib import Path

from allocator.model.errors import InputError


def prepare_data_dir() -> Path:
    default = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share") / "dra-web"
    folder = Path(os.environ.get("DRA_WEB_DATA_DIR") or default).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / "static").mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot keep data in {folder}: {error.strerror}", field="DRA_WEB_DATA_DIR") from None
    return folder


def private_file(path: Path) -> Path:
    """Creates the file for its owner alone, since a folder that someone else made may be open to all."""
    if not path.exists():
        path.touch(mode=0o600)
    return path


def stored_secret_key(folder: Path) -> str:
    path = folder / "secret-key"
    if not path.exists():
        # Linked into place, so that processes that start together agree on one whole key.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, contextlib.suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            path.hardlink_to(draft.name)
    return path.read_text()

"""Write a file so that readers see the old content or the new, never a part."""

import os
import secrets
from pathlib import Path


def write_atomically(path: Path, data: bytes | str, *, durable: bool = True) -> None:
    """Replace `path` with `data`. With `durable`, the content also survives a power cut."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as file:
            file.write(data.encode() if isinstance(data, str) else data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)

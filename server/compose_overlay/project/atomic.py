"""Replacing a file so that no reader, and no crash, sees half of it."""

from __future__ import annotations

import errno
import os
import shutil
import tempfile


def write_atomically(path: str, text: str) -> None:
    """An existing file keeps its permissions, and a link its target."""
    path = os.path.realpath(path)
    if not os.path.exists(path):
        with open(path, "xb") as file:
            file.write(text.encode())
        return
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
    handle, temporary = tempfile.mkstemp(dir=os.path.dirname(path), prefix=".compose-overlay-")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(handle)
        shutil.copymode(path, temporary)
        if hasattr(os, "chown") and os.geteuid() == 0:
            os.chown(temporary, os.stat(path).st_uid, os.stat(path).st_gid)
        os.replace(temporary, path)
    except BaseException:
        os.unlink(temporary)
        raise

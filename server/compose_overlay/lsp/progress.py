"""A progress indicator that appears only if the work lasts."""

from __future__ import annotations

import time
import uuid
from typing import Self

from lsprotocol import types as lsp

from compose_overlay.lsp.session import Session

_QUIET_SECONDS = 0.2


class Progress:
    def __init__(self, session: Session, title: str, total: int) -> None:
        self._session = session
        self._title = title
        self._total = total
        self._done = 0
        self._due = time.monotonic() + _QUIET_SECONDS
        self._token: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._token:
            self._send(self._token, lsp.WorkDoneProgressEnd())

    def advance(self) -> None:
        self._done += 1
        if time.monotonic() < self._due or not self._session.supports("window", "work_done_progress"):
            return
        self._due = time.monotonic() + _QUIET_SECONDS
        message, percentage = f"{self._done} of {self._total}", min(100 * self._done // self._total, 100)
        if self._token:
            self._send(self._token, lsp.WorkDoneProgressReport(message=message, percentage=percentage))
            return
        self._token = str(uuid.uuid4())
        self._session.server.window_work_done_progress_create(lsp.WorkDoneProgressCreateParams(token=self._token))
        self._send(self._token, lsp.WorkDoneProgressBegin(title=self._title, message=message, percentage=percentage))

    def _send(self, token: str, value: object) -> None:
        self._session.server.progress(lsp.ProgressParams(token=token, value=value))

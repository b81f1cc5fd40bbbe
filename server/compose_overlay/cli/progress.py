"""A progress bar on standard error, for a long run on a terminal."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_QUIET_SECONDS = 0.4
_REDRAW_SECONDS = 0.1


@contextmanager
def progress(total: int) -> Iterator[Callable[[], None]]:
    """Yields what to call after each task."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    due, done = time.monotonic() + _QUIET_SECONDS, 0
    bar: Any = None
    with ExitStack() as cleanup:

        def advance() -> None:
            nonlocal due, done, bar
            done += 1
            if time.monotonic() >= due:
                due = time.monotonic() + _REDRAW_SECONDS
                bar = bar or cleanup.enter_context(_bar(total))
                bar.update(bar.task_ids[0], completed=done, refresh=True)

        yield advance


def _bar(total: int) -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = ("Checking tasks", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False)
    bar.add_task("", total=total)
    return bar

"""Standard input and output, and the end of the process."""

from __future__ import annotations

import asyncio
import os
import signal
import sys
import threading
from contextlib import suppress

from pygls.io_ import StdoutWriter, run_async
from pygls.lsp.server import LanguageServer

_EDITOR_POLL_SECONDS = 1


async def serve_stdio(server: LanguageServer) -> None:
    """pygls's own reader crosses to a thread for every line, which lets background work in between an edit and the
    request behind it. Here all the messages that have arrived are handled at once."""
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()

    def pump() -> None:
        with suppress(OSError, RuntimeError):  # the loop may have closed
            while data := os.read(sys.stdin.fileno(), 1 << 16):
                loop.call_soon_threadsafe(reader.feed_data, data)
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(reader.feed_eof)

    threading.Thread(target=pump, daemon=True).start()
    server.protocol.set_writer(StdoutWriter(sys.stdout.buffer))
    serving = asyncio.ensure_future(
        run_async(threading.Event(), reader, server.protocol, error_handler=server.report_server_error)
    )
    if sys.platform != "win32":
        for number in (signal.SIGTERM, signal.SIGHUP):
            loop.add_signal_handler(number, serving.cancel)
    with suppress(asyncio.CancelledError, asyncio.IncompleteReadError):
        await serving


def exit_with_editor(process_id: int | None) -> None:
    """An editor's child may inherit our pipe and keep it open. A process that is not there now is in another
    container, and on Windows the probe would interrupt it."""

    def is_alive() -> bool:
        try:
            os.kill(process_id or 0, 0)
        except (OSError, OverflowError):
            return False
        return True

    def probe() -> None:
        if not is_alive():
            raise SystemExit(1)
        asyncio.get_running_loop().call_later(_EDITOR_POLL_SECONDS, probe)

    if sys.platform != "win32" and process_id and process_id > 0 and is_alive():
        probe()

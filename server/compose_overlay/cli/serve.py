"""`compose-overlay serve`."""

from __future__ import annotations

import gc
from argparse import Namespace


def run(_: Namespace) -> int:
    # Importing the protocol's types makes many long-lived objects, which no collection needs to visit.
    gc.disable()
    from compose_overlay.lsp.server import create_server

    server = create_server()
    gc.freeze()
    gc.set_threshold(100_000, 5, 5)
    gc.enable()
    return server.serve()

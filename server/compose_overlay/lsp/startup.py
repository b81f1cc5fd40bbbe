"""Builds the server as quickly as its libraries allow; most of the start is spent defining the protocol's types."""

from __future__ import annotations

import gc
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

import attrs

if TYPE_CHECKING:
    from compose_overlay.lsp.server import Server


def start_server() -> Server:
    """For a process of its own: it changes the collector's settings, and protocol objects compare by identity."""
    gc.disable()  # what is made here lives as long as the process, so no collection needs to visit it
    define = attrs.define
    # Generating `__repr__` and `__eq__` for 550 classes takes a sixth of the start, and nothing here uses them.
    attrs.define = partial(define, repr=False, eq=False)
    try:
        import_module("lsprotocol.types")
    finally:
        attrs.define = define
    from compose_overlay.lsp.server import create_server

    server = create_server()
    gc.freeze()
    gc.set_threshold(100_000, 5, 5)
    gc.enable()
    return server

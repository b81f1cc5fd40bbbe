"""`compose-overlay serve`."""

from __future__ import annotations

from argparse import Namespace

from compose_overlay.lsp.startup import start_server


def run(_: Namespace) -> int:
    return start_server().serve()

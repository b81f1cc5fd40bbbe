"""What every feature shares: the connection, the open documents and the workspace."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from lsprotocol import types as lsp

from compose_overlay.core.analysis import Analysis
from compose_overlay.core.fields import Field
from compose_overlay.core.finding import Edit
from compose_overlay.core.stack import Layer, Stack
from compose_overlay.lsp.documents import Documents, path_of
from compose_overlay.project.classify import named_config_runtime
from compose_overlay.project.workspace import Context, Workspace
from compose_overlay.syntax.source import Source

if TYPE_CHECKING:
    from pygls.lsp.server import LanguageServer

PREVIEW_FOLDER_PREFIX = "compose-overlay-preview-"
Role = Literal["compose", "settings", "config", "template", "other"]


class Session:
    def __init__(self, server: LanguageServer) -> None:
        self.server = server
        self.workspace = Workspace()
        self.documents = Documents(self.workspace.disk)
        self.client_name = ""
        self.options: dict[str, Any] = {}
        self.on_change: list[Callable[[], None]] = []  # called once the diagnostics are up to date

    def supports(self, *capability: str) -> bool:
        value: Any = self.server.client_capabilities
        for name in capability:
            value = getattr(value, name, None)
        return bool(value)

    def context(self, path: str) -> Context | None:
        is_preview = os.path.basename(os.path.dirname(path)).startswith(PREVIEW_FOLDER_PREFIX)
        return None if is_preview else self.workspace.context(path)

    def file(self, uri: str) -> OpenFile | None:
        """None for a document that is not open, or that has nothing to do with any task."""
        path = path_of(uri)
        document = self.documents.open.get(path) if path else None
        context = self.context(document.source.path) if document else None
        return OpenFile(document.source, context) if document and context else None

    def workspace_edit(self, changes: Mapping[str, Iterable[Edit]]) -> lsp.WorkspaceEdit:
        documents = self.documents
        return lsp.WorkspaceEdit(
            changes={
                documents.uri(path): [
                    lsp.TextEdit(range=documents.range(edit.span), new_text=edit.text) for edit in edits
                ]
                for path, edits in changes.items()
            }
        )

    def tell(self, message: str, kind: lsp.MessageType = lsp.MessageType.Info) -> None:
        # VS Code turns `[text](target)` in a notification into a link.
        self.server.window_show_message(lsp.ShowMessageParams(type=kind, message=message.replace("](", "] (")))


class OpenFile:
    def __init__(self, source: Source, context: Context) -> None:
        self.source = source
        self.context = context
        self.setup = context.job.setup

    @cached_property
    def analysis(self) -> Analysis:
        return self.context.job.analysis(self.context.task)

    @cached_property
    def placed(self) -> tuple[Stack, Layer] | None:
        """The project that this Compose file is part of, and its place in it."""
        job = self.context.job
        for target in self.setup.targets:
            stack = (
                self.analysis if target == self.setup.targets[0] else job.analysis(self.context.task, target)
            ).stack
            for part in (stack, *stack.side_projects):
                for layer in (*part.layers, *part.imported):
                    if layer.tree.source is self.source:
                        return part, layer
        return None

    @cached_property
    def role(self) -> Role:
        files, setup = self.context.job.files, self.setup
        path = files.resolve(self.source.path)
        if setup.request.settings and path == files.resolve(setup.request.settings):
            return "settings"
        if any(path == files.resolve(config.path) for config in setup.plan.configs):
            return "config"
        if any(agent.template and path == files.resolve(agent.template.path) for agent in setup.job.agents):
            return "template"
        return "compose" if self.placed else "other"

    @property
    def config_fields(self) -> Field:
        from compose_overlay.project.gym_config import GYM_CONFIG
        from compose_overlay.project.harbor_config import HARBOR_CONFIG

        runtime = named_config_runtime(self.context.job.files, self.source.path, self.setup.plan.target)
        return GYM_CONFIG if runtime == "gym" else HARBOR_CONFIG

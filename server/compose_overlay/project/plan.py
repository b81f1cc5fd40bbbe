"""What one source (flags, settings or run configs) says about a job. What it leaves unsaid is None or empty."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import NamedTuple

from compose_overlay.core.job import Agent, FileRef, Provider, Variable
from compose_overlay.syntax.node import Map


class TaskSource(NamedTuple):
    """A task, or a folder of tasks with Harbor's filters."""

    path: str
    children_only: bool = False
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    limit: int | None = None


@dataclass(frozen=True)
class Plan:
    target: str | None = None
    configs: tuple[FileRef, ...] = ()
    tasks: tuple[TaskSource, ...] | None = None
    overlays: tuple[FileRef, ...] | None = None
    template: FileRef | None = None
    agents: tuple[Agent, ...] | None = None
    extra_instructions: tuple[FileRef | str, ...] | None = None
    variables: Mapping[str, Variable] = field(default_factory=dict)
    provided: frozenset[str] = frozenset()
    provider_name: str | None = None
    provider: Provider | None = None
    gpu_provider: Provider | None = None
    platform: str | None = None
    builds: Map | None = None
    environment: Map | None = None
    rules: Mapping[str, str] = field(default_factory=dict)
    incomplete: bool = False  # it names an overlay that cannot be found from here

    def over(self, later: Plan) -> Plan:
        """`later` supplies only what this plan leaves unsaid."""
        unsaid = {item.name: getattr(later, item.name) for item in fields(self) if getattr(self, item.name) is None}
        return replace(
            self,
            **unsaid,
            configs=self.configs + later.configs,
            variables={**later.variables, **self.variables},
            provided=self.provided | later.provided,
            rules={**later.rules, **self.rules},
            incomplete=self.incomplete or (later.incomplete and self.overlays is None),
        )

    def added_to(self, earlier: Plan) -> Plan:
        """Like `over`, but overlays and tasks are appended to the earlier ones."""
        overlays, tasks = earlier.overlays or (), earlier.tasks or ()
        named = {overlay.path for overlay in overlays}
        return replace(
            self.over(earlier),
            overlays=overlays + tuple(o for o in self.overlays if o.path not in named)
            if self.overlays
            else earlier.overlays or self.overlays,
            tasks=tasks + (self.tasks or ()) or None,
            incomplete=self.incomplete or earlier.incomplete,
        )

"""Everything that applies to all the tasks of a run."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from compose_overlay.syntax.node import EMPTY, Map, Node
from compose_overlay.syntax.source import Span

DEFAULT_PLATFORM = "linux/amd64"
UNKNOWN_PLATFORM = "unknown"
PROVIDERS = ("docker", "opensandbox", "apptainer", "daytona", "e2b", "ecs_fargate", "enroot", "local", "openshell")


class FileRef(NamedTuple):
    path: str
    named_at: Span | None = None


class Variable(NamedTuple):
    value: str | None  # None: it will be set, to a value that is unknown here
    origin: str
    secret: bool = False
    span: Span | None = None


class Provider(NamedTuple):
    name: str
    options: Map | None = None  # None while only the name is known
    volume_sources: Node = EMPTY
    is_default_block: bool = True
    default_block: Provider | None = None  # if this is another, and the run config has both


class Agent(NamedTuple):
    """Gym has one. Each of a Harbor job's has its own template and MCP entries."""

    template: FileRef | None = None
    mcp_servers: tuple[Node, ...] = ()


@dataclass(frozen=True)
class Job:
    overlays: tuple[FileRef, ...] = ()
    agents: tuple[Agent, ...] = (Agent(),)
    variables: Mapping[str, Variable] = field(default_factory=dict)
    provided: frozenset[str] = frozenset()
    environ: Mapping[str, str] = field(default_factory=dict)
    exact: bool = False  # this environment and these configs are the run's
    incomplete: bool = False  # a config names an overlay that cannot be found from here
    # Gym
    provider: Provider | None = None
    gpu_provider: Provider | None = None
    platform: str = DEFAULT_PLATFORM
    builds: Map = EMPTY
    # Harbor
    environment: Map = EMPTY  # the job config's `environment` block
    extra_instructions: tuple[FileRef | str, ...] = ()

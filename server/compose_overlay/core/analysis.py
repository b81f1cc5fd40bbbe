"""One task under one job on one target."""

from __future__ import annotations

from functools import cached_property
from importlib import import_module
from typing import NamedTuple

from compose_overlay.core.files import Files
from compose_overlay.core.finding import Finding
from compose_overlay.core.job import Job
from compose_overlay.core.mcp import McpServer, check_servers, read_servers
from compose_overlay.core.prompt import Prompt, build_prompts
from compose_overlay.core.target import Target
from compose_overlay.syntax.node import Map, items_of

TARGET_NAMES = ("gym", "harbor")


def target_named(name: str) -> Target:
    """A target is imported on first use, since most runs need one."""
    target: Target = import_module(f"compose_overlay.core.{name}.pipeline").TARGET
    return target


class Outcome(NamedTuple):
    document: Map | None  # None: the task runs without any Compose file
    mcp_servers: list[McpServer]
    prompts: list[Prompt]
    findings: list[Finding]


class Analysis:
    """Never raises on bad input. The merge happens at once and the checks on demand, as hover needs only the merge."""

    def __init__(self, job: Job, folder: str | None, target: Target, files: Files) -> None:
        self.target = target
        self.stack = target.assemble(job, folder, files)

    @cached_property
    def outcome(self) -> Outcome:
        stack, target, report = self.stack, self.target, self.stack.report
        document = target.check(stack)
        own = items_of(stack.task.environment.table.get("mcp_servers")) if stack.task else []
        servers, prompts = [], []
        for agent in stack.job.agents:
            report.refusal = target.on_bad_mcp_entry
            servers.append(
                check_servers(stack, read_servers([*own, *agent.mcp_servers], report, target.check_mcp_headers))
            )
            prompts.append(build_prompts(stack, target.prompt_rules, agent.template))
        return Outcome(document, servers[0], prompts[0], list(report.findings.values()))

"""The files that Harbor writes before and after a task's own, and the stack that they all make."""

from __future__ import annotations

import os
from typing import Any

from compose_overlay.core.files import Files
from compose_overlay.core.finding import Report
from compose_overlay.core.harbor import outcomes
from compose_overlay.core.harbor.environment import inactive_services, resolve_environments
from compose_overlay.core.harbor.project import Project
from compose_overlay.core.harbor.stack import HarborStack
from compose_overlay.core.harbor.variables import (
    dotenv_in,
    harbor_variables,
    pinned_variables,
    read_variables,
    run_variables,
)
from compose_overlay.core.harbor.verifiers import TASK_FILE, ProjectPlan, agent_project, verifier_projects
from compose_overlay.core.job import FileRef, Job
from compose_overlay.core.task import Environment, Task, load_task
from compose_overlay.core.variables import MAIN_IMAGE, ProcessEnvironment, Scope
from compose_overlay.syntax.node import Map, Node, Scalar, constant, from_plain, new_map, value_of
from compose_overlay.syntax.source import NOWHERE

_IDLE_COMMAND = ["sh", "-c", "sleep infinity"]


def assemble(job: Job, folder: str | None, files: Files) -> HarborStack:
    report = Report("Harbor", outcomes.TASK)
    task = load_task(folder, files, report, whole_cpus=False) if folder else None
    verifiers = verifier_projects(task, files, report) if task else []
    stack = _assemble_project(job, task, files, report, agent_project(task))
    for plan in verifiers:
        home = os.path.join(folder or "", plan.subfolder)
        if files.kind(os.path.join(home, TASK_FILE)):
            stack.side_projects.append(_assemble_project(job, task, files, Report("Harbor", outcomes.TASK), plan))
        else:
            stack.warn_of_ignored_files(home, None, (TASK_FILE,))
    return stack


def _assemble_project(job: Job, task: Task | None, files: Files, report: Report, plan: ProjectPlan) -> HarborStack:
    folder = os.path.join(task.folder, plan.subfolder) if task else None
    can_build = folder is not None and not plan.is_verifier and bool(files.kind(os.path.join(folder, "Dockerfile")))
    stack = HarborStack(job, task, files, report, files.resolve(folder) if folder else None)
    stack.settings = _with_overrides(plan.settings, job, can_build)
    stack.network_policy = plan.network_policy

    reserved = harbor_variables(stack)
    own = run_variables(stack, reserved)
    report.refusal = outcomes.VERIFIER if plan.is_verifier else outcomes.COMPOSE
    outer = Scope(reserved, own, ProcessEnvironment(job))
    stack.scope = Scope(*outer.sources, read_variables(stack, dotenv_in(stack, stack.project), outer, "`.env`"))

    project = Project(stack, stack.project, stack.scope, merged=_on_main(_limits(stack) | _base(stack)))
    own_file = os.path.join(folder, TASK_FILE) if folder and files.kind(os.path.join(folder, TASK_FILE)) else None
    if own_file:
        project.add_file(FileRef(own_file))
    for overlay in () if plan.is_verifier else job.overlays:
        project.add_file(overlay, is_overlay=True)
    if folder:
        stack.warn_of_ignored_files(folder, own_file, (TASK_FILE,))
    stack.pinned = pinned_variables(stack, own)
    project.add_layer(_on_main({"environment": stack.pinned}))

    stack.merged = stack.undecoded = project.merged
    stack.inactive = inactive_services(stack)
    stack.merged = resolve_environments(stack)
    return stack


def _with_overrides(settings: Environment, job: Job, can_build: bool) -> Environment:
    def override(name: str) -> Scalar | None:
        node = job.environment.get(f"override_{name}")
        return node if isinstance(node, Scalar) and type(node.value) in (int, float) else None

    is_forced = can_build and value_of(job.environment.get("force_build")) is True
    return settings._replace(
        cpus=override("cpus") or settings.cpus,
        memory_mb=override("memory_mb") or settings.memory_mb,
        image=None if is_forced else settings.image,
    )


def _on_main(fields: dict[Any, Node]) -> Map:
    """Each key stands where its value does, so that a finding about it points into `task.toml`."""
    keys: dict[Any, Node] = {name: constant(node, name) for name, node in fields.items()}
    return new_map(NOWHERE, {"services": new_map(NOWHERE, {"main": new_map(NOWHERE, fields, keys)})})


def _limits(stack: HarborStack) -> dict[Any, Node]:
    def is_enforced(resource: str) -> bool:
        return str(value_of(stack.job.environment.get(f"{resource}_enforcement_policy"))).lower() != "ignore"

    cpus, memory = stack.settings.cpus, stack.settings.memory_mb
    limits: dict[Any, Node] = {}
    if cpus and is_enforced("cpu"):
        limits["cpus"] = cpus
    if memory and is_enforced("memory"):
        limits["mem_limit"] = memory.with_value(f"{memory.value}m")
    return limits


def _base(stack: HarborStack) -> dict[Any, Node]:
    source: dict[Any, Node]
    if image := stack.settings.image:
        source = {"image": image.with_value(image.value.replace("$", "$$"))}
    elif stack.project is None or stack.report.partial:
        source = {"image": constant(NOWHERE, MAIN_IMAGE)}
    else:
        build = {"context": stack.project.replace("$", "$$")}
        source = {"build": from_plain(build), "pull_policy": from_plain("build")}
    return source | {"command": from_plain(_IDLE_COMMAND)}

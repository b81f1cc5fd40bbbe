"""The files that Harbor writes before and after a task's own, and the stack that they all make."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import Any

from compose_overlay.core import rules
from compose_overlay.core.files import Files
from compose_overlay.core.finding import Report
from compose_overlay.core.harbor import outcomes
from compose_overlay.core.harbor.environment import inactive_services, resolve_environments
from compose_overlay.core.harbor.project import Project
from compose_overlay.core.harbor.shapes import ShapeCheck
from compose_overlay.core.harbor.variables import ComposeInterpolator, dotenv_in, harbor_variables, read_variables
from compose_overlay.core.harbor.verifiers import TASK_FILE, verifier_projects
from compose_overlay.core.job import FileRef, Job, Variable
from compose_overlay.core.stack import Stack
from compose_overlay.core.task import Environment, Task, load_task
from compose_overlay.core.variables import (
    MAIN_IMAGE,
    ProcessEnvironment,
    Scope,
    task_facts,
    task_variables,
    variable_node,
)
from compose_overlay.core.wording import code
from compose_overlay.syntax.node import (
    EMPTY,
    MASK,
    Map,
    Node,
    Scalar,
    Substitution,
    constant,
    from_plain,
    new_map,
    value_of,
)
from compose_overlay.syntax.source import NOWHERE


@dataclass
class HarborStack(Stack):
    settings: Environment = field(default_factory=Environment)  # the task's, or a separate verifier's
    pinned: Map = EMPTY  # the variables that Harbor's last layer sets on `main`
    is_verifier: bool = False
    inactive: set[Any] = field(default_factory=set)


def assemble(job: Job, folder: str | None, files: Files) -> HarborStack:
    report = Report("Harbor", outcomes.TASK)
    task = load_task(folder, files, report, whole_cpus=False) if folder else None
    stack = assemble_project(
        job, task, files, report, "environment", task.environment if task else Environment(), job.overlays
    )
    if task:
        stack.side_projects = [
            assemble_project(
                job, task, files, Report("Harbor", outcomes.TASK), subfolder, settings, (), outcomes.VERIFIER
            )
            for subfolder, settings in verifier_projects(task, files, report)
        ]
    return stack


def assemble_project(
    job: Job,
    task: Task | None,
    files: Files,
    report: Report,
    subfolder: str,
    settings: Environment,
    overlays: tuple[FileRef, ...],
    refusal: str = outcomes.COMPOSE,
) -> HarborStack:
    folder = os.path.join(task.folder, subfolder) if task else None
    settings = _with_overrides(
        settings, job, files.kind(os.path.join(folder, "Dockerfile")) is not None if folder else False
    )
    stack = HarborStack(job, task, files, report, files.resolve(folder) if folder else None, settings=settings)
    stack.is_verifier = refusal == outcomes.VERIFIER
    reserved = harbor_variables(stack, task_facts(task, stack.project, settings))
    own = task_variables(settings.env, job, report) | dict(job.variables)
    for name in own.keys() & reserved.keys():
        if at := own.pop(name).span:
            report.warn(
                rules.RESERVED_VARIABLE,
                at,
                f"Harbor sets {code(name)} itself",
                "Use another name",
                outcome="It drops this value",
            )
    report.refusal = refusal
    outer = Scope(reserved, own, ProcessEnvironment(job))
    stack.scope = Scope(*outer.sources, read_variables(stack, dotenv_in(stack, stack.project), outer, "`.env`"))
    shapes = ShapeCheck(report)
    project = Project(stack, stack.project, stack.scope, shapes, merged=_on_main(_base(stack)))
    own_file = os.path.join(folder, TASK_FILE) if folder else None
    if own_file and files.kind(own_file):
        project.add_file(FileRef(own_file))
    for overlay in overlays:
        project.add_file(overlay, is_overlay=True)
    if folder and subfolder == "environment":
        stack.warn_of_ignored_files(folder, own_file if own_file and files.kind(own_file) else None, (TASK_FILE,))
    stack.pinned = _pinned_variables(stack, own)
    project.add_layer(_on_main({"environment": stack.pinned}))
    stack.merged = project.merged
    shapes.check_decoding(stack.merged)
    stack.inactive = inactive_services(stack)
    stack.merged = resolve_environments(stack, stack.inactive)
    return stack


def _with_overrides(settings: Environment, job: Job, has_dockerfile: bool) -> Environment:
    def override(name: str) -> Scalar | None:
        node = job.environment.get(f"override_{name}")
        return node if isinstance(node, Scalar) and type(node.value) in (int, float) else None

    forced = has_dockerfile and value_of(job.environment.get("force_build")) is True
    return settings._replace(
        cpus=override("cpus") or settings.cpus,
        memory_mb=override("memory_mb") or settings.memory_mb,
        image=None if forced else settings.image,
    )


def _on_main(fields: dict[Any, Node]) -> Map:
    main = new_map(
        NOWHERE,
        fields,
        {name: constant(node if name != "environment" else NOWHERE, name) for name, node in fields.items()},
    )
    return new_map(NOWHERE, {"services": new_map(NOWHERE, {"main": main})})


def _base(stack: HarborStack) -> dict[Any, Node]:
    settings = stack.settings
    base: dict[Any, Node] = {}
    if settings.cpus:
        base["cpus"] = settings.cpus
    if settings.memory_mb:
        base["mem_limit"] = settings.memory_mb.with_value(f"{settings.memory_mb.value}m")
    if settings.image:
        base["image"] = settings.image.with_value(settings.image.value.replace("$", "$$"))
    elif stack.project is None or stack.report.partial:
        base["image"] = constant(NOWHERE, MAIN_IMAGE)
    else:
        base |= {"build": from_plain({"context": stack.project.replace("$", "$$")}), "pull_policy": from_plain("build")}
    return base | {"command": from_plain(["sh", "-c", "sleep infinity"])}


def _pinned_variables(stack: Stack, variables: dict[str, Variable]) -> Map:
    """Harbor writes these without escaping `$`, so Compose interpolates them once more."""
    fields: dict[Any, Node] = {}
    keys: dict[Any, Node] = {}
    interpolator = ComposeInterpolator(stack.scope, stack.job, stack.report)
    for name, variable in variables.items():
        key = keys[name] = constant(variable.span or NOWHERE, name)
        fields[name] = variable_node(key, name, variable)
        if variable.value is None or "$" not in variable.value:
            continue
        line = key.source.line_span(key.line)
        text = Scalar(line.source, key.start, line.end, variable.value)
        if not variable.secret:
            fields[name] = interpolator.scalar(text)
            continue
        aside = Report()  # its findings would name parts of the secret
        value = ComposeInterpolator(stack.scope, stack.job, aside).scalar(text).value
        fields[name] = Scalar(key.source, key.start, key.end, value, via=Substitution(MASK, MASK))
        problem, advice = f"The value of {code(name)} holds a `$` that Compose interpolates for `main`", "Double it"
        if aside.errors():
            stack.report.error(rules.BAD_INTERPOLATION, key, problem, advice)
        elif aside.findings:
            stack.report.warn(rules.BAD_INTERPOLATION, key, problem, advice, outcome="Part of the value is lost")
    return new_map(NOWHERE, fields, keys)

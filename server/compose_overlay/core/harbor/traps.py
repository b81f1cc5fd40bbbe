"""What Compose accepts, but goes wrong in a Harbor trial."""

from __future__ import annotations

import os
import re

from compose_overlay.core import fixes, rules
from compose_overlay.core.finding import Related
from compose_overlay.core.harbor.scalars import as_boolean
from compose_overlay.core.harbor.short_forms import mounts_of, ports_of
from compose_overlay.core.harbor.stack import HarborStack
from compose_overlay.core.merge import Action, Change
from compose_overlay.core.references import report_missing_path
from compose_overlay.core.variables import MAIN_IMAGE, PROJECT
from compose_overlay.core.wording import code
from compose_overlay.syntax.node import RESET, Map, dig, is_null, string_of, value_of
from compose_overlay.syntax.slot import Slot
from compose_overlay.syntax.source import Span

_CONTEXT_ELSEWHERE = re.compile(r"\w+://|git@|github\.com/|~")
_PARALLEL = "A second trial of this task fails to start while the first one runs"


def check_harbor_traps(stack: HarborStack) -> None:
    for change in stack.log:
        if change.path[2:] == ("ports",) and change.action is Action.COMBINE:
            _added_ports(stack, change)
    for service in stack.services():
        if service.name not in stack.inactive and isinstance(service.node, Map):
            _check_service(stack, service)
    if main := Slot.root(stack.merged).dig("services", "main"):
        _check_idle_command(stack, main)
        _check_base_build(stack, main)


def _check_service(stack: HarborStack, service: Slot) -> None:
    if (name := service.truthy("container_name")) and PROJECT not in str(name.value):
        problem = "This container name is the same in every trial"
        stack.report.warn(rules.FIXED_CONTAINER_NAME, name.spot, problem, "Remove it", outcome=_PARALLEL)
    if ports := service.get("ports"):
        _check_host_ports(stack, ports)
    if stack.project and service.get("volumes"):
        _check_bind_sources(stack, stack.project, service)
    for dependency in service.entries_of("depends_on"):
        _check_wait(stack, dependency)


def _check_host_ports(stack: HarborStack, ports: Slot) -> None:
    problem, advice = "This host port is the same in every trial", "Use `expose`; services reach each other by name"
    for node, port in ports_of(ports.node):
        if port.is_fixed:
            at, fix = dig(node, "published") or node, fixes.port_to_expose(node)
            stack.report.warn(rules.FIXED_HOST_PORT, at, problem, advice, outcome=_PARALLEL, fix=fix)


def _check_bind_sources(stack: HarborStack, project: str, service: Slot) -> None:
    for node, mount in mounts_of(service.node):
        is_relative = mount.kind == "bind" and mount.source.startswith(".")
        if is_relative and not stack.files.kind(os.path.normpath(os.path.join(project, mount.source))):
            outcome = "Docker mounts a new, empty folder instead"
            report_missing_path(stack, dig(node, "source") or node, mount.source, False, outcome)


def _check_wait(stack: HarborStack, dependency: Slot) -> None:
    check, condition = dig(stack.service_map(), dependency.name, "healthcheck"), dependency.get("condition")
    is_off = as_boolean(value_of(dig(check, "disable"))) or value_of(dig(check, "test", 0)) == "NONE"
    if check and is_off and condition and condition.value == "service_healthy":
        problem = f"This waits for {code(dependency.name)} to be healthy, but its health check is off ({check.where})"
        outcome = "Compose loads the project, but the wait cannot succeed"
        stack.report.warn(rules.NEVER_HEALTHY, condition.spot, problem, "Wait for `service_started`", outcome=outcome)


def _added_ports(stack: HarborStack, change: Change) -> None:
    published = {(port.target, port.protocol): (node, port) for node, port in ports_of(change.earlier) if port.is_fixed}
    later = ports_of(change.later)
    restated = {port for _, port in later}
    for node, port in later:
        old, old_port = published.get((port.target, port.protocol), (None, None))
        if old and old_port not in restated:
            problem = f"This is added beside the host port of {old.where}, which stays published"
            fix = fixes.tag_value(change.key, "!override", "Replace the earlier ports with `!override`")
            advice, related = "To replace it, tag `ports` with `!override`", [Related(old, "still published")]
            stack.report.warn(rules.PORT_ADDED, node, problem, advice, fix=fix, related=related)


def _check_idle_command(stack: HarborStack, main: Slot) -> None:
    command = main.get("command")
    removal = None if command else stack.removed_by((*main.path, "command"))
    at: Span | None = command.key if command and is_null(command.node) else None
    # `command: !reset` says plainly that the image's own command is wanted.
    if removal and removal.later.tag != RESET and (main.get("image") or main.get("build")):
        at = removal.later.tag_span()
    if at and not main.truthy("entrypoint"):
        problem = "This drops the command with which Harbor keeps `main` running"
        outcome = "The container may exit before the agent starts"
        stack.report.warn(rules.IDLE_COMMAND_LOST, at, problem, 'Add `command: ["sleep", "infinity"]`', outcome=outcome)


def _check_base_build(stack: HarborStack, main: Slot) -> None:
    build, image = main.get("build"), main.truthy("image")
    if build is None or stack.project is None:
        return
    if image and not build.key.source.path and image.value != MAIN_IMAGE:
        problem = "Naming an `image` does not stop Harbor from building `main`; the build just gets this name"
        advice = "Set `docker_image` in `task.toml`, or `!reset` both `build` and `pull_policy`"
        stack.report.warn(rules.IGNORED_BY_BUILD, image.spot, problem, advice)
        return
    context = string_of(dig(build.node, "context")) or "."
    dockerfile = os.path.join(stack.project, context, string_of(dig(build.node, "dockerfile")) or "Dockerfile")
    is_on_disk = not build.get("dockerfile_inline") and "$" not in dockerfile and not _CONTEXT_ELSEWHERE.match(context)
    if is_on_disk and not stack.files.kind(os.path.normpath(dockerfile)):
        problem = "Harbor builds `main`, but its Dockerfile does not exist"
        advice = "Add it, or set `docker_image` in `task.toml`"
        stack.report.warn(rules.MISSING_IMAGE, build.key, problem, advice, outcome="Each trial fails as it starts")

"""Findings about things that a service names but the merged document lacks."""

from __future__ import annotations

import os
from collections.abc import Iterable
from itertools import chain
from typing import Any

from compose_overlay.core import fixes, rules
from compose_overlay.core.finding import Related, Report
from compose_overlay.core.keys import has_misspelt
from compose_overlay.core.stack import Stack
from compose_overlay.core.wording import code, did_you_mean, nearest, quote
from compose_overlay.syntax.node import RESET, Map, Node, Scalar, is_unknown
from compose_overlay.syntax.slot import Slot

Edge = tuple[Any, Node]  # the service waited for, and where that is written


def report_undefined(
    report: Report,
    section: str,
    name: Any,
    reference: Node,
    declared: Map,
    stack: Stack | None,
    field: str | None = None,
) -> None:
    """At the tag that removed the thing if one did, else at the reference."""
    kind = section.removesuffix("s")
    if reference.tag == RESET or name == RESET:
        problem = "Gym reads this `!reset` as the name of an entry, and there is no such " + kind
        advice = "Write a mapping, with `NAME: !reset null`"
        report.error(rules.RESET_IN_LIST, reference.tag_span(), problem, advice, field=field)
        return
    if report.partial or is_unknown(reference) or (stack and has_misspelt(stack.merged, (), section)):
        return
    shown = quote(reference, name)
    if removal := stack and stack.removed_by((section, name)):
        problem = f"This removes the {kind} {code(name)}, which {reference.where} still uses"
        related = [Related(reference, "still used here")]
        report.error(rules.RESET_IN_USE, removal.later.tag_span(), problem, "Remove that use too", related=related)
        return
    substituted = isinstance(reference, Scalar) and reference.via is not None
    meant = None if substituted else nearest(name, chain(["main"] if kind == "service" else [], declared.fields))
    fix = fixes.respell(reference, name, meant)
    if kind == "service":
        advice = did_you_mean(meant, "Declare it, or remove this")
        problem = "The name of the service is missing" if name == "" else f"There is no service {shown}"
        report.error(rules.UNDEFINED_SERVICE, reference, problem, advice, field=field, fix=fix)
        return
    advice = f"Declare it under the top-level `{section}`"
    if kind == "volume" and any(mark in str(name) for mark in "/."):
        advice = "If it is a path, start it with `./`"
        fix = None if substituted else fixes.respell(reference, name, f"./{name}")
    elif fix is None and kind in ("network", "volume"):
        fix = fixes.declare(section, str(name), reference)
    problem = f"The {kind} {shown} is not declared"
    report.error(rules.UNDECLARED_RESOURCE, reference, problem, did_you_mean(meant, advice), field=field, fix=fix)


def report_no_image(stack: Stack, service: Slot, wanted: str) -> None:
    image = service.get("image")
    removal = stack.removed_by((*service.path, "image")) or stack.removed_by((*service.path, "build"))
    name = code(service.name)
    if image:
        stack.report.error(rules.MISSING_IMAGE, image.spot, f"The `image` of {name} is empty", "Name an image")
    elif removal:
        problem = f"This {code(removal.later.tag)} leaves {name} without {wanted}"
        stack.report.error(rules.MISSING_IMAGE, removal.later.tag_span(), problem, "Give it an `image`")
    elif not stack.report.partial and not has_misspelt(service.node, service.path, "image"):
        meant = nearest(service.name, chain(["main"], stack.service_map().fields))
        problem = f"No file gives the service {name} {wanted}"
        advice = did_you_mean(meant, "Give it an `image`")
        fix = fixes.respell(service.key, service.name, meant)
        stack.report.error(rules.MISSING_IMAGE, service.key, problem, advice, fix=fix)


def report_missing_path(stack: Stack, written: Node, path: str, fatal: bool, outcome: str = "") -> None:
    """`path` is the text of `written` that names a file which does not exist. Only a `fatal` one is an error."""
    report, shown = stack.report, quote(written, path)
    beside = os.path.join(os.path.dirname(written.source.path), path)
    if not os.path.isabs(path) and stack.is_overlay(written.source) and stack.files.kind(os.path.normpath(beside)):
        problem = f"{shown} exists beside this overlay, but relative paths start at each task's `environment/`"
        advice = "Use an absolute path, or a variable that holds one"
        if fatal:
            report.error(rules.PATH_BESIDE_OVERLAY, written, problem, advice)
        else:
            report.warn(rules.PATH_BESIDE_OVERLAY, written, problem, advice, outcome=outcome)
    elif not fatal:
        return
    elif is_host_path(stack, path) and not stack.job.exact:
        advice = "Make sure that it exists on the machine of the run"
        report.warn(rules.MISSING_FILE, written, f"{shown} does not exist on this machine", advice)
    else:
        where = "" if os.path.isabs(path) else " in the task's `environment/`"
        report.error(rules.MISSING_FILE, written, f"{shown} does not exist{where}", "Create it, or correct the path")


def is_host_path(stack: Stack, path: str) -> bool:
    """Whether a path belongs to the machine rather than to the task."""
    inside_task = stack.task is not None and is_inside(os.path.normpath(path), stack.files.resolve(stack.task.folder))
    return path.startswith("~") or (os.path.isabs(path) and not inside_task)


def is_inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def report_cycles(stack: Stack, edges: dict[Any, list[Edge]]) -> None:
    """One finding for each circle, at the entry that was written last."""
    finished: set[Any] = set()
    for start in edges:
        trail: dict[Any, Node | None] = {start: None}  # each service on the way, and the entry that led to it
        pending = [iter(edges[start])] if edges[start] and start not in finished else []
        while pending:
            target, entry = next(pending[-1], (None, None))
            if entry is None:
                pending.pop()
                finished.add(trail.popitem()[0])
            elif target in trail:
                names = list(trail)[list(trail).index(target) :]
                _report_cycle(stack, names, [entry, *filter(None, map(trail.get, names[1:]))])
            elif target in edges and target not in finished:
                trail[target] = entry
                pending.append(iter(edges[target]))


def _report_cycle(stack: Stack, names: list[Any], entries: Iterable[Node]) -> None:
    shown = names if len(names) <= 8 else [*names[:7], "..."]
    problem = f"These services wait for each other: {' -> '.join(map(code, [*shown, names[0]]))}"
    stack.report.error(rules.CYCLE, stack.later(*entries), problem, "Remove one of the dependencies")


def check_named_services(stack: Stack, services: Map) -> None:
    for named in stack.task.named_services() if stack.task else ():
        if named.value != "main" and named.value not in services.fields:
            report_undefined(stack.report, "services", named.value, named.node, services, stack)


def report_never_healthy(report: Report, condition: Slot, name: Any, check: Node) -> None:
    problem = f"This waits for {code(name)} to be healthy, but its `healthcheck` ({check.where}) runs no test"
    advice = "Give it a `test`, or wait for `service_started`"
    report.error(rules.NEVER_HEALTHY, condition.spot, problem, advice, related=[Related(check, "no test runs")])

"""`depends_on` and `network_mode` as Gym checks them at start."""

from __future__ import annotations

from typing import Any

from compose_overlay.core import rules
from compose_overlay.core.entries import names_of
from compose_overlay.core.fields import field_at
from compose_overlay.core.finding import Related
from compose_overlay.core.gym.healthchecks import is_disabled
from compose_overlay.core.gym.refusals import is_mapping, is_text, refuse_other_keys, refuse_shape, unsupported
from compose_overlay.core.keys import report_choice
from compose_overlay.core.networks import shared_stack
from compose_overlay.core.references import Edge, report_cycles, report_never_healthy, report_undefined
from compose_overlay.core.stack import Stack
from compose_overlay.core.wording import code
from compose_overlay.syntax.node import Map, Node, Scalar, Seq, as_map, dig
from compose_overlay.syntax.slot import Slot


def check_dependencies(stack: Stack, services: Slot) -> None:
    declared = as_map(services.node)
    edges: dict[Any, list[Edge]] = {}
    for name, node in declared.fields.items():
        if isinstance(node, Map) and ("depends_on" in node.fields or "network_mode" in node.fields):
            service = Slot(("services", name), declared.key(name), node)
            edges[name] = _depends_on(stack, service, declared) + _network_mode(stack, service)
    for name, reference in (edge for listed in edges.values() for edge in listed):
        if name != "main" and name not in declared.fields:
            report_undefined(stack.report, "services", name, reference, declared, stack)
    report_cycles(stack, edges)


def _depends_on(stack: Stack, service: Slot, declared: Map) -> list[Edge]:
    report, slot = stack.report, service.truthy("depends_on")
    if slot is None:
        return []
    if isinstance(slot.node, Seq):
        names = [item.node for item in slot.items() if isinstance(item.node, Scalar) or is_text(report, item)]
        return list(names_of(slot.node.with_items(names)).keys.items())
    if not isinstance(slot.node, Map):
        refuse_shape(report, slot, "a list or a mapping")
    for entry in slot.entries():
        if not is_mapping(report, entry):
            continue
        refuse_other_keys(report, entry)
        if (required := entry.get("required")) and required.value is False:
            unsupported(report, required, "Gym has no optional dependencies", "Remove `required`")
        if restart := entry.truthy("restart"):
            unsupported(report, restart, "Gym never restarts a service with its dependency", "Remove `restart`")
        condition = entry.get("condition")
        if condition and (field := field_at(condition.path)) and condition.value not in field.choices:
            report_choice(report, condition, field)
        elif condition and condition.value == "service_healthy" and is_disabled(target := declared.get(entry.name)):
            check: Node = as_map(target).key("healthcheck")
            if not report.partial or dig(target, "healthcheck", "disable"):
                report_never_healthy(report, condition, entry.name, check)
    return [(entry.name, entry.key) for entry in slot.entries()]


def _network_mode(stack: Stack, service: Slot) -> list[Edge]:
    mode = service.truthy("network_mode")
    if mode is None:
        return []
    owner = shared_stack(service.node)
    if owner is None:
        unsupported(stack.report, mode, "Gym supports only `network_mode: service:NAME`", "Remove it")
        return []
    for other in filter(None, (service.get("networks"), service.truthy("ports"))):
        problem = (
            f"A service that shares another's network cannot have {code(other.name)} of its own ({other.key.where})"
        )
        stack.report.error(
            rules.CONFLICTING_KEYS, mode.key, problem, "Keep one", related=[Related(other.key, "set here")]
        )
    return [(owner, mode.node)]

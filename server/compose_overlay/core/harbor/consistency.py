"""Compose's checks of how the merged services and resources fit together."""

from __future__ import annotations

from typing import Any

from compose_overlay.core import rules
from compose_overlay.core.entries import text_of
from compose_overlay.core.finding import Related
from compose_overlay.core.harbor.conflicts import check_conflicts, check_resources
from compose_overlay.core.harbor.environment import check_label_files
from compose_overlay.core.harbor.layers import HarborStack
from compose_overlay.core.harbor.scalars import as_boolean
from compose_overlay.core.harbor.short_forms import mounts_of
from compose_overlay.core.networks import shared_stack
from compose_overlay.core.references import Edge, report_cycles, report_no_image, report_undefined
from compose_overlay.core.wording import code, quote
from compose_overlay.syntax.node import Map, Node, as_map, dig, is_null, is_unknown, items_of, string_of, value_of
from compose_overlay.syntax.slot import Slot

_SHARED_NAMESPACES = ("network_mode", "ipc", "pid", "uts", "cgroup")
_DEPENDING_KEYS = frozenset(["depends_on", "links", "volumes_from", *_SHARED_NAMESPACES])
_USING_KEYS = frozenset(["networks", "volumes", "secrets", "configs", "models", "build", "label_file"])


def check_consistency(stack: HarborStack) -> None:
    edges: dict[Any, list[Edge]] = {}
    container_names: dict[str, Node] = {}
    for service in stack.services():
        node = service.node
        if service.name in stack.inactive or not isinstance(node, Map):
            continue
        image = node.get("image")
        if (image is None or string_of(image) == "") and node.fields.keys().isdisjoint(("build", "provider")):
            report_no_image(stack, service, "an `image` or a `build`")
        if not _DEPENDING_KEYS.isdisjoint(node.fields):
            edges[service.name] = _dependencies(stack, node)
        if not _USING_KEYS.isdisjoint(node.fields):
            _check_uses(stack, service)
        check_conflicts(stack, service)
        if (name := node.get("container_name")) and (
            first := container_names.setdefault(text_of(name), name)
        ) is not name:
            problem = f"The container name {quote(name)} is used twice ({first.where} and {name.where})"
            stack.report.error(rules.CONFLICTING_KEYS, stack.later(first, name), problem, "Remove both")
    report_cycles(stack, edges)
    check_resources(stack)
    if "main" in stack.inactive:
        profiles = as_map(stack.service_map().get("main")).key("profiles")
        stack.report.refusal = "Harbor finds no `main` to run the agent in, and fails each trial"
        stack.report.error(rules.UNDEFINED_SERVICE, profiles, "No active profile includes `main`", "Remove `profiles`")


def _dependencies(stack: HarborStack, service: Map) -> list[Edge]:
    listed = as_map(service.get("depends_on"))
    edges: list[Edge] = [(name, listed.key(name)) for name in listed.fields]
    edges += [
        (owner, service.fields[key]) for key in _SHARED_NAMESPACES if (owner := shared_stack(service, key)) is not None
    ]
    for item in items_of(service.get("links")) + items_of(service.get("volumes_from")):
        if (text := string_of(item)) is not None and not text.startswith("container:"):
            edges.append((text.partition(":")[0], item))
    services = stack.service_map()
    for name, reference in edges:
        if name not in services.fields:
            report_undefined(stack.report, "services", name, reference, services, stack)
        elif name in stack.inactive and as_boolean(value_of(dig(listed, name, "required"))) is not False:
            profiles = as_map(services.get(name)).key("profiles")
            problem = (
                f"{code(name)} is needed ({reference.where}), but no active profile includes it ({profiles.where})"
            )
            related = [Related(reference, "needed here"), Related(profiles, "its profiles")]
            advice = "Remove `profiles`, or set `COMPOSE_PROFILES`"
            stack.report.error(
                rules.UNDEFINED_SERVICE, stack.later(reference, profiles), problem, advice, related=related
            )
    return edges


def _check_uses(stack: HarborStack, service: Slot) -> None:
    uses = [
        (name, e.name, e.key)
        for name in ("networks", "models")
        for e in service.entries_of(name)
        if (name, e.name) != ("networks", "default")
    ]
    uses += [
        ("volumes", mount.source, dig(node, "source") or node)
        for node, mount in mounts_of(service.node)
        if mount.kind == "volume" and mount.source
    ]
    for section, path in (("secrets", ("secrets",)), ("configs", ("configs",)), ("secrets", ("build", "secrets"))):
        named = (dig(item, "source") or item for item in items_of(dig(service.node, *path)))
        uses += [(section, string_of(node), node) for node in named if string_of(node) is not None]
    for section, name, reference in uses:
        declared = stack.merged.get(section)
        if (
            name not in as_map(declared).fields
            and (is_null(declared) or isinstance(declared, Map))
            and not is_unknown(reference)
        ):
            report_undefined(stack.report, section, name, reference, as_map(declared), stack)
    check_label_files(stack, service)

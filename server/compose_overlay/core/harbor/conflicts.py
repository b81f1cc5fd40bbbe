"""Settings that Compose refuses after the merge, alone or in pairs."""

from __future__ import annotations

import posixpath

from compose_overlay.core import rules
from compose_overlay.core.entries import HOST_SEPARATOR, split_entry, text_of
from compose_overlay.core.fields import is_extension
from compose_overlay.core.finding import Related
from compose_overlay.core.harbor.scalars import as_boolean, as_integer, as_number, as_size
from compose_overlay.core.harbor.short_forms import is_address, mounts_of
from compose_overlay.core.stack import Stack
from compose_overlay.core.wording import any_of, code
from compose_overlay.syntax.node import Map, Node, as_map, dig, is_null, is_truthy, is_unknown, one_or_many, string_of
from compose_overlay.syntax.slot import Slot

_DEPLOY_TWINS = (
    ("cpus", "limits", "cpus", as_number),
    ("mem_limit", "limits", "memory", as_size),
    ("mem_reservation", "reservations", "memory", as_size),
    ("pids_limit", "limits", "pids", as_integer),
)
_CONTENT_KEYS = {"secrets": ("file", "environment"), "configs": ("file", "environment", "content")}


def check_conflicts(stack: Stack, service: Slot) -> None:
    for name in as_map(service.node).fields:
        if (check := _CHECKS.get(name)) and (slot := service.get(name)):
            check(stack, service, slot)


def _conflict(stack: Stack, first: Node, second: Node, problem: str, advice: str = "Keep one") -> None:
    at = stack.later(first, second)
    other = first if at is second else second
    stack.report.error(
        rules.CONFLICTING_KEYS, at, f"{problem} (see {other.where})", advice, related=[Related(other, "the other")]
    )


def _deploy(stack: Stack, service: Slot, deploy: Slot) -> None:
    for short_name, block_name, twin_name, convert in _DEPLOY_TWINS:
        short, block = service.get(short_name), deploy.dig("resources", block_name)
        if short is None or block is None or not isinstance(block.node, Map) or not convert(short.value):
            continue
        twin = block.get(twin_name)
        if twin is None or convert(twin.value) not in (None, convert(short.value)):
            problem = f"With {code(short_name)} set, `deploy.resources.{block_name}` must repeat it as `{twin_name}`"
            _conflict(
                stack, short.key, twin.spot if twin else block.key, problem, "Give both the same value, or keep one"
            )
    scale, replicas = service.get("scale"), deploy.get("replicas")
    if (
        scale
        and replicas
        and None not in (counts := (as_integer(scale.value), as_integer(replicas.value)))
        and counts[0] != counts[1]
    ):
        _conflict(stack, scale.key, replicas.key, "`scale` and `deploy.replicas` differ")
    if replicas:
        _replicas(stack, service, replicas)
    if devices := deploy.dig("resources", "reservations", "devices"):
        _devices(stack, service, devices)


def _replicas(stack: Stack, service: Slot, replicas: Slot) -> None:
    count, name = as_integer(replicas.value) or 0, service.truthy("container_name")
    if count < 0:
        stack.report.error(rules.INVALID_VALUE, replicas.spot, f"{code(replicas.name)} cannot be negative")
    elif count > 1 and name:
        _conflict(stack, name.key, replicas.key, "Several replicas cannot share one `container_name`")


def _devices(stack: Stack, _: Slot, devices: Slot) -> None:
    for device in devices.items():
        count, ids = device.get("count"), device.get("device_ids")
        if count and ids:
            _conflict(stack, count.key, ids.key, "`count` and `device_ids` both say which devices")
        elif (
            count and isinstance(count.value, str) and count.value.lower() != "all" and as_integer(count.value) is None
        ):
            stack.report.error(rules.INVALID_VALUE, count.spot, "`count` must be a whole number or `all`")


def _network_mode(stack: Stack, service: Slot, mode: Slot) -> None:
    if is_truthy(mode.node) and (networks := service.truthy("networks")):
        _conflict(stack, mode.key, networks.key, "A service cannot have both `network_mode` and `networks`")


def _healthcheck(stack: Stack, _: Slot, check: Slot) -> None:
    first = dig(check.node, "test", 0)
    if first and string_of(first) not in (None, "CMD", "CMD-SHELL", "NONE"):
        stack.report.error(rules.INVALID_VALUE, first, "A `test` list must start with `CMD`, `CMD-SHELL` or `NONE`")


def _build(stack: Stack, service: Slot, build: Slot) -> None:
    if (file := build.truthy("dockerfile")) and (inline := build.truthy("dockerfile_inline")):
        _conflict(stack, file.key, inline.key, "A build cannot have both `dockerfile` and `dockerfile_inline`")
    platform, built_for = service.truthy("platform"), build.truthy("platforms")
    if (
        platform
        and built_for
        and not any(item.value == platform.value or is_unknown(item.node) for item in built_for.items())
    ):
        _conflict(
            stack, built_for.key, platform.spot, "`build.platforms` must include the service's `platform`", "Add it"
        )
    if hosts := build.get("extra_hosts"):
        _extra_hosts(stack, service, hosts)


def _mounts(stack: Stack, service: Slot, _: Slot) -> None:
    in_memory = one_or_many(dig(service.node, "tmpfs"))
    targets = [(node, text_of(node).partition(":")[0]) for node in in_memory if not is_unknown(node)]
    for node, mount in mounts_of(service.node):
        targets.append((dig(node, "target") or node, posixpath.normpath(mount.target)))
        if mount.kind == "bind" and not mount.source:
            stack.report.error(rules.MISSING_KEY, node, "A bind mount needs a `source`")
    first: dict[str, Node] = {}
    for node, target in targets:
        if first.setdefault(target, node) is not node:
            _conflict(stack, first[target], node, "Two mounts have this target")


def _ports(stack: Stack, _: Slot, ports: Slot) -> None:
    for port in ports.items():
        if (address := port.get("host_ip")) and isinstance(address.value, str) and not is_address(address.value):
            stack.report.error(rules.INVALID_VALUE, address.spot, "`host_ip` must be an IP address")


def _extra_hosts(stack: Stack, _: Slot, hosts: Slot) -> None:
    for item in hosts.items():
        name, address = split_entry(item.node, HOST_SEPARATOR)
        if isinstance(item.value, str) and (is_null(address) or not name.value):
            stack.report.error(rules.INVALID_VALUE, item.node, "Each entry of `extra_hosts` must be `host=address`")


_CHECKS = {
    "deploy": _deploy,
    "scale": _replicas,
    "gpus": _devices,
    "network_mode": _network_mode,
    "healthcheck": _healthcheck,
    "build": _build,
    "volumes": _mounts,
    "tmpfs": _mounts,
    "ports": _ports,
    "extra_hosts": _extra_hosts,
}


def check_resources(stack: Stack) -> None:
    root = Slot.root(stack.merged)
    for volume in root.entries_of("volumes"):
        external = volume.get("external")
        for other in volume.entries() if external and as_boolean(external.value) else ():
            if external and other.name not in ("name", "external") and not is_extension(other.name):
                _conflict(stack, other.key, external.key, f"An external volume cannot have {code(other.name)}")
    for section, names in _CONTENT_KEYS.items():
        for resource in root.entries_of(section):
            given = [slot for name in names if (slot := resource.get(name))]
            if len(given) > 1:
                _conflict(stack, given[0].key, given[1].key, f"Only one of {any_of(names, 'and')} may be set")
            elif (
                not given
                and isinstance(resource.node, Map)
                and not (resource.get("external") or resource.get("driver") or stack.report.partial)
            ):
                stack.report.error(rules.MISSING_KEY, resource.key, f"{code(resource.name)} needs {any_of(names)}")

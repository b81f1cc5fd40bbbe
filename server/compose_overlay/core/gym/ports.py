"""`ports`, of which Gym takes only container ports."""

from __future__ import annotations

from typing import Any

from compose_overlay.core import fixes, rules
from compose_overlay.core.finding import Report
from compose_overlay.core.gym.refusals import as_int, invalid, is_list, refuse_other_keys, refuse_shape, unsupported
from compose_overlay.core.unknowns import known_text, piece_of
from compose_overlay.syntax.node import Map, Node, as_map, is_null, is_truthy, is_unknown, new_map, new_scalar, new_seq
from compose_overlay.syntax.slot import Slot

_FIELD = "ports"


def normalize_ports(report: Report, ports: Slot) -> Node:
    if not is_null(ports.node) and not is_list(report, ports, _FIELD):
        return ports.node
    checked = [(item.node, _port(report, item)) for item in ports.items()]
    return new_seq(ports.node, [written if is_unknown(written) else port for written, port in checked])


def _port(report: Report, item: Slot) -> Node:
    port = item if isinstance(item.node, Map) else _long_form(report, item)
    if port is None:
        return item.node
    refuse_other_keys(report, port, field=_FIELD)
    changes: dict[Any, Node] = {}
    dropped = ["host_ip"]
    if published := port.get("published"):
        if is_null(published.node) or published.value == "":
            dropped.append("published")
        elif published.value not in (0, "0"):
            problem, advice = (
                "Gym does not publish a fixed host port",
                "Use `expose`; services reach each other by name",
            )
            fix = None if is_unknown(item.node) else fixes.port_to_expose(item.node)
            report.error(rules.FIXED_HOST_PORT, published.spot, problem, advice, field=_FIELD, fix=fix)
            if port is not item and not is_unknown(published.node):
                return port.node
    if target := _target(report, port):
        changes["target"] = target
    if address := port.truthy("host_ip"):
        unsupported(
            report, address, "Gym does not bind a port to a host address", "Give only the container's port", _FIELD
        )
    if protocol := port.get("protocol"):
        if str(protocol.value).lower() == "tcp":
            changes["protocol"] = new_scalar(protocol.node, "tcp")
        else:
            unsupported(report, protocol, "Gym supports only TCP ports", field=_FIELD)
    if (mode := port.get("mode")) and mode.value != "ingress":
        unsupported(report, mode, "Gym supports only `mode: ingress`", "Remove it", _FIELD)
    return as_map(port.node).updated(changes).without(*dropped)


def _long_form(report: Report, item: Slot) -> Slot | None:
    if type(item.value) not in (str, int) and not isinstance(item.value, str):
        refuse_shape(report, item, "text, a whole number or a mapping", _FIELD)
        return None
    text = known_text(item.node).strip()
    numbers, slash, protocol = text.rpartition("/") if "/" in text else (text, "", "")
    parts = numbers.split(":")
    if len(parts) > 3 or not all(parts):
        unsupported(
            report, item, "Gym cannot read this port", 'Give only the container\'s port, such as `"80"`', _FIELD
        )
        return None
    named = dict(zip(("target", "published", "host_ip"), reversed(parts), strict=False))
    named |= {"protocol": protocol} if slash else {}
    return item.holding(new_map(item.node, {name: piece_of(item.node, part) for name, part in named.items()}))


def _target(report: Report, port: Slot) -> Node | None:
    target = port.get("target")
    if target is None:
        report.error(
            rules.MISSING_KEY, port.node, "This port has no `target`", "Add the container's port", field=_FIELD
        )
        return None
    is_scalar = type(target.value) is int or isinstance(target.value, str)
    if is_scalar and is_truthy(target.node) and "-" in str(target.value)[1:]:
        unsupported(report, target, "Gym does not take a range of ports", "List each port", _FIELD)
        return None
    number = as_int(str(target.value)) if is_scalar else None
    if number is None or not 1 <= number <= 65535:
        invalid(report, Slot(port.path, target.key, target.node), "a port from 1 to 65535", _FIELD)
        return None
    return new_scalar(target.node, number)

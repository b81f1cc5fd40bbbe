"""The one-line forms of a port, a mount and a device, as Compose reads them."""

from __future__ import annotations

import ipaddress
import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from compose_overlay.core.entries import text_of
from compose_overlay.syntax.node import Map, Node, dig, is_unknown, items_of, string_of, value_of

T = TypeVar("T")
_RANGE = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9}))?")
_SECTION = re.compile(r"(?:[^\W\d_]:)?(?:\$\{[^}]*\}|[^:])*")  # a single letter and a colon start a Windows path
_HOST_PATH = re.compile(r"[./~]|\\\\|[^\W\d_]:")


class ShortFormError(Exception):
    """Its text says what is wrong without quoting the value."""


class Port(NamedTuple):
    address: str
    published: str | int
    target: str
    protocol: str

    @property
    def is_fixed(self) -> bool:
        return str(self.published) not in ("", "0") and "-" not in str(self.published)


class Mount(NamedTuple):
    kind: str
    source: str
    target: str


def is_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return "%" not in text


def read_ports(node: Node) -> list[Port]:
    """One for each port of a range."""
    if isinstance(node, Map):
        target = node.get("target")
        if target is None:
            raise ShortFormError("This port has no `target`")
        published = value_of(node.get("published"))
        address, protocol = string_of(node.get("host_ip")), string_of(node.get("protocol"))
        return [Port(address or "0.0.0.0", "" if published is None else published, text_of(target), protocol or "tcp")]
    *address_parts, published, last = ["", *text_of(node).split(":")]
    numbers, _, protocol = last.partition("/")
    address, protocol = ":".join(address_parts[1:]).strip("[]"), protocol.lower() or "tcp"
    if address and not is_address(address):
        raise ShortFormError("The host address of this port is not an IP address")
    if protocol not in ("tcp", "udp", "sctp"):
        raise ShortFormError("A port's protocol must be `tcp`, `udp` or `sctp`")
    targets, hosts = _range(numbers), _range(published) if published else None
    if hosts and len(targets) > 1 and len(hosts) != len(targets):
        raise ShortFormError("The two port ranges are not equally long")
    if 0 in targets:
        raise ShortFormError("The container's port cannot be 0")
    # A range of host ports for one container port lets the host choose among them.
    sources = map(str, hosts) if hosts and len(hosts) == len(targets) else [published] * len(targets)
    pairs = zip(sources, targets, strict=True)
    return [Port(address or "0.0.0.0", source, str(target), protocol) for source, target in pairs]


def _range(text: str) -> range:
    match = _RANGE.fullmatch(text)
    if match is None or not int(match[1]) <= int(match[2] or match[1]) <= 65535:
        raise ShortFormError("A port must be a number up to 65535, or a range of them")
    return range(int(match[1]), int(match[2] or match[1]) + 1)


def read_mount(node: Node) -> Mount:
    if isinstance(node, Map):
        target = node.get("target")
        if target is None:
            raise ShortFormError("This mount has no `target`")
        return Mount(string_of(node.get("type")) or "", string_of(node.get("source")) or "", text_of(target))
    text = text_of(node)
    sections: list[str] = []
    offset = 0
    while offset <= len(text) and len(sections) < 4 and (section := _SECTION.match(text, offset)):
        sections.append(section[0])
        offset = section.end() + 1
    if text and (len(text) <= 2 or len(sections) == 1):
        return Mount("volume", "", posixpath.normpath(text))
    if not all(sections):
        raise ShortFormError("A part of this mount is empty")
    if len(sections) > 3:
        raise ShortFormError("A mount is `source:target` or `source:target:options`, and this has more parts")
    kind = "unknown" if is_unknown(node) else "bind" if _HOST_PATH.match(sections[0]) else "volume"
    return Mount(kind, sections[0], posixpath.normpath(sections[1]))


def read_device_target(node: Node) -> str:
    if isinstance(node, Map):
        if "target" not in node.fields:
            raise ShortFormError("This device has no `target`")
        return text_of(node.fields["target"])
    parts = text_of(node).split(":")
    if len(parts) > 3:
        raise ShortFormError("A device is `source[:target[:permissions]]`, and this has more parts")
    return parts[:2][-1]


def mounts_of(service: Node) -> list[tuple[Node, Mount]]:
    return _readable(items_of(dig(service, "volumes")), read_mount)


def ports_of(ports: Node | None) -> list[tuple[Node, Port]]:
    return [(node, port) for node, listed in _readable(items_of(ports), read_ports) for port in listed]


def _readable(nodes: list[Node], read: Callable[[Node], T]) -> list[tuple[Node, T]]:
    found = []
    for node in nodes:
        with suppress(ShortFormError):
            found.append((node, read(node)))
    return found

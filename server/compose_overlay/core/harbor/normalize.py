"""What Compose does to the result after each file: make keyed lists unique, and expand short forms."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable

from compose_overlay.core import rules
from compose_overlay.core.entries import names_of, text_of
from compose_overlay.core.finding import Report
from compose_overlay.core.harbor.merge_rules import PAIR_PATHS, build_mapping, dependencies_of
from compose_overlay.core.harbor.short_forms import ShortFormError, read_mount, read_ports
from compose_overlay.core.merge import fingerprint, unique
from compose_overlay.core.path_table import PathTable, in_service
from compose_overlay.syntax.node import Map, Node, Scalar, Seq, as_map, is_unknown, new_seq, string_of, value_of
from compose_overlay.syntax.slot import Slot

Identify = Callable[[Node], Hashable]
_MOST_PORTS_SPELT_OUT = 256


def _name(node: Node) -> Hashable:
    text = string_of(node)
    return id(node) if text is None else text.partition("=")[0]


def _or_content(identify: Identify) -> Identify:
    def lenient(node: Node) -> Hashable:
        try:
            return identify(node)
        except ShortFormError:
            return fingerprint(node)

    return lenient


def _target(default_folder: str) -> Identify:
    def identify(node: Node) -> Hashable:
        if not isinstance(node, Map):
            return default_folder + text_of(node)
        return value_of(node.get("target")) or f"{default_folder}{value_of(node.get('source'))}"

    return identify


def _device(node: Node) -> Hashable:
    return value_of(node.get("target")) or id(node) if isinstance(node, Map) else text_of(node).split(":")[:2][-1]


_UNIQUE_ON: PathTable[Identify] = PathTable(
    {
        PAIR_PATHS
        + in_service("cap_add cap_drop dns dns_opt dns_search links profiles tmpfs build.tags")
        + in_service("networks.*.aliases networks.*.link_local_ips"): _name,
        in_service("ports"): _or_content(lambda node: tuple(read_ports(node))),
        in_service("volumes"): _or_content(lambda node: read_mount(node).target),
        in_service("expose"): text_of,
        in_service("env_file"): lambda node: text_of(as_map(node).get("path") or node),
        in_service("devices"): _device,
        in_service("secrets"): _target("/run/secrets/"),
        in_service("configs"): _target("/"),
    }
)


def make_unique(document: Map, done: Container[int] = ()) -> Map:
    def deduplicate(identify: Identify, slot: Slot) -> Node:
        node = slot.node
        if not isinstance(node, Seq) or len(node.items) < 2:
            return node
        items = unique(node.items, identify)
        return node if len(items) == len(node.items) else node.with_items(items)

    return as_map(_UNIQUE_ON.rewrite(Slot.root(document), deduplicate, done))


def _listed(convert: Callable[[Seq], Map]) -> Callable[[Report, Slot], Node]:
    def expand(_: Report, slot: Slot) -> Node:
        node = slot.node
        return (
            convert(node.with_items([item for item in node.items if string_of(item) is not None]))
            if isinstance(node, Seq)
            else node
        )

    return expand


def _readable(report: Report, slot: Slot, read: Callable[[Node], object]) -> list[Node]:
    """The items that can be read. One of the wrong kind has been reported with the shapes."""
    items = []
    for item in slot.items():
        try:
            read(item.node)
            items.append(item.node)
        except ShortFormError as error:
            if is_unknown(item.node):
                items.append(item.node)
            elif (
                isinstance(item.node, Map)
                or type(item.value) is str
                or (slot.name == "ports" and type(item.value) in (int, float))
            ):
                report.error(
                    rules.MISSING_KEY if isinstance(item.node, Map) else rules.INVALID_VALUE, item.node, str(error)
                )
    return items


def _ports(report: Report, slot: Slot) -> Node:
    if not isinstance(slot.node, Seq):
        return slot.node
    items: list[Node] = []
    for node in _readable(report, slot, read_ports):
        ports = read_ports(node) if isinstance(node, Scalar) and not is_unknown(node) else []
        if not isinstance(node, Scalar) or not 1 < len(ports) <= _MOST_PORTS_SPELT_OUT:
            items.append(node)
            continue
        address = text_of(node).rsplit(":", 2)[0] + ":" if text_of(node).count(":") > 1 else ""
        items += [
            node.with_value(f"{address}{port.published}:{port.target}/{port.protocol}".lstrip(":")) for port in ports
        ]
    return slot.node.with_items(unique(items, _UNIQUE_ON.get(slot.path) or id))


def _mounts(report: Report, slot: Slot) -> Node:
    return slot.node.with_items(_readable(report, slot, read_mount)) if isinstance(slot.node, Seq) else slot.node


_EXPANSIONS: PathTable[Callable[[Report, Slot], Node]] = PathTable(
    {
        in_service("depends_on"): _listed(dependencies_of),
        in_service("networks models"): _listed(names_of),
        in_service("build"): lambda _, slot: build_mapping(slot.node),
        in_service("env_file"): lambda _, slot: (
            slot.node if string_of(slot.node) is None else new_seq(slot.node, [slot.node])
        ),
        in_service("ports"): _ports,
        in_service("volumes"): _mounts,
    }
)


def expand(report: Report, document: Map, done: Container[int] = ()) -> Map:
    """Ports and mounts are checked but stay short, since Compose reads both forms alike."""
    return as_map(_EXPANSIONS.rewrite(Slot.root(document), lambda step, slot: step(report, slot), done))

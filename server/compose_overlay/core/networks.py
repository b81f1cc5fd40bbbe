"""Which services can resolve which names."""

from __future__ import annotations

from typing import Any

from compose_overlay.core.entries import HOST_SEPARATOR, entries_of, text_of
from compose_overlay.syntax.node import Map, Node, Seq, as_map, dig, items_of, string_of


def shared_stack(service: Node | None, key: str = "network_mode") -> str | None:
    """The service named by `network_mode: service:NAME`."""
    mode = string_of(dig(service, key))
    return mode.removeprefix("service:") if mode and mode.startswith("service:") else None


def networks_of(services: Map, name: Any) -> set[Any]:
    seen = {name}
    while (owner := shared_stack(services.get(name))) is not None and owner not in seen:
        seen.add(name := owner)
    listed = dig(services.get(name), "networks")
    return {*as_map(listed).fields, *map(text_of, items_of(listed))} or {"default"}


def names_seen_by_main(services: Map) -> set[str]:
    joined = networks_of(services, "main")
    hosts = dig(services, "main", "extra_hosts")
    names = {"main", *(entries_of(hosts, HOST_SEPARATOR) if isinstance(hosts, Seq) else as_map(hosts)).fields}
    names.update(text_of(link).rpartition(":")[2] for link in items_of(dig(services, "main", "links")))
    for name, service in services.fields.items():
        for network in joined & networks_of(services, name):
            names.update(map(text_of, items_of(dig(service, "networks", network, "aliases"))))
            names.update([name, string_of(dig(service, "hostname")), string_of(dig(service, "container_name"))])
    return {name.lower() for name in names if isinstance(name, str)}

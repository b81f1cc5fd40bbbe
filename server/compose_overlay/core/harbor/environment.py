"""After the merge: profiles choose the services, and env files are folded into each `environment`."""

from __future__ import annotations

import os
from typing import Any

from compose_overlay.core import rules
from compose_overlay.core.entries import entries_of, text_of
from compose_overlay.core.harbor.dialect import as_go_text
from compose_overlay.core.harbor.scalars import as_boolean
from compose_overlay.core.harbor.variables import add_env_file
from compose_overlay.core.job import Variable
from compose_overlay.core.references import report_missing_path
from compose_overlay.core.stack import Stack, map_services
from compose_overlay.core.variables import Scope, variable_node
from compose_overlay.syntax.node import (
    Map,
    Node,
    Seq,
    as_map,
    constant,
    dig,
    is_null,
    is_unknown,
    items_of,
    new_map,
    one_or_many,
    string_of,
    value_of,
)
from compose_overlay.syntax.slot import Slot


def inactive_services(stack: Stack) -> set[Any]:
    """Harbor passes no `--profile`, so only `COMPOSE_PROFILES` turns one on."""
    chosen = stack.scope.get("COMPOSE_PROFILES") or Variable("", "")
    active = {name.strip() for name in ("*" if chosen.value is None else chosen.value).split(",")}
    listed = ((name, items_of(dig(node, "profiles"))) for name, node in stack.service_map().fields.items())
    return {
        name
        for name, profiles in listed
        if profiles and "*" not in active and active.isdisjoint(map(text_of, profiles))
    }


def resolve_environments(stack: Stack, inactive: set[Any]) -> Map:
    def resolve(service: Slot) -> Node:
        node = as_map(service.node)
        if service.name in inactive:
            return node
        own = _own_entries(stack, node.get("environment"))
        fields: dict[Any, Node] = {}
        keys: dict[Any, Node] = {}
        for name, variable in _from_files(stack, service, own).items():
            keys[name] = constant(variable.span or service.key, name)
            fields[name] = variable_node(keys[name], name, variable)
        if not fields and not own.fields:
            return node.without("env_file", "environment")
        if fields or own is not node.get("environment"):
            node = node.updated({"environment": new_map(own, fields | own.fields, keys | own.keys)})
        return node.without("env_file")

    return map_services(stack.merged, resolve, having="environment", or_having="env_file")


def _own_entries(stack: Stack, node: Node | None) -> Map:
    entries = entries_of(node) if isinstance(node, Seq) else as_map(node)
    changes: dict[Any, Node] = {}
    for name, value in entries.fields.items():
        if isinstance(node, Seq) and name.endswith((" ", "\t")) and not is_null(value):
            stack.report.error(
                rules.INVALID_VALUE, entries.key(name), "This variable's name ends in a space", "Write `NAME=value`"
            )
        if is_null(value):
            if variable := stack.scope.get(name):
                changes[name] = variable_node(entries.key(name), name, variable)
        elif string_of(value) is None:
            changes[name] = as_go_text(value)
    return entries.updated(changes)


def _from_files(stack: Stack, service: Slot, own: Map) -> dict[str, Variable]:
    variables: dict[str, Variable] = {}
    entries = service.items_of("env_file")
    if not entries:
        return variables
    inline = {
        name: Variable(None if is_unknown(node) else text.replace("$$", "$"), "`environment`")
        for name, node in own.fields.items()
        if (text := string_of(node)) is not None
    }
    for entry in entries:
        form = entry.truthy("format")
        named = dig(entry.node, "path") or entry.node
        path = locate_file(stack, named, required=as_boolean(value_of(dig(entry.node, "required"))) is not False)
        if path and form and form.value != "raw":
            stack.report.error(rules.INVALID_VALUE, form.spot, "The only `format` of an env file is `raw`", "Remove it")
        elif path:
            scope = Scope(*stack.scope.sources, inline, variables)
            add_env_file(stack, path, scope, variables, "an env file", named, raw=form is not None)
    return variables


def locate_file(stack: Stack, named: Node, required: bool) -> str | None:
    text = string_of(named)
    if text is None or is_unknown(named):
        return None
    path = stack.files.expand_home(text.replace("$$", "$"))
    if stack.project is None and not os.path.isabs(path):
        return None
    path = os.path.normpath(os.path.join(stack.project or "", path))
    if stack.files.kind(path) is None:
        report_missing_path(stack, named, text, required, "Compose skips the file")
        return None
    return path


def check_label_files(stack: Stack, service: Slot) -> None:
    for named in one_or_many(dig(service.node, "label_file")):
        locate_file(stack, named, required=True)

"""What Harbor's network policy does with the Compose files, which it then reads itself, as plain YAML."""

from __future__ import annotations

from typing import Any

from compose_overlay.core import fixes, rules
from compose_overlay.core.finding import Related, Report
from compose_overlay.core.harbor import outcomes
from compose_overlay.core.harbor.scalars import as_boolean
from compose_overlay.core.harbor.stack import HarborStack
from compose_overlay.core.networks import networks_of, shared_stack
from compose_overlay.core.reader import custom_tagged
from compose_overlay.core.stack import Layer
from compose_overlay.core.wording import code
from compose_overlay.syntax.node import OVERRIDE, Node, dig, is_unknown, string_of, value_of, walk
from compose_overlay.syntax.slot import Slot
from compose_overlay.syntax.yaml import Tree


def check_network_policy(stack: HarborStack) -> None:
    policy, report = stack.network_policy, stack.report
    if policy is None:
        return
    with report.refusing(outcomes.VERIFIER_CRASH if report.refusal == outcomes.VERIFIER else outcomes.CRASH):
        for layer in stack.layers:
            _check_plain_yaml(report, layer.tree, policy)
            _warn_of_exemptions(stack, layer, policy)


def _check_plain_yaml(report: Report, tree: Tree, policy: Node) -> None:
    rule, related = rules.TAG_WITH_NETWORK_POLICY, [Related(policy, "the network policy")]
    cause = f"The task restricts its network ({policy.where}), so Harbor also reads this file with a YAML reader that"
    for node in (node for root in tree.documents for node in custom_tagged(root)):
        fix = fixes.untag(node) if node.tag == OVERRIDE else None
        report.error(rule, node.tag_span(), f"{cause} knows no tags", "Do without the tag", fix=fix, related=related)
    for start in tree.document_starts[1:]:
        report.error(rule, start, f"{cause} takes only one document", "Split the file", related=related)


def _warn_of_exemptions(stack: HarborStack, layer: Layer, policy: Node) -> None:
    for service in Slot.root(layer.document).entries_of("services"):
        slot = service.get("networks") or service.get("network_mode")
        if slot and _reaches_outside(stack, service.name) and not _is_meant_to_be_outside(stack, service.name):
            stack.report.warn(
                rules.ESCAPES_NETWORK_POLICY,
                slot.key,
                f"{code(slot.name)} takes {code(service.name)} out of the task's network policy ({policy.where})",
                "Remove it, unless that is the aim",
                outcome="Harbor lets the service reach any host",
                related=[Related(policy, "the network policy")],
            )


def _reaches_outside(stack: HarborStack, name: Any) -> bool:
    services = stack.service_map()
    service, mode = services.get(name), dig(services, name, "network_mode")
    if service is None or name in stack.inactive or stack.supplies(name):
        return False
    if is_unknown(mode) or string_of(mode) == "none" or shared_stack(service) is not None:
        return False
    internal = (dig(stack.merged, "networks", network, "internal") for network in networks_of(services, name))
    return not all(is_unknown(flag) or as_boolean(value_of(flag)) for flag in internal)


def _is_meant_to_be_outside(stack: HarborStack, name: Any) -> bool:
    """Only a sidecar outside the policy keeps an address of its own, so allowing it by name shows the intent."""
    entries = walk(stack.task.config.node) if stack.task and name != "main" else ()
    return any(path[-2:-1] == ("allowed_hosts",) and value_of(node) == name for path, _, node in entries)

"""What Harbor's network policy does with the Compose files, which it reads itself."""

from __future__ import annotations

from compose_overlay.core import fixes, rules
from compose_overlay.core.finding import Related
from compose_overlay.core.harbor import outcomes
from compose_overlay.core.harbor.layers import HarborStack
from compose_overlay.core.harbor.scalars import as_boolean
from compose_overlay.core.harbor.verifiers import is_separate
from compose_overlay.core.networks import networks_of, shared_stack
from compose_overlay.core.reader import custom_tagged
from compose_overlay.core.wording import code
from compose_overlay.syntax.node import OVERRIDE, Node, dig, string_of, value_of
from compose_overlay.syntax.slot import Slot


def check_network_policy(stack: HarborStack) -> None:
    policy = _restricting_policy(stack)
    if policy is None:
        return
    report, related = stack.report, [Related(policy, "the network policy")]
    refusal, report.refusal = report.refusal, outcomes.CRASH
    cause = f"The task restricts its network ({policy.where}), so Harbor reads this file itself"
    for layer in stack.layers:
        for node in (node for root in layer.tree.documents for node in custom_tagged(root)):
            fix = fixes.untag(node) if node.tag == OVERRIDE else None
            report.error(
                rules.TAG_WITH_NETWORK_POLICY,
                node.tag_span(),
                f"{cause}, and knows no tags",
                "Do without it",
                fix=fix,
                related=related,
            )
        for start in layer.tree.document_starts[1:]:
            report.error(
                rules.TAG_WITH_NETWORK_POLICY,
                start,
                f"{cause}, and takes only one document",
                "Split the file",
                related=related,
            )
        for service in Slot.root(layer.document).entries_of("services"):
            for slot in filter(None, (service.get("networks"), service.get("network_mode"))):
                if _reaches_outside(stack, service):
                    problem = f"{code(slot.name)} takes {code(service.name)} out of the network policy ({policy.where})"
                    report.warn(
                        rules.ESCAPES_NETWORK_POLICY,
                        slot.key,
                        problem,
                        "Remove it",
                        outcome="The service can reach any host",
                        related=related,
                    )
    report.refusal = refusal


def _reaches_outside(stack: HarborStack, service: Slot) -> bool:
    merged = stack.service_map().get(service.name)
    if string_of(dig(merged, "network_mode")) == "none" or shared_stack(merged) is not None:
        return False
    joined = networks_of(stack.service_map(), service.name)
    return not all(as_boolean(value_of(dig(stack.merged, "networks", name, "internal"))) for name in joined)


def _restricting_policy(stack: HarborStack) -> Node | None:
    """Where some phase that runs in this project gets a network mode other than `public`."""
    table, task = stack.settings.table, stack.task
    if task is None or string_of(table.get("os")) == "windows":
        return None
    modes = [table.get("network_mode")]
    for step in task.steps or (None,):
        phases = [] if stack.is_verifier else ["agent"]
        phases += ["verifier"] if is_separate(task, step) == stack.is_verifier else []
        modes += [
            dig(step.node if step else None, phase, "network_mode") or dig(task.config.node, phase, "network_mode")
            for phase in phases
        ]
    internet = table.get("allow_internet")
    if modes[0] is None and value_of(internet) is False:
        return internet
    return next((mode for mode in modes if mode and string_of(mode) != "public"), None)

"""Harbor's checks over an assembled stack."""

from __future__ import annotations

from compose_overlay.core.harbor import outcomes
from compose_overlay.core.harbor.consistency import check_consistency
from compose_overlay.core.harbor.egress import check_network_policy
from compose_overlay.core.harbor.environment import without_inactive
from compose_overlay.core.harbor.follow_ons import drop_follow_ons
from compose_overlay.core.harbor.headers import check_headers
from compose_overlay.core.harbor.layers import assemble
from compose_overlay.core.harbor.merge_rules import MERGE_RULES
from compose_overlay.core.harbor.shapes import ShapeCheck
from compose_overlay.core.harbor.stack import HarborStack
from compose_overlay.core.harbor.traps import check_harbor_traps
from compose_overlay.core.prompt import PromptRules
from compose_overlay.core.stack import Stack
from compose_overlay.core.tags import TagWording, check_tags
from compose_overlay.core.target import Target
from compose_overlay.core.traps import check_traps, warn_of_task_variables
from compose_overlay.syntax.node import Map

_TAG_WORDING = TagWording(
    reset_on_key="Compose ignores it and merges the value",
    reset_on_item="Compose only drops the item from this file",
)


def check(stack: Stack) -> Map:
    assert isinstance(stack, HarborStack)
    ShapeCheck(stack.report).check(stack.results, stack.undecoded)
    check_consistency(stack)
    check_harbor_traps(stack)
    warn_of_task_variables(stack, stack.pinned, "Harbor applies it after every overlay")
    check_traps(stack)
    check_tags(stack, MERGE_RULES, _TAG_WORDING)
    check_network_policy(stack)
    drop_follow_ons(stack)
    for verifier in stack.side_projects:
        check(verifier)
        for finding in verifier.report.findings.values():
            stack.report.add(finding)
    return without_inactive(stack).without("name")


TARGET = Target(
    name="harbor",
    label="Harbor",
    assemble=assemble,
    check=check,
    merge_rules=MERGE_RULES,
    accepts_key=lambda path: True,
    accepts_value=lambda path, value: True,
    tags_in_task_file=True,
    prompt_rules=PromptRules(
        always_trims_top=True,
        wraps_every_step=True,
        takes_extras=True,
        on_compile_fault=outcomes.AGENT,
        on_render_fault=outcomes.AGENT,
    ),
    check_mcp_headers=check_headers,
    on_bad_mcp_entry="Harbor refuses it before any trial starts",
    search_depth=None,
    follows_links=True,
    needs_unique_names=False,
)

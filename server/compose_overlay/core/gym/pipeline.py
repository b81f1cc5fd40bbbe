"""Gym's four passes over an assembled stack."""

from __future__ import annotations

from compose_overlay.core import rules
from compose_overlay.core.gym import passes, preparation, support
from compose_overlay.core.gym.build_pass import check_build_pass, claim_interpolation_errors
from compose_overlay.core.gym.builds import apply_builds
from compose_overlay.core.gym.dataset import SEARCH_DEPTH
from compose_overlay.core.gym.fields import check_allow_list, normalize_fields
from compose_overlay.core.gym.healthchecks import retype_healthchecks
from compose_overlay.core.gym.loading import GymStack, assemble, refuse_leftover_references, warn_of_shared_sidecars
from compose_overlay.core.gym.merge_rules import MERGE_RULES
from compose_overlay.core.gym.providers import check_providers, option_support, provider_of
from compose_overlay.core.gym.refusals import is_mapping
from compose_overlay.core.gym.start import check_start
from compose_overlay.core.gym.strict_yaml import check_strict_yaml
from compose_overlay.core.gym.values import canonical_platform
from compose_overlay.core.gym.volumes import check_volumes
from compose_overlay.core.prompt import PromptRules
from compose_overlay.core.references import check_named_services, report_no_image
from compose_overlay.core.stack import Stack
from compose_overlay.core.tags import TagWording, check_tags
from compose_overlay.core.target import Target
from compose_overlay.core.traps import check_traps, warn_of_task_variables
from compose_overlay.syntax.node import Map, as_map, dig, is_truthy
from compose_overlay.syntax.slot import Slot

_TAG_WORDING = TagWording(
    reset_on_key="Gym takes `!reset` for the key's name",
    reset_on_item="Gym skips the item, or takes `!reset` for its name",
    in_task_file=False,
)


def check(stack: Stack) -> Map | None:
    assert isinstance(stack, GymStack)
    report = stack.report
    document = _prepare(stack)
    if preparation.sees_other_values(stack):
        folder = stack.task.folder if stack.task else None
        earlier = assemble(preparation.job_as_seen(stack.job), folder, stack.files, is_preparing=True)
        preparation.compare(stack, document, earlier, _prepare(earlier))
    claim_interpolation_errors(stack, stack.builds)
    report.refusal = passes.EPISODE
    if stack.builds.main == "imageless":
        problem = "This task has neither a `docker_image` nor an `environment/Dockerfile`, and Gym needs one"
        report.error(rules.MISSING_IMAGE, report.home, problem, "An `image` in a Compose file is not enough")
    if not stack.has_document:
        return None
    report.refusal = passes.START
    if services := _services(stack, document):
        check_start(stack, services)
        check_providers(stack, document)
    warn_of_task_variables(stack, stack.environment.env, "Gym lays that over `main` when the episode starts")
    check_traps(stack)
    check_tags(stack, MERGE_RULES, _TAG_WORDING)
    warn_of_shared_sidecars(stack)
    return document


def _services(stack: Stack, document: Map) -> Slot | None:
    services = Slot.root(document).get("services")
    if services:
        return services if is_mapping(stack.report, services) else None
    if removal := stack.removed_by(("services",)):
        stack.report.error(rules.MISSING_KEY, removal.later.tag_span(), "This leaves the document without `services`")
    elif not stack.report.partial and document.fields.keys() <= support.TOP_LEVEL_KEYS:
        stack.report.error(
            rules.MISSING_KEY, document.source.top(), "This file has no `services`", "Add them, or delete the file"
        )
    return None


def _prepare(stack: GymStack) -> Map:
    """The build pass, then the steps that the prepare and episode passes share."""
    report, job = stack.report, stack.job
    for layer in stack.layers:
        check_strict_yaml(report, layer.tree)
    report.refusal = passes.BUILD
    check_build_pass(stack, stack.builds)
    report.refusal = passes.PREPARE
    if job.overlays or is_truthy(stack.merged.get("services")):
        _services(stack, stack.merged)
    refuse_leftover_references(stack)
    document, with_build = apply_builds(stack, stack.builds, retype_healthchecks(report, stack.merged))
    services = as_map(document.get("services"))
    for name, node in services.fields.items():
        if name != "main" and name not in with_build and not is_truthy(dig(node, "image")):
            service = Slot(("services", name), services.key(name), node)
            if not is_truthy(node) or is_mapping(report, service):
                report_no_image(stack, service, "an `image`")
    check_allow_list(report, document)
    platform = canonical_platform(job.platform) or job.platform
    support_of_group, gpu_support = option_support(provider_of(stack)), option_support(job.gpu_provider)
    document = normalize_fields(report, document, platform, support_of_group, gpu_support, stack)
    check_volumes(stack, document)
    check_named_services(stack, services)
    return document


TARGET = Target(
    name="gym",
    label="Gym",
    assemble=assemble,
    check=check,
    merge_rules=MERGE_RULES,
    accepts_key=support.accepts_key,
    accepts_value=support.accepts_value,
    tags_in_task_file=False,
    prompt_rules=PromptRules(
        always_trims_top=False,
        wraps_every_step=False,
        takes_extras=False,
        on_compile_fault=passes.CONFIG,
        on_render_fault=passes.EPISODE,
    ),
    check_mcp_headers=None,
    on_bad_mcp_entry="Gym refuses it while preparing the dataset",
    search_depth=SEARCH_DEPTH,
    follows_links=False,
    needs_unique_names=True,
)

"""Says which pass meets each error. Preparation has no deployment values, takes an unset variable as empty, and reads
the provider block `sandbox` whichever the episodes use."""

from __future__ import annotations

import re
from dataclasses import replace

from compose_overlay.core import rules
from compose_overlay.core.finding import Finding
from compose_overlay.core.gym import passes
from compose_overlay.core.gym.loading import GymStack
from compose_overlay.core.gym.variables import EXPORT_ADVICE
from compose_overlay.core.job import Job
from compose_overlay.core.wording import any_of
from compose_overlay.syntax.node import Map, as_map, dig, is_truthy, is_unknown, value_of

_READS_DEFAULT_BLOCK = "Preparation reads the block `sandbox`, whatever `sandbox_provider` names"
_NAME_IN_USE = re.compile(r"\$\{?(\w+)")


def sees_other_values(episode: GymStack) -> bool:
    return bool(_deployment_names(episode) or _unset_in_episode(episode) or _uses_another_block(episode.job))


def job_as_seen(job: Job) -> Job:
    return replace(job, provider=job.provider.default_block) if job.provider and _uses_another_block(job) else job


def _uses_another_block(job: Job) -> bool:
    return job.provider is not None and not job.provider.is_default_block


def _deployment_names(episode: GymStack) -> set[str]:
    return episode.job.variables.keys() & (episode.scope.consulted | episode.overlay_scope.consulted)


def _unset_in_episode(episode: GymStack) -> list[Finding]:
    return [e for e in episode.report.errors() if e.rule is rules.UNSET_VARIABLE and e.outcome == passes.EPISODE]


def compare(episode: GymStack, document: Map, prepare: GymStack, prepared: Map) -> None:
    report, failed_early = episode.report, {error.identity: error for error in prepare.report.errors()}
    unset = _unset_in_episode(episode)
    for error in report.errors():
        if error.identity not in failed_early and error.outcome == passes.BUILD:
            del report.findings[error.identity]
        elif error.identity not in failed_early and error.outcome == passes.PREPARE:
            report.findings[error.identity] = error._replace(outcome=passes.EPISODE)
    for identity, error in failed_early.items():
        if error.rule is rules.DEPLOYMENT_ONLY_VARIABLE:
            report.add(error)
        elif identity in report.findings and report.findings[identity].severity == "error":
            continue
        elif error.rule in (rules.PROVIDER_LIMIT, rules.UNMAPPED_MOUNT) and _uses_another_block(episode.job):
            report.add(error._replace(problem=f"{_READS_DEFAULT_BLOCK}. {error.problem}"))
        else:
            _blame_a_variable(episode, error, unset)
    _check_recorded_images(episode, document, prepared)


def _blame_a_variable(episode: GymStack, error: Finding, unset: list[Finding]) -> None:
    """`error` is one that only preparation meets."""
    used, deployment = set(_NAME_IN_USE.findall(error.span.text)), _deployment_names(episode)
    culprits = [finding for finding in unset if used.intersection(_NAME_IN_USE.findall(finding.span.text))]
    for finding in culprits:
        episode.report.findings[finding.identity] = finding._replace(outcome=error.outcome)
    if deployment and not culprits:
        names = any_of(sorted(used & deployment), "and") if used & deployment else "a variable that this depends on"
        problem = f"Only `compose_variables` sets {names}, which preparation does not see. {error.problem}"
        episode.report.add(
            error._replace(rule=rules.DEPLOYMENT_ONLY_VARIABLE, problem=problem, advice=EXPORT_ADVICE, fixes=())
        )


def _check_recorded_images(episode: GymStack, document: Map, prepared: Map) -> None:
    recorded = {name: dig(service, "image") for name, service in as_map(prepared.get("services")).fields.items()}
    known = {value_of(image) for image in (*recorded.values(), episode.environment.image)}
    episode.report.refusal = passes.EPISODE
    for name, service in as_map(document.get("services")).fields.items():
        image = dig(service, "image")
        if image and is_truthy(image) and value_of(image) not in known and not is_unknown(recorded.get(name)):
            problem = (
                "`compose_variables` changes this image, but Gym runs only the images that it recorded while preparing"
            )
            episode.report.error(rules.DEPLOYMENT_ONLY_VARIABLE, image, problem, EXPORT_ADVICE)

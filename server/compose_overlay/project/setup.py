"""Finding the job: flags, then the settings file, then a run config in the workspace, then the defaults."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from functools import cached_property

from compose_overlay.core import rules
from compose_overlay.core.analysis import TARGET_NAMES
from compose_overlay.core.files import Files, read_quietly
from compose_overlay.core.finding import Finding, Report
from compose_overlay.core.job import DEFAULT_PLATFORM, Agent, FileRef, Job, Provider
from compose_overlay.core.references import is_inside
from compose_overlay.project.classify import named_config_runtime
from compose_overlay.project.config_checks import ConfigContext
from compose_overlay.project.discovery import Survey, TaskFolder
from compose_overlay.project.plan import Plan, TaskSource
from compose_overlay.project.policy import apply_policy
from compose_overlay.project.settings import read_settings
from compose_overlay.syntax.node import EMPTY
from compose_overlay.syntax.source import Source


@dataclass(frozen=True)
class Request:
    """Where a job comes from."""

    cwd: str  # the run's working directory
    chosen: Plan = field(default_factory=Plan)  # by flags, or in the editor
    settings: str | None = None
    found: Plan = field(default_factory=Plan)  # a run config or a lone overlay, met in the workspace
    exact: bool = False
    environ: Mapping[str, str] = field(default_factory=lambda: dict(os.environ))


@dataclass(frozen=True)
class Setup:
    request: Request
    plan: Plan
    job: Job
    findings: list[tuple[Finding, tuple[str, ...]]]  # in the settings and configs, each with the targets that it stops
    sources: list[Source] = field(default_factory=list)  # of the job's own files

    @property
    def targets(self) -> tuple[str, ...]:
        return TARGET_NAMES if self.plan.target == "both" else (self.plan.target or TARGET_NAMES[0],)

    @property
    def target_is_default(self) -> bool:
        return self.plan.target is None

    @cached_property
    def own_files(self) -> frozenset[str]:
        """The files that belong to the job rather than to a task."""
        job = self.job
        named = (*self.plan.configs, *job.overlays, *(agent.template for agent in job.agents), *job.extra_instructions)
        return frozenset(
            filter(None, (self.request.settings, *(file.path for file in named if isinstance(file, FileRef))))
        )

    def owns(self, files: Files, path: str) -> bool:
        return files.resolve(path) in map(files.resolve, self.own_files)

    def task_sources(self) -> tuple[TaskSource, ...] | None:
        """None if nothing says which tasks the job is for."""
        if self.plan.tasks is None and self.request.settings:
            return (TaskSource(os.path.dirname(self.request.settings)),)
        return self.plan.tasks

    def list_tasks(self, sources: tuple[TaskSource, ...], survey: Callable[[str], Survey]) -> list[TaskFolder]:
        tasks: dict[str, TaskFolder] = {}
        for source in sources:
            found = survey(source.path)
            # A folder with a settings file of its own is another job.
            others = [
                os.path.dirname(path)
                for path in found.settings
                if path != self.request.settings and self.plan.tasks is None
            ]
            chosen = [
                task
                for task in found.tasks
                if _selects(source, task.path) and not any(is_inside(task.path, o) for o in others)
            ]
            tasks |= {task.path: task for task in chosen[: source.limit]}
        return list(tasks.values())

    def for_task(self, files: Files, folder: str) -> Setup:
        """The job applies only to its own tasks; any other is checked with what was chosen for it, and no more."""
        if self.plan.tasks is None or any(_selects(source, folder, files.resolve) for source in self.plan.tasks):
            return self
        plan = self.plan
        kept = Plan(
            target=plan.target,
            provided=plan.provided,
            rules=plan.rules,
            provider_name=plan.provider_name,
            platform=plan.platform,
        )
        return load_setup(
            files, replace(self.request, chosen=self.request.chosen.over(kept), settings=None, found=Plan())
        )


def _selects(source: TaskSource, folder: str, resolve: Callable[[str], str] = str) -> bool:
    name, root = os.path.basename(folder), resolve(source.path)
    parent = resolve(os.path.dirname(folder))
    if resolve(folder) != root and not (parent == root if source.children_only else is_inside(parent, root)):
        return False
    is_included = not source.include or any(fnmatch(name, pattern) for pattern in source.include)
    return is_included and not any(fnmatch(name, pattern) for pattern in source.exclude)


def load_setup(files: Files, request: Request) -> Setup:
    settings_report = Report()
    settings = read_settings(files, request.settings, settings_report) if request.settings else Plan()
    known = Job(environ=request.environ, exact=request.exact, provided=request.chosen.provided | settings.provided)
    reports = {"gym": Report("Gym"), "harbor": Report("Harbor")}
    hinted_target = request.chosen.target or settings.target
    plan = Plan()
    for source in (request.chosen, settings, request.found):
        plan = plan.over(
            _with_configs(
                files,
                source,
                hinted_target,
                {name: ConfigContext(files, r, request.cwd, known) for name, r in reports.items()},
            )
        )
    setup = Setup(request, plan, _job(plan, known), [])
    setup.sources.extend(filter(None, (read_quietly(files, path) for path in sorted(setup.own_files))))
    for finding in apply_policy(settings_report.findings.values(), plan.rules, setup.sources):
        # With a part of the job missing, no task can be said to run.
        is_harmless = finding.rule in (rules.INVALID_SETTING, rules.UNKNOWN_RULE) and not settings.incomplete
        setup.findings.append((finding, () if is_harmless else setup.targets))
    for name, report in reports.items():
        setup.findings.extend((f, (name,)) for f in apply_policy(report.findings.values(), plan.rules, ()))
    return setup


def _with_configs(files: Files, source: Plan, target: str | None, contexts: dict[str, ConfigContext]) -> Plan:
    """A source's own keys add to the configs that it names."""
    if not source.configs:
        return source
    from compose_overlay.project.gym_config import read_gym_configs  # most jobs have no run config
    from compose_overlay.project.harbor_config import read_harbor_configs

    plans = []
    for name, read in (("gym", read_gym_configs), ("harbor", read_harbor_configs)):
        if configs := [config for config in source.configs if named_config_runtime(files, config.path, target) == name]:
            plan = read(contexts[name], configs)
            is_broken = bool(contexts[name].report.muted)
            plans.append(replace(plan, incomplete=plan.incomplete or is_broken))
    combined = plans[0] if len(plans) == 1 else replace(plans[1].added_to(plans[0]), target="both")
    return replace(source, configs=()).added_to(combined)


def _job(plan: Plan, known: Job) -> Job:
    agents = plan.agents or (Agent(),)
    provider = plan.provider
    if plan.provider_name and not (provider and provider.name == plan.provider_name):
        provider = Provider(plan.provider_name, None, provider.volume_sources if provider else EMPTY)
    return replace(
        known,
        overlays=plan.overlays or (),
        agents=tuple(agent._replace(template=plan.template or agent.template) for agent in agents),
        variables=plan.variables,
        incomplete=plan.incomplete,
        provider=provider,
        gpu_provider=plan.gpu_provider,
        platform=plan.platform or DEFAULT_PLATFORM,
        builds=plan.builds or EMPTY,
        environment=plan.environment or EMPTY,
        extra_instructions=plan.extra_instructions or (),
    )

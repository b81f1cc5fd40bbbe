"""One task's verdict under a job, and the tally of many."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from compose_overlay.core import rules
from compose_overlay.core.analysis import Analysis, target_named
from compose_overlay.core.files import Files, read_quietly
from compose_overlay.core.finding import Finding, Report
from compose_overlay.core.job import Agent
from compose_overlay.core.wording import code, printable
from compose_overlay.project.discovery import TaskFolder
from compose_overlay.project.policy import apply_policy
from compose_overlay.project.setup import Setup
from compose_overlay.syntax.source import Source

_NAMES_SHOWN = 3


class Verdict(NamedTuple):
    task: str | None  # None: an overlay on a bare `main`
    target: str
    findings: list[Finding]
    fails_alone: bool = False  # one of its errors is there without the job too

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]


def analyse(setup: Setup, files: Files, folder: str | None, target: str) -> Analysis:
    return Analysis(setup.job, folder, target_named(target), files)


def verdict_of(setup: Setup, analysis: Analysis) -> Verdict:
    stack = analysis.stack
    own = [layer.tree.source for layer in stack.layers if not layer.is_overlay]
    own += [stack.task.config.node.source] if stack.task else []
    findings = apply_policy(analysis.outcome.findings, setup.plan.rules, own)
    return Verdict(stack.task.folder if stack.task else None, analysis.target.name, findings)


def check_task(setup: Setup, files: Files, task: TaskFolder | None, blames: bool = True) -> Iterator[Verdict]:
    """One verdict for each target that would find the task. With `blames`, a failing one is also checked alone."""
    for name in setup.targets:
        if task and not task.is_found_by(target_named(name)):
            continue
        verdict = verdict_of(setup, analyse(setup, files, task and task.path, name))
        if task and blames and (errors := {error.identity for error in verdict.errors}):
            job = replace(setup.job, overlays=(), agents=(Agent(),), extra_instructions=())
            alone = (
                errors
                if job == setup.job
                else {
                    f.identity
                    for f in Analysis(job, task.path, target_named(name), files).outcome.findings
                    if f.severity == "error"
                }
            )
            verdict = verdict._replace(fails_alone=bool(errors & alone))
        yield verdict


def duplicate_names(setup: Setup, files: Files, tasks: Collection[TaskFolder]) -> Iterator[Verdict]:
    for target in map(target_named, setup.targets):
        by_name: dict[str, list[str]] = defaultdict(list)
        for task in tasks if target.needs_unique_names else ():
            if task.is_found_by(target):
                by_name[task.name].append(task.path)
        for folders in (folders for folders in by_name.values() if len(folders) > 1):
            for index, folder in enumerate(folders):
                path = os.path.join(folder, "task.toml")
                other = os.path.relpath(folders[0 if index else 1], os.path.commonpath(folders))
                report = Report(target.label, f"{target.label} refuses a dataset that has both")
                at = (read_quietly(files, path) or Source(path, "")).top()
                advice = f"Rename this folder or {code(other)}"
                report.error(rules.DUPLICATE_TASK_NAME, at, "Another task's folder has the same name", advice)
                findings = apply_policy(report.findings.values(), setup.plan.rules, ())
                yield Verdict(folder, target.name, findings, fails_alone=True)


@dataclass
class Diagnostic:
    """A finding with everything that it holds for."""

    finding: Finding
    targets: list[str]
    tasks: list[str] = field(default_factory=list)
    out_of: int = 0  # how many tasks were looked at, if the finding is in a file that they share
    offers_harbor: bool = False  # it is particular to a target that nobody chose

    @property
    def message(self) -> str:
        if not 0 < len(self.tasks) < self.out_of:
            return self.finding.message
        return f"{self.finding.message} ({len(self.tasks)} of {self.out_of} tasks: {task_names(self.tasks)})"

    @property
    def position(self) -> tuple[str, int, str]:
        return *self.finding.span.place, self.finding.rule.code


def task_names(folders: list[str]) -> str:
    names = [printable(os.path.basename(folder)) for folder in folders[:_NAMES_SHOWN]]
    return ", ".join(names + ["..."] * (len(folders) > _NAMES_SHOWN))


class Tally:
    """Reports a finding once, however many tasks and targets it holds for."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        # A file is known by the path under which the editor opened it, which may be through a link.
        self._own_files = {*setup.own_files, *(source.path for source in setup.sources)}
        self.looked_at: dict[str, set[str | None]] = defaultdict(set)  # by target
        self._found: dict[tuple[object, ...], dict[str, tuple[Finding, dict[str | None, None]]]] = {}
        self._disproved: set[tuple[object, str]] = set()

    def add(self, verdict: Verdict) -> None:
        self.looked_at[verdict.target].add(verdict.task)
        for finding in verdict.findings:
            by_target = self._found.setdefault((finding.identity, finding.severity), {})
            by_target.setdefault(verdict.target, (finding, {}))[1][verdict.task] = None

    def unproven(self) -> set[tuple[object, str]]:
        """The findings that hold only if they hold for every task of the job, and so far do."""
        held: set[tuple[object, str]] = {
            (finding.identity, target)
            for by_target in self._found.values()
            for target, (finding, tasks) in by_target.items()
            if self._needs_all(finding) and len(tasks) == len(self.looked_at[target])
        }
        return held - self._disproved

    def test_against(self, verdict: Verdict) -> None:
        """Use a task that was not asked about only to disprove such findings."""
        held = {(finding.identity, verdict.target) for finding in verdict.findings}
        self._disproved |= {claim for claim in self.unproven() - held if claim[1] == verdict.target}

    def diagnostics(self, complete: bool = True) -> list[Diagnostic]:
        """Until the tally is `complete`, nothing is said that a further task could disprove."""
        setup, proven = self.setup, self.unproven() if complete else set()
        result = [Diagnostic(finding, list(targets or setup.targets)) for finding, targets in setup.findings]
        total = len(set().union(*self.looked_at.values()) - {None})
        for by_target in self._found.values():
            held = {
                t: entry
                for t, entry in by_target.items()
                if not self._needs_all(entry[0]) or (entry[0].identity, t) in proven
            }
            if not held:
                continue
            finding = _joined([finding for finding, _ in held.values()])
            tasks = sorted({task for _, tasks in held.values() for task in tasks if task})
            is_shared = len(tasks) > 1 or not (tasks and finding.span.source.path.startswith(tasks[0] + os.sep))
            offers_harbor = setup.target_is_default and finding.rule.particular and finding.severity == "error"
            result.append(
                Diagnostic(finding, sorted(held), tasks, total if is_shared and complete else 0, offers_harbor)
            )
        return sorted(result, key=lambda diagnostic: diagnostic.position)

    def _needs_all(self, finding: Finding) -> bool:
        return finding.needs_all_tasks and finding.span.source.path in self._own_files


def _joined(findings: list[Finding]) -> Finding:
    """One finding that says what each target does."""
    first, last = findings[0], findings[-1]
    if first.message == last.message:
        return first
    if first.problem == last.problem:
        return first._replace(outcome=". ".join(dict.fromkeys(filter(None, (first.outcome, last.outcome)))))
    return first._replace(outcome=". ".join(filter(None, (first.outcome, last.problem, last.outcome))))

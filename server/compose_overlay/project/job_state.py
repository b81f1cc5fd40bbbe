"""One job as an editor sees it: analyses that last until their inputs change, and every task's verdict."""

from __future__ import annotations

from compose_overlay.core.analysis import Analysis
from compose_overlay.project.checking import (
    Diagnostic,
    Tally,
    Verdict,
    analyse,
    check_task,
    duplicate_names,
    verdict_of,
)
from compose_overlay.project.discovery import TaskFolder
from compose_overlay.project.files import Snapshot
from compose_overlay.project.setup import Setup

_KEPT_ANALYSES = 32


class JobState:
    """It is replaced as soon as one of the job's own files changes."""

    def __init__(self, setup: Setup, files: Snapshot, tasks: dict[str, TaskFolder]) -> None:
        self.setup = setup
        self.files = files  # that the setup was read from
        self.tasks = tasks
        self.verdicts: dict[str | None, list[Verdict]] = {}
        self._analyses: dict[tuple[str | None, str], tuple[Analysis, Snapshot]] = {}
        self._tally: list[Diagnostic] | None = None
        self._pending: list[str] | None = None

    def analysis(self, task: str | None, target: str | None = None) -> Analysis:
        key = task, target or self.setup.targets[0]
        entry = self._analyses.pop(key, None)
        if entry is None or entry[1].is_stale():
            files = self.files.renewed()
            entry = analyse(self.setup, files, *key), files
        self._analyses[key] = entry
        if len(self._analyses) > _KEPT_ANALYSES:
            del self._analyses[next(iter(self._analyses))]
        return entry[0]

    def is_stale(self) -> bool:
        return self.files.is_stale() or any(files.is_stale() for _, files in self._analyses.values())

    def keep_only(self, tasks: set[str | None]) -> None:
        """Let go of the analyses of other tasks, whose verdicts may then be out of date."""
        for key in [key for key in self._analyses if key[0] not in tasks]:
            if self._analyses.pop(key)[1].is_stale():
                self.forget(key[0])

    def check_now(self, task: str | None) -> list[Verdict]:
        verdicts = [verdict_of(self.setup, self.analysis(task, target)) for target in self.setup.targets]
        self._record(task, verdicts)
        return verdicts

    def forget(self, task: str | None = None) -> None:
        """Have one task, or all, checked again by `check_next`. The old verdict stands until then."""
        if task is None:
            self._pending = list(reversed(self.tasks))
        elif task in self.tasks and self._pending is not None:
            self._pending.append(task)
        else:
            self.verdicts.pop(task, None)
            self._tally = None

    def check_next(self, files: Snapshot) -> bool:
        """False if no task was left."""
        if self._pending is None:
            self._pending = [task for task in reversed(self.tasks) if task not in self.verdicts]
        if not self._pending:
            return False
        task = self._pending.pop()
        self._record(task, list(check_task(self.setup, files, TaskFolder(task), blames=False)))
        return True

    @property
    def has_work(self) -> bool:
        return bool(self._pending) or not self.is_complete

    @property
    def is_complete(self) -> bool:
        return len(self.verdicts) >= len(self.tasks) and self.tasks.keys() <= self.verdicts.keys()

    def failing(self) -> dict[str, list[Verdict]]:
        stopped = any(finding.severity == "error" and targets for finding, targets in self.setup.findings)
        known = ((task, self.verdicts.get(task, [])) for task in self.tasks)
        return {task: verdicts for task, verdicts in known if stopped or any(verdict.errors for verdict in verdicts)}

    def diagnostics(self) -> list[Diagnostic]:
        if self._tally is None:
            tally, complete = Tally(self.setup), self.is_complete
            for verdicts in self.verdicts.values():
                for verdict in verdicts:
                    tally.add(verdict)
            for verdict in duplicate_names(self.setup, self.files.renewed(), self.tasks.values()) if complete else ():
                tally.add(verdict)
            self._tally = tally.diagnostics(complete)
        return self._tally

    def _record(self, task: str | None, verdicts: list[Verdict]) -> None:
        had_findings = task not in self.verdicts or any(verdict.findings for verdict in self.verdicts[task])
        if had_findings or any(verdict.findings for verdict in verdicts):
            self._tally = None
        self.verdicts[task] = verdicts

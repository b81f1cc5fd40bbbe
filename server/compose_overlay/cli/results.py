"""What `check` found, in the form that every output format reads."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from compose_overlay.core.finding import Finding
from compose_overlay.project.checking import Diagnostic, Verdict
from compose_overlay.project.setup import Setup
from compose_overlay.syntax.source import Span

_PLACE = re.compile(r" \((?:see )?[^()]*:\d+\)|(?<= )[^\s`]+:\d+\b")


class Cause(NamedTuple):
    code: str
    problem: str

    @classmethod
    def of(cls, finding: Finding) -> Cause:
        """What findings in different tasks have in common: everything but the places that they name."""
        return cls(
            finding.rule.code, _PLACE.sub(lambda place: "" if place[0][0] == " " else "another line", finding.problem)
        )


@dataclass
class TaskResult:
    own_causes: dict[Cause, None] = field(default_factory=dict)  # it would fail without the job too
    job_causes: dict[Cause, None] = field(default_factory=dict)

    @property
    def ok(self) -> bool:
        return not (self.own_causes or self.job_causes)


@dataclass
class Results:
    lists_repeats: bool
    diagnostics: list[Diagnostic] = field(default_factory=list)
    tasks: dict[tuple[str, str], TaskResult] = field(default_factory=dict)  # by folder and target
    targets: set[str] = field(default_factory=set)
    fixed_files: set[str] = field(default_factory=set)

    def add(self, setup: Setup, verdict: Verdict) -> None:
        self.targets.add(verdict.target)
        if verdict.task is None:
            return
        result = self.tasks.setdefault((verdict.task, verdict.target), TaskResult())
        for error in verdict.errors:
            is_own = verdict.fails_alone and error.span.source.path not in setup.own_files
            (result.own_causes if is_own else result.job_causes)[Cause.of(error)] = None
        for finding, targets in setup.findings:
            if finding.severity == "error" and verdict.target in targets:
                result.job_causes[Cause.of(finding)] = None

    def finish(self, diagnostics: list[Diagnostic]) -> None:
        """Two jobs may share a file, and then report the same thing."""
        distinct = {(d.position, d.finding.message, tuple(d.targets)): d for d in diagnostics}
        self.diagnostics = sorted(distinct.values(), key=lambda diagnostic: diagnostic.position)


def relative(path: str) -> str:
    try:
        return os.path.relpath(path).replace(os.sep, "/")
    except ValueError:  # on another drive
        return path.replace(os.sep, "/")


class Location(NamedTuple):
    """From 1, in code points."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int

    @classmethod
    def of(cls, span: Span) -> Location:
        start, end = span.source.position(span.start), span.source.position(span.end)
        return cls(relative(span.source.path), start[0] + 1, start[1] + 1, end[0] + 1, end[1] + 1)

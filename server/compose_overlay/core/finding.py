"""Findings, and the report that collects them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from compose_overlay.core.rules import BAD_SHAPE, INVALID_VALUE, UNSUPPORTED_VALUE, YAML_RETYPED, Rule, Severity
from compose_overlay.syntax.node import is_unknown
from compose_overlay.syntax.source import NOWHERE, Span


class Edit(NamedTuple):
    span: Span
    text: str


class Fix(NamedTuple):
    title: str
    edits: tuple[Edit, ...]
    safe: bool = False  # keeps the author's meaning for certain, so `--fix` may apply it
    depends_on_task: bool = False  # right for a shared file only if every task asks for the same edit


class Related(NamedTuple):
    span: Span
    message: str


class Finding(NamedTuple):
    rule: Rule
    severity: Severity
    span: Span
    problem: str
    outcome: str = ""  # what the runtime does about it
    advice: str = ""
    related: tuple[Related, ...] = ()
    fixes: tuple[Fix, ...] = ()
    field: str | None = None  # what Gym's own exception would carry
    needs_all_tasks: bool = False  # true of a job only if true of each of its tasks

    @property
    def message(self) -> str:
        parts = (part for part in (self.problem, self.outcome, self.advice) if part)
        return " ".join(part if part.endswith("?") else f"{part}." for part in parts)

    @property
    def identity(self) -> tuple[str, str, int]:
        return self.rule.code, *self.span.place


class Report:
    """Keeps one finding for each rule and place, and none about a value that is unknown."""

    def __init__(self, runtime: str = "", refusal: str = "") -> None:
        self.runtime = runtime
        self.refusal = refusal  # what an error means at the current step
        self.findings: dict[tuple[str, str, int], Finding] = {}
        # Part of the stack is unseen (no task, or a broken file), so nothing can be called absent.
        self.partial = False
        self.muted: set[str] = set()  # files whose further findings would merely follow from an earlier one
        self.home: Span = NOWHERE  # takes findings about values that the runtime itself supplies

    @contextmanager
    def refusing(self, refusal: str) -> Iterator[None]:
        """For errors that mean something else than the current step's."""
        usual, self.refusal = self.refusal, refusal
        try:
            yield
        finally:
            self.refusal = usual

    def error(
        self,
        rule: Rule,
        at: Span,
        problem: str,
        advice: str = "",
        *,
        field: str | None = None,
        fix: Fix | None = None,
        related: Iterable[Related] = (),
    ) -> None:
        fixes = (fix,) if fix else ()
        self.add(Finding(rule, "error", at, problem, self.refusal, advice, tuple(related), fixes, field))

    def warn(
        self,
        rule: Rule,
        at: Span,
        problem: str,
        advice: str = "",
        *,
        outcome: str = "",
        fix: Fix | None = None,
        related: Iterable[Related] = (),
        needs_all_tasks: bool = False,
    ) -> None:
        """A warning, or a hint if that is all the rule is."""
        severity: Severity = "hint" if rule.severity == "hint" else "warning"
        fixes = (fix,) if fix else ()
        self.add(Finding(rule, severity, at, problem, outcome, advice, tuple(related), fixes, None, needs_all_tasks))

    def add(self, finding: Finding) -> None:
        if is_unknown(finding.span) or finding.span.source.path in self.muted:
            return
        span = finding.span if finding.span.source.path else self.home
        related = tuple(Related(at.first_line(), text) for at, text in finding.related if at.source.path)
        finding = finding._replace(span=span.first_line(), related=related)
        if finding.severity == "error" and finding.rule in (BAD_SHAPE, INVALID_VALUE, UNSUPPORTED_VALUE):
            finding = self._with_retyping(finding)
        known = self.findings.get(finding.identity)
        if known is None or (finding.severity == "error" and known.severity != "error"):
            self.findings[finding.identity] = finding

    def _with_retyping(self, error: Finding) -> Finding:
        """A value that YAML retypes and the runtime then refuses is one fault."""
        cause = self.findings.pop((YAML_RETYPED.code, *error.span.place), None)
        return error._replace(problem=f"{cause.problem}. {error.problem}") if cause else error

    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings.values() if finding.severity == "error"]

"""`[rules]` and ignore comments: the user's say in what is reported."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import cast

from compose_overlay.core.finding import Finding, Report
from compose_overlay.core.rules import Severity
from compose_overlay.project.settings import is_known_rule
from compose_overlay.syntax.node import constant
from compose_overlay.syntax.source import Source, Span

_MARK = "compose-overlay:"
IGNORE_COMMENT = re.compile(rf"#\s*{_MARK}\s*ignore\[([^\]\r\n]*)\]")
_CODE = re.compile(r"[^\s,]+")


def apply_policy(findings: Iterable[Finding], levels: Mapping[str, str], sources: Iterable[Source]) -> list[Finding]:
    """`sources` are checked for comments that name no rule."""
    report = Report()
    for source in sources:
        for comment in IGNORE_COMMENT.finditer(source.text) if _MARK in source.text else ():
            for name in _CODE.finditer(source.text, *comment.span(1)):
                is_known_rule(report, constant(Span(source, *name.span()), name[0]), name[0])
    kept = []
    for finding in (*findings, *report.findings.values()):
        level = levels.get(finding.rule.code, finding.severity)
        if level != "off" and not _is_ignored(finding):
            kept.append(finding if level == finding.severity else finding._replace(severity=cast(Severity, level)))
    return kept


def _is_ignored(finding: Finding) -> bool:
    """By a comment on the finding's line, or alone on the line above."""
    source, line = finding.span.source, finding.span.line
    above = source.line(line - 1) if line else ""
    text = source.line(line) + "\n" + (above if above.lstrip().startswith(("#", "{#")) else "")
    return _MARK in text and any(finding.rule.code in _CODE.findall(codes) for codes in IGNORE_COMMENT.findall(text))

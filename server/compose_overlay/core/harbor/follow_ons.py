"""A value can earn a finding at each step that meets it. That is one fault, so only the refusal is kept."""

from __future__ import annotations

from compose_overlay.core import rules
from compose_overlay.core.finding import Finding
from compose_overlay.core.merge import Action
from compose_overlay.core.stack import Stack

_IGNORED_TAG_RULES = (rules.UNKNOWN_TAG, rules.TAG_IGNORED)
_AFTER_A_BAD_SHAPE = (rules.MISREAD_ENTRY, rules.EMPTY_CLEARS_NOTHING, rules.INVALID_VALUE)


def drop_follow_ons(stack: Stack) -> None:
    findings = stack.report.findings
    errors = stack.report.errors()
    for error in errors:
        for rule in _IGNORED_TAG_RULES if error.rule in (rules.BAD_SHAPE, rules.INVALID_VALUE) else ():
            if cause := findings.pop((rule.code, *error.span.place), None):
                problem = f"{cause.problem}. {error.problem}"
                findings[error.identity] = error._replace(problem=problem, advice=cause.advice, fixes=cause.fixes)
    for error in errors:
        for rule in _AFTER_A_BAD_SHAPE if error.rule is rules.BAD_SHAPE else ():
            findings.pop((rule.code, *error.span.place), None)
    _drop_resets_in_unknown_services(stack, errors)
    _drop_empty_values_of_cramped_tags(stack, errors)


def _drop_empty_values_of_cramped_tags(stack: Stack, errors: list[Finding]) -> None:
    """`!reset[]` is read on as null, which its author did not write."""
    lines = {(error.span.source.path, error.span.line) for error in errors if error.rule is rules.TAG_NEEDS_SPACE}
    for finding in list(stack.report.findings.values()) if lines else ():
        is_about_null = finding.rule in (rules.BAD_SHAPE, rules.EMPTY_CLEARS_NOTHING)
        if is_about_null and (finding.span.source.path, finding.span.line) in lines:
            del stack.report.findings[finding.identity]


def _drop_resets_in_unknown_services(stack: Stack, errors: list[Finding]) -> None:
    places = {error.span.place for error in errors if error.rule is rules.MISSING_IMAGE}
    unknown = {service.path for service in stack.services() if service.key.place in places} if places else ()
    for change in stack.log if unknown else ():
        if change.action is Action.RESET and change.path[:2] in unknown:
            stack.report.findings.pop((rules.RESET_REMOVES_NOTHING.code, *change.later.tag_span().place), None)

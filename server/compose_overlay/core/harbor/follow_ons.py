"""A tag can earn a warning as it is read and cause an error later. That is one fault, so it gets one finding."""

from __future__ import annotations

from compose_overlay.core import rules
from compose_overlay.core.finding import Finding
from compose_overlay.core.merge import Action
from compose_overlay.core.stack import Stack

_IGNORED_TAG_RULES = (rules.UNKNOWN_TAG, rules.TAG_IGNORED)


def fold_tag_warnings(stack: Stack) -> None:
    findings = stack.report.findings
    errors = stack.report.errors()
    for error in errors:
        for rule in _IGNORED_TAG_RULES if error.rule in (rules.BAD_SHAPE, rules.INVALID_VALUE) else ():
            if cause := findings.pop((rule.code, *error.span.place), None):
                problem = f"{cause.problem}. {error.problem}"
                findings[error.identity] = error._replace(problem=problem, advice=cause.advice, fixes=cause.fixes)
    _drop_resets_in_unknown_services(stack, errors)


def _drop_resets_in_unknown_services(stack: Stack, errors: list[Finding]) -> None:
    places = {error.span.place for error in errors if error.rule is rules.MISSING_IMAGE}
    unknown = {service.path for service in stack.services() if service.key.place in places} if places else ()
    for change in stack.log if unknown else ():
        if change.action is Action.RESET and change.path[:2] in unknown:
            stack.report.findings.pop((rules.RESET_REMOVES_NOTHING.code, *change.later.tag_span().place), None)

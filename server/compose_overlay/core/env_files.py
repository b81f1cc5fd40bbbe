"""Reading `.env` and a service's env files."""

from __future__ import annotations

from compose_overlay.core import rules
from compose_overlay.core.files import read_file, report_fault
from compose_overlay.core.stack import Stack
from compose_overlay.syntax.dotenv import Assignment, EnvDialect, parse_env
from compose_overlay.syntax.node import MASK, Scalar, Substitution
from compose_overlay.syntax.source import Span

_MOST_FAULTS = 20


def read_env_file(
    stack: Stack, path: str, dialect: EnvDialect, named_at: Span | None = None, raw: bool = False
) -> list[Assignment]:
    source = read_file(stack.files, path, stack.report, named_at)
    if source is None:
        return []
    source.is_secret = True
    assignments, faults = parse_env(source, dialect, raw)
    for fault in faults[:_MOST_FAULTS]:
        report_fault(stack.report, fault, rules.ENV_FILE_SYNTAX)
    return assignments


def secret_value(line: Assignment, text: str, unknown: bool = False) -> Scalar:
    """`text` has its literal dollars doubled."""
    return Scalar(line.span.source, line.span.start, line.span.end, text, via=Substitution(MASK, MASK, unknown))

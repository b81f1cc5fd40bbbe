"""The variables that Harbor hands to Compose, in Harbor's order."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from compose_overlay.core import rules
from compose_overlay.core.env_files import read_env_file
from compose_overlay.core.job import Variable
from compose_overlay.core.stack import Stack
from compose_overlay.core.variables import LOG_VARIABLES, Interpolator, Scope, report_unset
from compose_overlay.core.wording import code
from compose_overlay.syntax.dotenv import EnvDialect
from compose_overlay.syntax.interpolation import Reference
from compose_overlay.syntax.node import dig, string_of, value_of
from compose_overlay.syntax.source import Span

ENV_DIALECT = EnvDialect(
    name=re.compile(r"[\w.\[\]-]*"),
    name_rule="Compose takes letters, digits, `_`, `.`, `-`, `[` and `]`",
    separator=re.compile("[=:]"),
    bare_names=True,
    comment=re.compile(" #"),
    escapes={"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "\\": "\\", '"': '"'},
    reads_on_after_quote=True,
)


class ComposeInterpolator(Interpolator):
    balanced_braces = True
    lone_dollar = "$$"

    def unset(self, reference: Reference, at: Span) -> str | None:
        is_empty = self.job.exact and "?" not in reference.operator
        if not self.first_use(reference):
            return "" if is_empty else None
        if reference.name in LOG_VARIABLES and "?" not in reference.operator:
            problem = f"Harbor on local Docker no longer sets {code(reference.name)}"
            advice = "Remove this, or run with `--ek auto_mounting=true`"
            self.report.warn(
                rules.RETIRED_VARIABLE, at, problem, advice, outcome="Compose puts empty text in its place"
            )
        elif is_empty:
            outcome = "Compose puts empty text in its place"
            self.report.warn(
                rules.UNSET_VARIABLE,
                at,
                f"Nothing sets {code(reference.name)}",
                "Set it, or give it a default with `:-`",
                outcome=outcome,
            )
        else:
            report_unset(self.report, reference.name, at, self.job.exact)
        return "" if is_empty else None


def harbor_variables(stack: Stack, facts: dict[str, str | None]) -> dict[str, Variable]:
    settings = stack.job.environment
    mounts_logs = str(value_of(dig(settings, "kwargs", "auto_mounting"))).lower() == "true"
    if mounts_logs or string_of(settings.get("type")) not in (None, "docker"):
        facts = facts | {name: path if name.startswith("ENV_") else None for name, path in LOG_VARIABLES.items()}
    variables = {name: Variable(value, "Harbor") for name, value in facts.items()}
    variables["DOCKER_CONFIG"] = Variable(stack.job.environ.get("DOCKER_CONFIG"), "Harbor", secret=True)
    return variables


def read_variables(stack: Stack, paths: Iterable[str], outer: Scope, origin: str) -> dict[str, Variable]:
    """The variables of `.env` files. A value may refer to `outer` and, after that, to earlier lines."""
    variables: dict[str, Variable] = {}
    for path in paths:
        add_env_file(stack, path, Scope(*outer.sources, variables), variables, origin)
    return variables


def add_env_file(
    stack: Stack,
    path: str,
    scope: Scope,
    into: dict[str, Variable],
    origin: str,
    named_at: Span | None = None,
    raw: bool = False,
) -> None:
    interpolator = ComposeInterpolator(scope, stack.job, stack.report)
    for line in read_env_file(stack, path, ENV_DIALECT, named_at, raw):
        if line.template is not None:
            into[line.name] = interpolator.variable(line.template, line.span, origin, line.key)
        elif line.key.end == len(line.key.source.text):
            problem, outcome = (
                "This bare name ends the file without a line break",
                "Compose takes it for a value with no name",
            )
            stack.report.warn(rules.MISREAD_ENTRY, line.key, problem, "End the line", outcome=outcome)
        elif variable := scope.get(line.name):
            into[line.name] = variable


def dotenv_in(stack: Stack, folder: str | None) -> list[str]:
    path = os.path.join(folder, ".env") if folder else None
    return [path] if path and stack.files.kind(path) not in (None, "folder") else []

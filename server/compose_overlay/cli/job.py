"""From parsed options to a job."""

from __future__ import annotations

import os
import re
import sys
from argparse import Namespace
from typing import NamedTuple

from compose_overlay.cli.arguments import UsageError
from compose_overlay.core.analysis import Analysis
from compose_overlay.core.job import PROVIDERS, FileRef, Variable
from compose_overlay.core.wording import code, did_you_mean, nearest, printable
from compose_overlay.project.checking import Diagnostic, Tally, analyse, verdict_of
from compose_overlay.project.discovery import task_holding
from compose_overlay.project.files import Disk
from compose_overlay.project.plan import Plan
from compose_overlay.project.selection import Selection
from compose_overlay.project.settings import PLATFORM_FORM
from compose_overlay.project.setup import Request


def existing(path: str) -> str:
    if not os.path.lexists(path):
        raise UsageError(f"{printable(path)} does not exist")
    return os.path.abspath(path)


def request_from(arguments: Namespace) -> Request:
    variables = {}
    for pair in arguments.var:
        name, separator, value = pair.partition("=")
        if not name or not separator:
            raise UsageError("--var takes NAME=VALUE")
        variables[name] = Variable(value, "`--var`", secret=True)
    if arguments.platform and not re.fullmatch(PLATFORM_FORM, arguments.platform):
        raise UsageError("--platform takes OS/ARCH, such as linux/arm64")
    if arguments.provider and arguments.provider not in PROVIDERS:
        advice = did_you_mean(nearest(arguments.provider, PROVIDERS))
        note = f"the limits of the provider {code(arguments.provider)} are not known, so none are checked. {advice}"
        print(f"compose-overlay: {note}".rstrip(), file=sys.stderr)
    chosen = Plan(
        target=arguments.target,
        configs=tuple(FileRef(existing(path)) for path in arguments.config),
        overlays=tuple(FileRef(existing(path)) for path in arguments.overlay) or None,
        template=FileRef(existing(arguments.template)) if arguments.template else None,
        variables=variables,
        provider_name=arguments.provider,
        platform=arguments.platform,
    )
    return Request(os.getcwd(), chosen, exact=arguments.exact_env)


class Previewed(NamedTuple):
    analysis: Analysis
    errors: list[Diagnostic]


def analyse_task(arguments: Namespace) -> Previewed:
    files = Disk().snapshot()
    folder = task_holding(files, existing(arguments.task))
    if folder is None:
        raise UsageError(f"{printable(arguments.task)} is not a task: it has no task.toml")
    setup = Selection(files, request_from(arguments)).setup_for_task(folder)
    if len(setup.targets) > 1:
        print(f"Showing {setup.targets[0]}; pass --target {setup.targets[1]} for the other.", file=sys.stderr)
    analysis = analyse(setup, files, folder, setup.targets[0])
    tally = Tally(setup)
    tally.add(verdict_of(setup, analysis))
    return Previewed(
        analysis, [diagnostic for diagnostic in tally.diagnostics() if diagnostic.finding.severity == "error"]
    )


def print_errors(errors: list[Diagnostic]) -> None:
    if errors:
        from compose_overlay.cli.formats.text import console_for, print_diagnostic

        console = console_for(sys.stderr)
        for error in errors:
            print_diagnostic(console, error)

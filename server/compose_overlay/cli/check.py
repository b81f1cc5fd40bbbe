"""`compose-overlay check`."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Callable
from importlib import import_module

from compose_overlay.cli.arguments import UsageError
from compose_overlay.cli.job import existing, request_from
from compose_overlay.cli.progress import progress
from compose_overlay.cli.results import Results, relative
from compose_overlay.core.wording import printable
from compose_overlay.project.batch import check_tasks
from compose_overlay.project.checking import Diagnostic, Tally, check_task, duplicate_names
from compose_overlay.project.files import Disk, Snapshot
from compose_overlay.project.selection import Group, Selection
from compose_overlay.project.setup import Setup

_MOST_FIX_ROUNDS = 10


def run(arguments: Namespace) -> int:
    results, by_job = _check(arguments)
    for _ in range(_MOST_FIX_ROUNDS if arguments.fix else 0):
        if not _fix(by_job, results):
            break
        fixed, (results, by_job) = results.fixed_files, _check(arguments)
        results.fixed_files = fixed
    import_module(f"compose_overlay.cli.formats.{arguments.format}").write(results)
    failing = ("error", "warning") if arguments.strict else ("error",)
    return int(any(diagnostic.finding.severity in failing for diagnostic in results.diagnostics))


def _check(arguments: Namespace) -> tuple[Results, list[tuple[Setup, list[Diagnostic]]]]:
    files = Disk().snapshot()
    selection = Selection(files, request_from(arguments), only_known_files=arguments.changed)
    locate = os.path.abspath if arguments.changed else existing  # a change may be a deletion
    groups = selection.select([locate(path) for path in arguments.paths or ["."]])
    if selection.unplaced:
        raise UsageError(
            f"{printable(relative(selection.unplaced[0]))} is no task's file, overlay, template or run config"
        )
    groups = [
        group
        for group in groups
        if group.tasks or group.setup.own_files - {group.setup.request.settings} or group.setup.findings
    ]
    if not groups and not arguments.changed:
        raise UsageError("nothing to check: there is no task.toml, overlay or run config there")
    results = Results(lists_repeats=arguments.all)
    with progress(sum(len(group.tasks) for group in groups)) as advance:
        by_job = [(group.setup, _check_group(group, selection, files, results, advance)) for group in groups]
    results.finish([diagnostic for _, diagnostics in by_job for diagnostic in diagnostics])
    return results, by_job


def _check_group(
    group: Group, selection: Selection, files: Snapshot, results: Results, advance: Callable[[], None]
) -> list[Diagnostic]:
    setup, tasks = group.setup, list(group.tasks.values())
    tally = Tally(setup)
    for verdicts in check_tasks(setup, files.disk, tasks) if tasks else [list(check_task(setup, files, None))]:
        advance()
        for verdict in verdicts:
            tally.add(verdict)
            results.add(setup, verdict)
    others = [task for task in selection.all_tasks(setup) if task.path not in group.tasks]
    if others:  # a task may have been named through a link
        named = set(map(files.resolve, group.tasks))
        others = [task for task in others if files.resolve(task.path) not in named]
    for verdict in duplicate_names(setup, files, tasks + others):
        if verdict.task in group.tasks:
            tally.add(verdict)
            results.add(setup, verdict)
    for other in others:
        if not tally.unproven():
            break
        for verdict in check_task(setup, files.renewed(), other):
            tally.test_against(verdict)
    return tally.diagnostics()


def _fix(by_job: list[tuple[Setup, list[Diagnostic]]], results: Results) -> bool:
    from compose_overlay.project.fixing import safe_edits, write_fixes

    changed = False
    for setup, diagnostics in by_job:
        for path, edits in safe_edits(setup, Disk().snapshot(), diagnostics).items():
            try:
                if write_fixes(edits):
                    changed = True
                    results.fixed_files.add(path)
            except OSError as error:
                print(f"compose-overlay: cannot fix {printable(relative(path))}: {error.strerror}", file=sys.stderr)
    return changed

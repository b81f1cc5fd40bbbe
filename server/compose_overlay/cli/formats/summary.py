"""The end of the text output: how many tasks run on each target, and why the others do not."""

from __future__ import annotations

from collections import defaultdict

from rich.console import Console
from rich.text import Text

from compose_overlay.cli.results import Cause, Results
from compose_overlay.core.analysis import target_named
from compose_overlay.core.wording import printable
from compose_overlay.project.checking import task_names

_MOST_CAUSES = 15


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def print_summary(console: Console, results: Results) -> None:
    for target in sorted(results.targets):
        tasks = {folder: result for (folder, name), result in results.tasks.items() if name == target}
        if not tasks:
            console.print(f"{target_named(target).label}: no task at hand, so only what needs none was checked.")
            continue
        running = sum(result.ok for result in tasks.values())
        line = f"{target_named(target).label} runs {running:,} of {count(len(tasks), 'task')}."
        console.print(line, style="bold green" if running == len(tasks) else "bold")
        if len(tasks) > 1:
            own = [(folder, result.own_causes) for folder, result in tasks.items() if result.own_causes]
            by_job = [(folder, result.job_causes) for folder, result in tasks.items() if result.job_causes]
            _print_causes(console, f"Failing by themselves: {len(own):,}", own, results.lists_repeats)
            _print_causes(
                console,
                f"Broken by the job's overlays, template or config: {len(by_job):,}",
                by_job,
                results.lists_repeats,
            )


def _print_causes(console: Console, heading: str, tasks: list[tuple[str, dict[Cause, None]]], lists_all: bool) -> None:
    by_cause: dict[Cause, list[str]] = defaultdict(list)
    for folder, causes in tasks:
        for cause in causes:
            by_cause[cause].append(folder)
    ranked = sorted(by_cause.items(), key=lambda entry: (-len(entry[1]), entry[0]))
    if ranked:
        console.print(f"  {heading}")
    for cause, folders in ranked if lists_all else ranked[:_MOST_CAUSES]:
        console.print(
            Text.assemble((f"  {len(folders):6,}  ", "bold"), (f"{cause.code}: ", "red"), printable(cause.problem))
        )
        console.print(f"          {task_names(folders)}", style="dim")
    if len(ranked) > _MOST_CAUSES and not lists_all:
        console.print(f"          and {count(len(ranked) - _MOST_CAUSES, 'rarer cause')} (--all lists each)")

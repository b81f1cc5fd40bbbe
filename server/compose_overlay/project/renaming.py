"""Finds a name across a job, and renames it only where that provably changes nothing else."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from compose_overlay.core import edits
from compose_overlay.core.analysis import Analysis
from compose_overlay.core.files import read_quietly
from compose_overlay.core.finding import Edit
from compose_overlay.core.stack import COMPOSE_NAMES
from compose_overlay.core.wording import code
from compose_overlay.project.checking import analyse
from compose_overlay.project.fixing import fixed_text
from compose_overlay.project.job_state import JobState
from compose_overlay.project.names import FREE_TEXT_KEYS, HOST, Occurrence, compose_sources, expanded, names_in_stack
from compose_overlay.project.setup import load_setup
from compose_overlay.syntax.node import Scalar, as_map
from compose_overlay.syntax.slot import Slot
from compose_overlay.syntax.source import Span
from compose_overlay.syntax.yaml import parse_yaml
from compose_overlay.syntax.yaml_scalars import yaml_1_1

RENAMABLE = ("services", "networks", "volumes", "anchor")
_FIXED_NAMES = {("services", "main"): "the agent runs in it", ("networks", "default"): "services join it by that name"}
_NEW_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_.-]*")
_MOST_FILES_SEARCHED = 500
_LARGEST_FILE_SEARCHED = 512 * 1024


class RenameRefusedError(Exception):
    pass


def analyses_with(job: JobState, task: str | None, wanted: Occurrence, *also: str) -> list[Analysis]:
    """The chosen task's analysis and, if the job's own files have the name, that of each task that may have it too."""
    chosen = job.analysis(task)
    shared = {source.path for source in job.setup.sources}
    if wanted.kind == "anchor" or not any(
        o.is_of(wanted) and o.span.source.path in shared for o in names_in_stack(chosen.stack)
    ):
        return [chosen]
    found = [chosen]
    for other in job.tasks.keys() - {task}:
        files = job.files.renewed()
        paths = (
            os.path.join(other, "task.toml"),
            *(os.path.join(other, "environment", n) for n in (*COMPOSE_NAMES, ".env")),
        )
        texts = (source.text for path in paths if os.path.exists(path) and (source := read_quietly(files, path)))
        if any(word in text for text in texts for word in (wanted.name, "include:", "extends:", *also)):
            found.append(analyse(job.setup, files, other, chosen.target.name))
    return found


def occurrences(analyses: list[Analysis], wanted: Occurrence) -> list[Occurrence]:
    found = {o.span.place: o for analysis in analyses for o in names_in_stack(analysis.stack) if o.is_of(wanted)}
    return [found[place] for place in sorted(found)]


def refuse_fixed_name(wanted: Occurrence) -> None:
    if wanted.kind not in RENAMABLE:
        raise RenameRefusedError("Only services, networks, volumes and anchors can be renamed.")
    if reason := _FIXED_NAMES.get((wanted.kind, wanted.name)):
        raise RenameRefusedError(f"{code(wanted.name)} cannot be renamed: {reason}.")


def rename(job: JobState, task: str | None, wanted: Occurrence, new_name: str) -> dict[str, list[Edit]]:
    """The edits by file. Raises RenameRefusedError with the reason."""
    refuse_fixed_name(wanted)
    if (
        not _NEW_NAME.fullmatch(new_name)
        or yaml_1_1(new_name) != new_name
        or (wanted.kind == "anchor" and "." in new_name)
    ):
        raise RenameRefusedError(
            "Start the name with a letter, use only letters, digits, `_` and `-`, and avoid YAML's own words."
        )
    if new_name == wanted.name:
        return {}
    if (wanted.kind, new_name) in _FIXED_NAMES:
        raise RenameRefusedError(f"{code(new_name)} always exists, so the two would merge.")
    analyses = analyses_with(job, task, wanted, new_name)
    found = occurrences(analyses, wanted)
    if not any(occurrence.declares for occurrence in found):
        raise RenameRefusedError(f"No file of this job declares {code(wanted.name)}.")
    changes: dict[str, list[Edit]] = defaultdict(list)
    for occurrence in found:
        changes[occurrence.span.source.path].append(edits.replace(occurrence.span, new_name))
    for analysis in analyses:
        _check_before(analysis, wanted, new_name, {occurrence.span.place for occurrence in found})
    files = job.files.edited({path: fixed_text(own[0].span.source, own) for path, own in changes.items()})
    setup = load_setup(files, job.setup.request)
    for before in analyses:
        _check_after(
            before, analyse(setup, files, before.stack.task.folder if before.stack.task else None, before.target.name)
        )
    return changes


def _check_before(analysis: Analysis, wanted: Occurrence, new_name: str, renamed: set[tuple[str, int]]) -> None:
    stack = analysis.stack
    for source in compose_sources(stack):
        if (fault := parse_yaml(source).fault) and (wanted.kind != "anchor" or source.path == wanted.span.source.path):
            raise RenameRefusedError(f"A use could be missed while {fault.span.where} has a syntax error.")
    for other in names_in_stack(stack):
        same_scope = wanted.kind != "anchor" or other.span.source.path == wanted.span.source.path
        if other.kind == wanted.kind and other.name == new_name and other.declares and same_scope:
            raise RenameRefusedError(f"{other.span.where} already has {code(new_name)}, so the merge would change.")
    if wanted.kind == "services":
        for doubtful in (
            *_words_in_other_services(analysis, wanted.name),
            *_hosts_in_other_files(analysis, wanted.name),
        ):
            if doubtful.place not in renamed:
                raise RenameRefusedError(
                    f"{doubtful.where} may use {code(wanted.name)} as a host name. Change that first."
                )


def _words_in_other_services(analysis: Analysis, name: str) -> Iterator[Span]:
    """Such as `psql -h db`, which cannot be told from a database that is called `db`."""
    word = re.compile(rf"""(?<![^\s"'=,\[]){re.escape(name)}(?![^\s"',\]])""")
    for source in compose_sources(analysis.stack):
        for slot in (slot for root in parse_yaml(source).documents for slot in expanded(Slot.root(root))):
            path, node = slot.path, slot.node
            if isinstance(node, Scalar) and len(path) > 2 and path[1] != name and path[2] in FREE_TEXT_KEYS:
                yield from (Span(source, *match.span()) for match in word.finditer(source.text, node.start, node.end))


def _hosts_in_other_files(analysis: Analysis, name: str) -> Iterator[Span]:
    """Scripts, instructions, templates and env files are not rewritten, so a host name in one would be missed."""
    stack = analysis.stack
    paths = [agent.template.path for agent in stack.job.agents if agent.template]
    for folder, subfolders, names in os.walk(stack.task.folder) if stack.task else ():
        subfolders[:] = (
            [sub for sub in subfolders if not sub.startswith(".")] if len(paths) < _MOST_FILES_SEARCHED else []
        )
        paths += [os.path.join(folder, file) for file in names if file != "task.toml"]
    understood = {source.path for source in compose_sources(stack)}
    as_option = re.compile(rf"(?:-h|--host|HOST\w*)[ =]{re.escape(name)}(?![\w.-])")
    for path in paths[:_MOST_FILES_SEARCHED]:
        is_small = os.path.isfile(path) and os.path.getsize(path) <= _LARGEST_FILE_SEARCHED
        source = read_quietly(stack.files, path) if is_small and path not in understood else None
        for line in range(len(source.line_starts)) if source and name in source.text else ():
            assert source
            text = source.line(line)
            if not text.startswith("FROM ") and (
                as_option.search(text) or any(name in hosts for hosts in HOST.findall(text))
            ):
                yield source.line_span(line)


def _check_after(before: Analysis, after: Analysis) -> None:
    def census(analysis: Analysis) -> Counter[str]:
        return Counter(finding.rule.code for finding in analysis.outcome.findings)

    added = census(after) - census(before)
    if finding := next((finding for finding in after.outcome.findings if finding.rule.code in added), None):
        raise RenameRefusedError(f"A use would be missed at {finding.span.where}: {finding.problem}.")
    for section in ("services", "networks", "volumes"):
        if len(as_map(before.stack.merged.get(section)).fields) != len(as_map(after.stack.merged.get(section)).fields):
            raise RenameRefusedError(f"The merged document would get other {section}.")

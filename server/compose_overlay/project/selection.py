"""From the paths on a command line to jobs and their tasks."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace
from functools import cache

from compose_overlay.core.files import read_quietly
from compose_overlay.core.job import FileRef
from compose_overlay.core.references import is_inside
from compose_overlay.project.classify import config_runtime, has_services, looks_like_overlay
from compose_overlay.project.discovery import (
    SETTINGS_NAME,
    TEMPLATE_SUFFIXES,
    YAML_SUFFIXES,
    TaskFolder,
    settings_for,
    survey,
    task_holding,
)
from compose_overlay.project.files import Snapshot
from compose_overlay.project.plan import Plan, TaskSource
from compose_overlay.project.setup import Request, Setup, load_setup
from compose_overlay.syntax.yaml import parse_yaml


@dataclass
class Group:
    """A job, and those of its tasks that were asked about. With none, its overlays meet a bare `main`."""

    setup: Setup
    tasks: dict[str, TaskFolder] = field(default_factory=dict)
    is_named: bool = False  # the job itself was asked about, not only some tasks


class Selection:
    def __init__(self, files: Snapshot, request: Request, only_known_files: bool = False) -> None:
        """With `only_known_files`, a file that no job or task names is passed over instead of guessed at."""
        self.files = files
        self.request = request
        self.only_known_files = only_known_files
        self.unplaced: list[str] = []
        self._groups: dict[tuple[str | None, str | None], Group] = {}
        self._survey = cache(survey)
        self._setup = cache(lambda settings: load_setup(files, replace(request, settings=settings)))
        self._settings_for = cache(lambda folder: settings_for(files, folder))

    def select(self, paths: list[str]) -> list[Group]:
        loose = [path for path in paths if not self._add(path)]
        named_tasks = [task for group in self._groups.values() for task in group.tasks.values()]
        groups = [group for path in loose if (group := self._loose_file(path, named_tasks))]
        # `check overlay.yaml tasks` asks about those tasks under that overlay.
        tasks_moved = bool(groups) and not self.only_known_files
        return [*(group for group in self._groups.values() if group.is_named or not tasks_moved), *groups]

    def setup_for_task(self, folder: str) -> Setup:
        return self._group_for_task(folder).setup

    def all_tasks(self, setup: Setup) -> list[TaskFolder]:
        return setup.list_tasks(setup.task_sources() or (), self._survey)

    def _group(self, settings: str | None) -> Group:
        return self._groups.setdefault((settings, None), Group(self._setup(settings)))

    def _group_for_task(self, folder: str) -> Group:
        own = os.path.join(folder, SETTINGS_NAME)
        settings = own if os.path.exists(own) else self._settings_for(os.path.dirname(folder))
        # A settings file in the working directory may name tasks that lie elsewhere.
        if (
            settings is None
            and (nearby := self._settings_for(self.request.cwd))
            and (other := self._setup(nearby)).plan.tasks
        ):
            settings = nearby if other.for_task(self.files, folder) is other else None
        setup = self._setup(settings)
        applied = setup.for_task(self.files, folder)
        return self._groups.setdefault((settings, None if applied is setup else ""), Group(applied))

    def _add(self, path: str) -> bool:
        if self.files.kind(path) == "folder":
            return self._add_folder(path)
        for settings in dict.fromkeys(
            (self._settings_for(os.path.dirname(path)), self._settings_for(self.request.cwd))
        ):
            if self._setup(settings).owns(self.files, path):
                self._add_job(self._group(settings))
                return True
        if folder := task_holding(self.files, path):
            self._group_for_task(folder).tasks.setdefault(folder, TaskFolder(folder))
        return folder is not None

    def _add_job(self, group: Group) -> None:
        group.is_named = True
        group.tasks |= {task.path: task for task in self.all_tasks(group.setup)}

    def _add_folder(self, folder: str) -> bool:
        found = self._survey(folder)
        if not found.tasks and not found.settings and (holder := task_holding(self.files, folder)):
            found = self._survey(holder)
        for settings in found.settings:
            self._add_job(self._group(settings))
        homes = [os.path.dirname(settings) for settings in found.settings]
        outer = self._setup(self._settings_for(folder))
        chosen = self.request.chosen
        if chosen.configs and outer.plan.tasks and folder == self.request.cwd:
            self._add_job(self._group(self._settings_for(folder)))
            return True
        for task in found.tasks:
            if not any(is_inside(task.path, home) for home in homes):
                self._group_for_task(task.path).tasks.setdefault(task.path, task)
        if found.tasks or found.settings:
            return True
        if (
            any(is_inside(path, folder) for path in outer.own_files)
            or chosen.configs
            or chosen.overlays
            or chosen.template
        ):
            self._add_job(self._group(outer.request.settings))
            return True
        for path in found.documents:
            if (looks_like_overlay(self.files, path) or config_runtime(self.files, path)) and (
                group := self._loose_file(path, [])
            ):
                self._groups[path, path] = group
        return True

    def _loose_file(self, path: str, named_tasks: list[TaskFolder]) -> Group | None:
        """A file that no job names is a job by itself."""
        file = FileRef(path)
        if config_runtime(self.files, path):
            said = Plan(configs=(file,))
        elif self.only_known_files and not looks_like_overlay(self.files, path):
            return None
        elif path.endswith(TEMPLATE_SUFFIXES):
            said = Plan(template=file)
        elif path.endswith(YAML_SUFFIXES) and (has_services(self.files, path) or self._is_unreadable(path)):
            said = Plan(overlays=(file,))
        else:
            self.unplaced.append(path)
            return None
        request = replace(
            self.request, chosen=said.added_to(self.request.chosen), settings=self._settings_for(os.path.dirname(path))
        )
        setup = load_setup(self.files, request)
        sources = setup.task_sources() or (
            (TaskSource(self.request.cwd),) if said.configs and setup.targets == ("gym",) else ()
        )
        tasks = named_tasks if named_tasks and not self.only_known_files else setup.list_tasks(sources, self._survey)
        return Group(setup, {task.path: task for task in tasks}, is_named=True)

    def _is_unreadable(self, path: str) -> bool:
        source = read_quietly(self.files, path)
        return source is None or parse_yaml(source).fault is not None

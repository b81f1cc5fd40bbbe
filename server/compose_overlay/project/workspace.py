"""Which job and task an open file belongs to."""

from __future__ import annotations

import os
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from compose_overlay.core.job import FileRef
from compose_overlay.core.references import is_inside
from compose_overlay.project.classify import config_runtime, looks_like_overlay
from compose_overlay.project.discovery import TaskFolder, settings_for, task_holding
from compose_overlay.project.files import Disk, Snapshot
from compose_overlay.project.job_state import JobState
from compose_overlay.project.plan import Plan, TaskSource
from compose_overlay.project.setup import Request, load_setup
from compose_overlay.project.surveys import Listing, Surveys


@dataclass
class Folder:
    """A workspace folder, with what the editor's settings and the user's picks say about it."""

    path: str
    is_open: bool = True  # otherwise it merely holds a file that was opened alone
    settings: Plan = field(default_factory=Plan)
    target: str | None = None
    config: str | None = None
    task: str | None = None


class JobKey(NamedTuple):
    root: str
    settings: str | None
    config: str | None = None  # found in the workspace, or picked
    lone_overlay: str | None = None
    outsider: str | None = None  # a task that the job does not apply to


class Context(NamedTuple):
    key: JobKey
    job: JobState
    task: str | None
    is_job_file: bool


class Workspace:
    def __init__(self) -> None:
        self.disk = Disk(expects_buffers=True)
        self.surveys = Surveys()
        self.folders: dict[str, Folder] = {}
        self.default_settings = Plan()  # for a file outside every folder
        self.recent_tasks: dict[str, None] = {}  # the last is the one most recently opened or edited
        self._environ = dict(os.environ)
        self._jobs: dict[JobKey, tuple[int, JobState]] = {}
        self._used: set[JobKey] = set()
        self._task_lists: dict[Hashable, dict[str, TaskFolder]] = {}
        self._task_lists_version = -1

    def reset(self) -> None:
        """After a change of settings or picks."""
        self._jobs.clear()

    def jobs(self) -> list[JobState]:
        return [job for _, job in self._jobs.values()]

    def drop_unused(self) -> None:
        """Let go of the jobs that nothing has asked for since the last call."""
        self._jobs = {key: entry for key, entry in self._jobs.items() if key in self._used}
        self._used = set()

    def folder_of(self, path: str) -> Folder:
        holders = [folder for folder in self.folders.values() if folder.is_open and is_inside(path, folder.path)]
        if holders:
            return max(holders, key=lambda folder: len(folder.path))
        files = self.disk.snapshot()
        home = os.path.dirname(settings_for(files, os.path.dirname(path)) or task_holding(files, path) or path)
        return self.folders.setdefault(home, Folder(home, is_open=False, settings=self.default_settings))

    def listing(self, folder: Folder) -> Listing:
        return self.surveys.of(folder.path) if folder.is_open else Listing()

    def configs(self, folder: Folder, settings: str | None) -> list[str]:
        """The workspace's run configs, apart from those under another settings file."""
        files = self.disk.snapshot()
        return [
            path
            for path in self.listing(folder).configs
            if settings_for(files, os.path.dirname(path)) in (None, settings)
        ]

    def context(self, path: str) -> Context | None:
        """None for a file that has nothing to do with any task."""
        files, folder = self.disk.snapshot(), self.folder_of(path)
        task = task_holding(files, path)
        key = self._key(files, folder, path, task)
        job = self.job(key)
        if not job.setup.owns(files, path):
            if task:
                if job.setup.for_task(files, task) is not job.setup:
                    key = key._replace(outsider=task)
                return Context(key, self.job(key), task, False)
            if config_runtime(files, path):
                key = key._replace(config=path)
            elif looks_like_overlay(files, path) and (not folder.is_open or key.settings or self.listing(folder).tasks):
                key = key._replace(lone_overlay=path)
            else:
                return None
            job = self.job(key)
        candidates = (folder.task, *reversed(self.recent_tasks), next(iter(job.tasks), None))
        return Context(key, job, next((task for task in candidates if task in job.tasks), None), True)

    def all_keys(self) -> list[JobKey]:
        """A job for every task of the workspace."""
        keys: dict[JobKey, None] = {}
        covered: set[str] = set()
        for folder in [folder for folder in self.folders.values() if folder.is_open]:
            listing = self.listing(folder)
            for path in (*listing.settings, *(os.path.join(task.path, "task.toml") for task in listing.tasks)):
                if os.path.dirname(path) not in covered or path in listing.settings:
                    context = self.context(path)
                    keys |= {context.key: None} if context else {}
                    covered.update(context.job.tasks if context else ())
        return list(keys)

    def job(self, key: JobKey) -> JobState:
        self._used.add(key)
        version, job = self._jobs.get(key, (-1, None))
        if job is None or version != self.surveys.version or job.files.is_stale():
            job = self._load(key)
            self._jobs[key] = self.surveys.version, job
        return job

    def _key(self, files: Snapshot, folder: Folder, path: str, task: str | None) -> JobKey:
        def names_it(key: JobKey) -> bool:
            job = self.job(key)
            return job.setup.owns(files, path) or (job.setup.plan.tasks is not None and task in job.tasks)

        key = JobKey(folder.path, settings_for(files, os.path.dirname(path)), folder.config)
        if key.settings is None:  # a settings file may name files outside its own folder
            others = (key._replace(settings=settings) for settings in self.listing(folder).settings)
            key = next(filter(names_it, others), key)
        if key.config or self.job(key).setup.plan.configs:
            return key
        found = [key._replace(config=config) for config in self.configs(folder, key.settings)]
        return found[0] if len(found) == 1 else next(filter(names_it, found), key)

    def _load(self, key: JobKey) -> JobState:
        folder, files = self.folders[key.root], self.disk.snapshot()
        config = Plan(configs=(FileRef(key.config),)) if key.config else Plan()
        chosen = Plan(target=folder.target, overlays=(FileRef(key.lone_overlay),) if key.lone_overlay else None)
        chosen = chosen.over(folder.settings)
        # A config that was picked, or that stands beside the settings' own, is the one to use.
        is_picked = key.config is not None and (key.config == folder.config or self._says_configs(key))
        request = Request(
            key.root,
            replace(chosen, configs=config.configs) if is_picked else chosen,
            key.settings,
            Plan() if is_picked else config,
            environ=self._environ,
        )
        setup = load_setup(files, request)
        if key.outsider:
            return JobState(setup.for_task(files, key.outsider), files, {key.outsider: TaskFolder(key.outsider)})
        sources = setup.task_sources()
        if sources is None:
            sources = (TaskSource(key.root),) if folder.is_open else ()
        if self._task_lists_version != self.surveys.version:
            self._task_lists.clear()
        list_key = sources, key.settings, setup.plan.tasks is None
        if list_key not in self._task_lists:
            self._task_lists[list_key] = {task.path: task for task in setup.list_tasks(sources, self.surveys.of)}
        self._task_lists_version = self.surveys.version
        return JobState(setup, files, self._task_lists[list_key])

    def _says_configs(self, key: JobKey) -> bool:
        return bool(self.job(key._replace(config=None, lone_overlay=None, outsider=None)).setup.plan.configs)

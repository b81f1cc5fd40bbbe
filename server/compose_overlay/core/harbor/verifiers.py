"""Separate verifiers, each of which gets a Compose project of its own, without overlays."""

from __future__ import annotations

import os

from compose_overlay.core.files import Files
from compose_overlay.core.finding import Report
from compose_overlay.core.task import Environment, Task, read_environment
from compose_overlay.syntax.node import dig, value_of
from compose_overlay.syntax.slot import Slot

TASK_FILE = "docker-compose.yaml"


def is_separate(task: Task, step: Slot | None) -> bool:
    """A step's choice beats the task's."""
    for verifier in filter(None, (step and step.get("verifier"), task.config.get("verifier"))):
        if mode := verifier.get("environment_mode"):
            return bool(mode.value == "separate")
        if verifier.get("environment"):
            return True
    return False


def verifier_projects(task: Task, files: Files, report: Report) -> list[tuple[str, Environment]]:
    """The folder and settings of each separate verifier that has a Compose file."""

    def has(subfolder: str, name: str) -> bool:
        return files.kind(os.path.join(task.folder, subfolder, name)) is not None

    projects: dict[str, Environment] = {}
    for step in task.steps or (None,):
        if not is_separate(task, step):
            continue
        levels = [(task.config.dig("verifier", "environment"), "tests")]
        if step:
            levels.insert(
                0,
                (step.dig("verifier", "environment"), os.path.join("steps", value_of(dig(step.node, "name")), "tests")),
            )
        own = (
            f
            for table, f in levels
            if (table and table.truthy("docker_image")) or has(f, "Dockerfile") or has(f, TASK_FILE)
        )
        subfolder = next(own, "environment")
        if has(subfolder, TASK_FILE) and subfolder not in projects:
            table = next((table for table, _ in levels if table), None)
            projects[subfolder] = read_environment(table, report, whole_cpus=False) if table else task.environment
    return list(projects.items())

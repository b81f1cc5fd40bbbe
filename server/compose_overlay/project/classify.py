"""What kind of file this is, judged by its path and content."""

from __future__ import annotations

import os
import re
from typing import Literal

from compose_overlay.core.files import Files, read_quietly
from compose_overlay.core.stack import COMPOSE_NAMES, OVERRIDE_NAMES
from compose_overlay.project.discovery import YAML_SUFFIXES
from compose_overlay.syntax.node import EMPTY, Map, as_map, dig, items_of
from compose_overlay.syntax.source import Source
from compose_overlay.syntax.yaml import parse_yaml

Runtime = Literal["gym", "harbor"]
_JOB_KEYS = frozenset(
    [
        "job_name",
        "jobs_dir",
        "n_attempts",
        "n_concurrent_trials",
        "extra_docker_compose",
        "extra_instruction_paths",
        "trial_name",
    ]
)
_MAY_BE_CONFIG = re.compile(rf"compose_overlay|agents|datasets|{'|'.join(_JOB_KEYS)}")
_LARGEST_CONFIG = 256 * 1024
_SERVICES = re.compile(r"""^["']?services["']?[ \t]*:""", re.MULTILINE)
_MAIN = re.compile(r"""^[ \t]+["']?main["']?[ \t]*:""", re.MULTILINE)


def _root(source: Source | None) -> Map:
    documents = parse_yaml(source).documents if source else []
    return as_map(documents[0]) if documents else EMPTY


def config_runtime(files: Files, path: str) -> Runtime | None:
    """Whose run config this plainly is."""
    source = read_quietly(files, path) if path.endswith((*YAML_SUFFIXES, ".json")) else None
    if source is None or len(source.text) > _LARGEST_CONFIG or not _MAY_BE_CONFIG.search(source.text):
        return None
    root = _root(source)
    if "compose_overlay" in source.text and root.fields.keys() & {"harbor_environment_server", "compose_overlay"}:
        return "gym"
    has_tasks = any(
        dig(item, "path") or dig(item, "task_names")
        for key in ("datasets", "tasks")
        for item in items_of(root.get(key))
    )
    has_agents = any(dig(item, "name") or dig(item, "import_path") for item in items_of(root.get("agents")))
    signs = (
        has_agents and (has_tasks or root.get("datasets") or root.get("environment")),
        dig(root, "environment", "extra_docker_compose"),
        len(root.fields.keys() & {*_JOB_KEYS, "agents", "datasets"}) > 1,
    )
    return "harbor" if any(signs) and "services" not in root.fields else None


def named_config_runtime(files: Files, path: str, target: str | None) -> Runtime:
    """The same for a file that the user named as a config, which may be a mere layer of one."""
    keys = _root(read_quietly(files, path)).fields.keys()
    if keys & {"harbor_environment_server", "config_paths", "sandbox", "builds"}:
        return "gym"
    harbor_keys = {*_JOB_KEYS, "agents", "agent", "datasets", "tasks", "environment", "extra_instructions"}
    return "harbor" if keys & harbor_keys or path.endswith(".json") or target == "harbor" else "gym"


def has_services(files: Files, path: str) -> bool:
    source = read_quietly(files, path) if path.endswith(YAML_SUFFIXES) else None
    return (
        source is not None
        and "services" in source.text
        and ("services" in _root(source).fields or bool(_SERVICES.search(source.text)))
    )


def looks_like_overlay(files: Files, path: str) -> bool:
    """It has `services.main`, and not one of Compose's own file names."""
    if os.path.basename(path) in (*COMPOSE_NAMES, *OVERRIDE_NAMES) or not has_services(files, path):
        return False
    source = files.read(path)
    is_half_typed = parse_yaml(source).fault is not None and _MAIN.search(source.text) is not None
    return is_half_typed or dig(_root(source), "services", "main") is not None

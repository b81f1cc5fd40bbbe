"""What the rest of the program needs to know about a runtime."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from compose_overlay.core.files import Files
from compose_overlay.core.job import Job
from compose_overlay.core.mcp import HeaderCheck
from compose_overlay.core.merge import MergeRules
from compose_overlay.core.prompt import PromptRules
from compose_overlay.core.stack import Stack
from compose_overlay.syntax.node import Map, Path


class Target(NamedTuple):
    name: str
    label: str
    assemble: Callable[[Job, str | None, Files], Stack]  # load and merge, for a task folder or none
    check: Callable[[Stack], Map | None]  # report everything else, and return the document that would run
    merge_rules: MergeRules
    accepts_key: Callable[[Path], bool]
    accepts_value: Callable[[Path, str], bool]  # of those that the field table suggests
    tags_in_task_file: bool
    prompt_rules: PromptRules
    check_mcp_headers: HeaderCheck | None
    on_bad_mcp_entry: str
    # What a dataset is
    search_depth: int | None
    follows_links: bool
    needs_unique_names: bool

"""Harbor's job and trial configs, in YAML or JSON."""

from __future__ import annotations

import json

from compose_overlay.core import fixes, rules
from compose_overlay.core.fields import Field
from compose_overlay.core.fields.shape import NULL, ONLY_INTEGER, PATH, TEXT, TEXT_LIST, list_of, named, record, usually
from compose_overlay.core.finding import Related
from compose_overlay.core.job import Agent, FileRef, Variable
from compose_overlay.core.mcp import MCP_ENTRY
from compose_overlay.core.reader import Reader
from compose_overlay.core.wording import code, did_you_mean, nearest
from compose_overlay.project.config_checks import ConfigContext, conforms, layered
from compose_overlay.project.plan import Plan, TaskSource
from compose_overlay.syntax.node import EMPTY, Map, Node, as_map, dig, items_of, string_of, value_of
from compose_overlay.syntax.slot import Slot

_AGENT = record(
    name=(TEXT | NULL)("The agent to run."),
    kwargs=record(prompt_template_path=(PATH | NULL)("A Jinja template that wraps the instruction."))(
        "Options for the agent."
    ),
    mcp_servers=list_of(MCP_ENTRY)("MCP entries for this agent; one with a task's name replaces the task's."),
)
_TASK = record(path=(PATH | NULL)("A task's folder."))
HARBOR_CONFIG = record(
    environment=record(
        type=(usually("docker") | NULL)("The runtime; only `docker` is predicted."),
        extra_docker_compose=list_of(PATH)("Compose files to merge onto every task, in order."),
        env=named(TEXT)("Variables for Compose files and for `main`."),
        kwargs=record()("Options for the runtime, such as `auto_mounting`."),
    )("How each task's containers are run."),
    agents=list_of(_AGENT)("The agents to run on every task."),
    agent=_AGENT("A trial's agent."),
    datasets=list_of(
        record(
            path=(PATH | NULL)("A folder whose direct children are tasks."),
            task_names=(TEXT_LIST | NULL)("Shell patterns for the tasks to run."),
            exclude_task_names=(TEXT_LIST | NULL)("Shell patterns for the tasks to leave out."),
            n_tasks=(ONLY_INTEGER | TEXT | NULL)("The most tasks to run."),
        )
    )("Folders of tasks."),
    tasks=list_of(_TASK)("Single tasks."),
    task=_TASK("A trial's task."),
    extra_instruction_paths=list_of(PATH)("Files to append to every instruction."),
    extra_instructions=TEXT_LIST("Text to append to every instruction, after the files."),
)
_APPENDED = {
    ("agents",),
    ("datasets",),
    ("tasks",),
    ("extra_instruction_paths",),
    ("extra_instructions",),
    ("environment", "extra_docker_compose"),
}
_HOMES = {
    "extra_docker_compose": "under `environment`",
    "prompt_template_path": "under an agent's `kwargs`",
    "mcp_servers": "directly under an agent",
    "extra_instructions": "at the top level",
    "extra_instruction_paths": "at the top level",
    "task_names": "under a dataset",
    "exclude_task_names": "under a dataset",
}
# Real keys that merely look like one of ours.
_LOOKALIKES = frozenset(["user_agent", "env", "name", "model_name", "registry_path", "import_path"])


class _LastKeyWins(Reader):
    def repeated(self, key: Node, first: Node) -> None:
        problem, outcome = (
            f"This key is already set on line {first.line + 1}",
            "Harbor silently drops the earlier value",
        )
        self.report.warn(
            rules.DUPLICATE_KEY, key, problem, "Keep one", outcome=outcome, related=[Related(first, "dropped")]
        )


def read_harbor_configs(context: ConfigContext, configs: list[FileRef]) -> Plan:
    context.report.refusal = "Harbor refuses the job before any trial starts"
    merged: Node = EMPTY
    for config in configs:
        merged = layered(merged, _load(context, config), _APPENDED)
    root = Slot.root(merged)
    environment = as_map(dig(merged, "environment"))
    named_files = items_of(environment.get("extra_docker_compose"))
    overlays = tuple(filter(None, map(context.locate, named_files)))
    agents = root.items_of("agents") or [agent for agent in [root.get("agent")] if agent]
    extra_files = filter(None, map(context.locate, items_of(dig(merged, "extra_instruction_paths"))))
    return Plan(
        target="harbor",
        configs=tuple(configs),
        tasks=_tasks(context, root),
        overlays=overlays if environment.get("extra_docker_compose") else None,
        agents=tuple(_agent(context, agent) for agent in agents) or None,
        extra_instructions=(*extra_files, *(item.value for item in root.items_of("extra_instructions"))) or None,
        variables={
            str(e.name): Variable(e.value, "the job's `environment.env`", span=e.key)
            for e in Slot.root(environment).entries_of("env")
        },
        environment=environment,
        incomplete=len(overlays) < len(named_files),
    )


def _load(context: ConfigContext, file: FileRef) -> Map:
    root = Slot.root(context.load(file, _LastKeyWins(context.report)))
    source = root.node.source
    if file.path.endswith(".json") and source.path:
        try:
            json.loads("\ufeff" * source.has_bom + source.text)
        except json.JSONDecodeError as error:
            problem = (
                "This file starts with a byte order mark" if source.has_bom else f"This is not valid JSON: {error.msg}"
            )
            context.report.error(rules.INVALID_CONFIG, source.line_span(error.lineno - 1), problem)
    _warn_of_dropped_keys(context, root, HARBOR_CONFIG)
    return as_map(conforms(context.report, rules.INVALID_CONFIG, root, HARBOR_CONFIG))


def _warn_of_dropped_keys(context: ConfigContext, slot: Slot, field: Field) -> None:
    """Only about keys that shape the stack or the prompt, so that a newer Harbor's other keys raise no alarm."""
    for child in slot.items() + slot.entries():
        if child_field := field.child(child.name):
            if not child_field.judged_elsewhere:
                _warn_of_dropped_keys(context, child, child_field)
            continue
        meant = None if child.name in (*_LOOKALIKES, *_HOMES) else nearest(child.name, field.keys or ())
        home = "under `environment`" if child.path == ("env",) else _HOMES.get(child.name)
        if meant or home:
            advice = did_you_mean(meant, f"It belongs {home}")
            problem, outcome = f"Harbor has no key {code(child.name)} here", "It drops the key without a word"
            context.report.warn(
                rules.MISPLACED_KEY,
                child.key,
                problem,
                advice,
                outcome=outcome,
                fix=fixes.respell(child.key, child.name, meant),
            )


def _agent(context: ConfigContext, agent: Slot) -> Agent:
    template = dig(agent.node, "kwargs", "prompt_template_path")
    if template and string_of(template) and value_of(dig(agent.node, "name")) == "terminus-2":
        context.report.error(
            rules.INVALID_CONFIG,
            template,
            "The agent `terminus-2` takes no prompt template",
            "Use `extra_instructions`",
        )
    return Agent(
        context.locate(template, expands_home=False) if template else None,
        tuple(items_of(dig(agent.node, "mcp_servers"))),
    )


def _tasks(context: ConfigContext, root: Slot) -> tuple[TaskSource, ...] | None:
    sources = []
    for entry in filter(None, (*root.items_of("tasks"), root.get("task"), *root.items_of("datasets"))):
        path = entry.get("path")
        is_remote = any(entry.truthy(name) for name in ("git_url", "repo"))
        if path and not is_remote and (folder := context.locate(path.node)):
            include, exclude = (
                tuple(item.value for item in entry.items_of(name)) for name in ("task_names", "exclude_task_names")
            )
            limit = value_of(dig(entry.node, "n_tasks"))
            sources.append(TaskSource(folder.path, True, include, exclude, limit if isinstance(limit, int) else None))
    return tuple(sources) or None

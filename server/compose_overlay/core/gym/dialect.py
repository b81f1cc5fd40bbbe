"""How Gym reads a Compose file: YAML 1.1, as PyYAML's safe loader does, plus the two tags in an overlay."""

from __future__ import annotations

import re
from bisect import bisect_right
from typing import Any

from compose_overlay.core import edits, fixes, rules
from compose_overlay.core.fields import is_extension
from compose_overlay.core.finding import Fix, Related, Report
from compose_overlay.core.reader import Reader
from compose_overlay.core.wording import code, kind_of
from compose_overlay.syntax.node import (
    FLOW,
    OVERRIDE,
    PLAIN,
    RESET,
    Map,
    Node,
    Path,
    Scalar,
    Seq,
    is_truthy,
    new_map,
    walk,
)
from compose_overlay.syntax.source import Span
from compose_overlay.syntax.yaml import Tree

_ANCHOR_NAME = re.compile(r"[A-Za-z0-9_-]+")
_ODD_IN_FLOW = re.compile(r"[\[{,]\s*:|:[,\]}]|\?")
_TABS = re.compile(r"\t+")
_COMMENT = re.compile(r"(?:^|\s)#")


class GymReader(Reader):
    checks_spelling = True

    def __init__(self, report: Report, is_overlay: bool) -> None:
        super().__init__(report)
        self.is_overlay = is_overlay

    def load(self, tree: Tree) -> Map:
        """The best mapping that the file gives; `failed` says whether it can be trusted."""
        if not self.syntax_ok(tree):
            self.report.muted.add(tree.source.path)
        if len(tree.documents) > 1:
            self.refuse(tree.document_starts[1], "Gym reads only one YAML document from a file", "Remove this `---`")
        self._check_anchors(tree)
        root = tree.documents[0] if tree.documents else new_map(tree.source.top(), {})
        if "\t" in tree.source.text:
            self._check_tabs(root)
        if _ODD_IN_FLOW.search(tree.source.text):
            self._check_flow_scalars(root)
        document = self.read(root)
        if not isinstance(document, Map) or document.tag == RESET:
            if document.tag == RESET or is_truthy(document):
                self.failed = True
                found = "`!reset`" if document.tag == RESET else kind_of(document)
                self.report.error(rules.BAD_SHAPE, document, f"A Compose file must be a mapping, but this is {found}")
            return new_map(tree.source.top(), {})
        if not self.is_overlay:
            return document
        kept = [name for name in document.fields if not is_extension(name)]
        return new_map(document, {str(n): document.fields[n] for n in kept}, {str(n): document.key(n) for n in kept})

    def plain(self, text: str) -> Any:
        if text in ("=", "<<"):
            raise ValueError(text)
        return super().plain(text)

    def custom_tag(self, node: Node, path: Path) -> Node:
        if node.tag not in (RESET, OVERRIDE):
            self.unknown_tag(node)
            self.report.partial = True
            return node.with_tag(RESET)  # whatever it was meant to do, say no more about its value
        if not self.is_overlay:
            problem = f"Gym understands {code(node.tag)} only in an overlay, and cannot parse it in a task's own file"
            fix = fixes.untag(node) if node.tag == OVERRIDE else None
            advice = "Remove the tag" if fix else "Remove the key"
            self.report.error(rules.TAG_IN_TASK_FILE, node.tag_span(), problem, advice, fix=fix)
        return node if node.tag == RESET else self.as_text(node, path).with_tag(OVERRIDE)

    def key_name(self, key: Scalar, typed: Scalar) -> Any:
        return RESET if key.tag == RESET else typed.value

    def repeated(self, key: Node, first: Node) -> None:
        problem, outcome = f"This key is already set on line {first.line + 1}", "Gym silently drops the earlier value"
        self.report.warn(
            rules.DUPLICATE_KEY, key, problem, "Keep one", outcome=outcome, related=[Related(first, "dropped")]
        )

    def _mapping(self, node: Map, path: Path) -> Map:
        mapping = super()._mapping(node, path)
        if not node.marks & FLOW:
            return mapping
        # In `{A:}` Gym's reader ends the key at the colon.
        names = {n: n[:-1] if isinstance(n, str) and mapping.key(n).text[-1:] == ":" else n for n in mapping.fields}
        fields = {new: mapping.fields[old] for old, new in names.items()}
        return Map(
            node.source, node.start, node.end, fields, {new: mapping.key(old) for old, new in names.items()}, node.marks
        )

    def _check_anchors(self, tree: Tree) -> None:
        seen = set()
        for name, _ in tree.anchors:
            if not _ANCHOR_NAME.fullmatch(name.text):
                self.report.error(
                    rules.YAML_SYNTAX, name, "Gym allows only letters, digits, `_` and `-` in an anchor's name"
                )
            elif name.text in seen:
                self.report.error(rules.YAML_SYNTAX, name, "Gym does not allow an anchor's name twice", "Rename one")
            seen.add(name.text)

    def _check_tabs(self, root: Node) -> None:
        """Gym's reader takes a tab only in quotes, in a block scalar or in a comment."""
        source = root.source
        nodes = (node for _, key, value in walk(root) for node in (key, value))
        quoted = sorted((n.start, n.end) for n in nodes if isinstance(n, Scalar) and not n.marks & PLAIN)

        def end_of_quote_before(offset: int) -> int:
            index = bisect_right(quoted, (offset, len(source.text)))
            return quoted[index - 1][1] if index else 0

        line_done = -1
        for tabs in _TABS.finditer(source.text):
            line, quote_end = source.position(tabs.start())[0], end_of_quote_before(tabs.start())
            if line == line_done or tabs.start() < quote_end:
                continue
            line_done = line
            if not _COMMENT.search(source.text[max(quote_end, source.line_start(line)) : tabs.start()]):
                at = Span(source, *tabs.span())
                fix = Fix("Replace the tab with a space", (edits.replace(at, " "),))
                self.report.error(
                    rules.YAML_SYNTAX, at, "Gym's YAML reader does not take a tab here", "Use a space", fix=fix
                )

    def _check_flow_scalars(self, root: Node) -> None:
        for _, _, container in walk(root):
            if not container.marks & FLOW or not isinstance(container, Seq | Map):
                continue
            for node in container.items if isinstance(container, Seq) else container.written or ():
                if isinstance(node, Scalar) and node.marks & PLAIN and ("?" in node.value or node.value[:1] == ":"):
                    problem = "Inside brackets, Gym's YAML reader takes `?`, or a leading `:`, only in quotes"
                    self.report.error(rules.YAML_SYNTAX, node, problem, "Quote it", fix=fixes.quote_scalar(node))

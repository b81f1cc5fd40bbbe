"""Which text counts as a credential."""

from __future__ import annotations

import re
from functools import lru_cache

from compose_overlay.syntax.cursor import cursor_at
from compose_overlay.syntax.node import MASK, Path
from compose_overlay.syntax.source import Source, Span, per_source

_WORDS = (
    r"KEY|SECRET|TOKEN(?!S|IZER)|(?:API|ACCESS)[_-]?TOKENS|PASSW|PASSPHRASE|(?<!BY)(?<!COM)PASS(?![A-Z])|PWD(?![A-Z])"
    r"|CREDENTIAL|AUTH(?!OR(?!I))|COOKIE"
)
_CREDENTIAL = re.compile(_WORDS, re.IGNORECASE)
# People leave `/` and `@` unescaped in a password. Digits before a `/` are a port.
_URL_PASSWORD = re.compile(r"://[^/\s:@]*+:((?:(?!\d+/)\S{0,128}[/@])?[^/\s@]++)@")
# `NAME=`, `--name `, a header or a JSON key, and an `environment` entry with something else for its `=`.
_NAMED_IN_TEXT = re.compile(
    r"""(?<![\w.-])(?:([\w.-]++)=|(--[\w-]++)\s++(?!-)|([\w-]++)(?::\s*+(?:Bearer|Basic)\s++|["']:\s*+|:\s++)"""
    r"""|^([A-Z0-9_]++)[:\s]\s*+)"""
)
_FLAG_ITEM = re.compile(r"""\s*+-\s++["']?(--?[\w-]++)["']?\s*+(?:#.*)?""")
_OPEN_URL_PASSWORD = re.compile(r"://[^/\s:@]*+:[^\s@]*+$")
_VALUE_IN_TEXT = re.compile(r""""[^"]*+"?|'[^']*+'?|[^\s"']++""")
# A name and whatever hands it a value in YAML, TOML, `${NAME:-default}` or a command, well formed or not.
_NAMED_ON_LINE = re.compile(
    r"""(?<![\w.-])(?:([\w.-]++)["']?\s*+(?::?[-=?+]|:(?!//))|(--[\w-]++|[A-Z_]{4,}+)["']?[\s,])\s*+"""
)
_ONLY_REFERENCE = re.compile(
    r"""["']?(?:\w+ )?\$\{?\w++(?::?[-?])?\}?["']?\s*|(?:!reset|!override)?\s*(?:null|\[\]|\{\})?\s*"""
)
_BLOCK_KEY = re.compile(r"""^([ \t-]*+)["']?([\w.-]++)["']?:""", re.MULTILINE)
_ENV_NAME = re.compile(r"\s*+(?:export\s++)?[\w.-]++\s*+=")
# Under these keys a name is a service or resource, so `auth:` there hides nothing.
_NAMING_SECTIONS = frozenset(["services", "depends_on", "networks", "volumes", "secrets", "configs", "models"])


@lru_cache(maxsize=4096)
def is_credential_name(name: str) -> bool:
    return _CREDENTIAL.search(name) is not None


def is_credential_key(parent: object, name: object) -> bool:
    return isinstance(name, str) and is_credential_name(name) and name != "secrets" and parent not in _NAMING_SECTIONS


def is_credential_path(path: Path) -> bool:
    """Whether the value at `path` stands under a credential-like name."""
    return any(map(is_credential_key, (None, *path), path))


def mask_text(text: str) -> str:
    """Hide URL passwords, and what follows `TOKEN=` or `--token`, inside one value."""
    if "@" not in text and not _CREDENTIAL.search(text):
        return text
    ranges = [match.span(1) for match in _URL_PASSWORD.finditer(text)]
    for named in _NAMED_IN_TEXT.finditer(text):
        if is_credential_name(named[named.lastindex or 0]) and (value := _VALUE_IN_TEXT.match(text, named.end())):
            ranges.append(value.span())
    shown, offset = [], 0
    for start, end in sorted(ranges):
        if start >= offset and not _ONLY_REFERENCE.fullmatch(text, start, end):
            shown += [text[offset:start], MASK]
            offset = end
    return "".join([*shown, text[offset:]])


@per_source
def _lines_under_credentials(source: Source) -> set[int]:
    """Those of a block that is indented under a credential-like key."""
    hidden: set[int] = set()
    for key in _BLOCK_KEY.finditer(source.text):
        line = source.position(key.start())[0]
        if line in hidden or not is_credential_name(key[2]):
            continue
        block = []
        for below in range(line + 1, len(source.line_starts)):
            text = source.line(below)
            content = text.lstrip()
            if content and len(text) - len(content) + content.startswith("-") <= len(key[1]):
                break
            block += [below] if content else []
        if block and is_credential_path((*cursor_at(source, key.start(2)).path[-1:], key[2])):
            hidden.update(block)
    return hidden


def secret_column(source: Source, line: int) -> int | None:
    """The column from which a source line must not be shown. It errs towards hiding, since the line may be broken."""
    text = source.line(line)
    indent = len(text) - len(text.lstrip())
    if source.is_secret:
        # Inside a quoted value of several lines, even what looks like a name is part of a secret.
        before = source.text[: source.line_start(line)]
        lead = None if before.count('"') % 2 or before.count("'") % 2 else _ENV_NAME.match(text)
        return lead.end() if lead and text[lead.end() :].strip("= ") else indent
    if line in _lines_under_credentials(source):
        return indent
    if _follows_credential_flag(source, line) and not _ONLY_REFERENCE.fullmatch(text[indent + 1 :].strip()):
        return indent + 2
    columns = [match.start(1) for match in _URL_PASSWORD.finditer(text)]
    for named in _NAMED_ON_LINE.finditer(text):
        name = named[named.lastindex or 0]
        if name == "secrets" or not is_credential_name(name) or _ONLY_REFERENCE.fullmatch(text, named.end()):
            continue
        if not (text.startswith(("{", "/"), named.end()) and _names_a_resource(source, line, named.start())):
            columns.append(named.end())
            break
    return min(columns, default=None)


def _names_a_resource(source: Source, line: int, column: int) -> bool:
    """Such as the service in `keycloak: {...}`, or the volume in `keys:/keys`."""
    path = cursor_at(source, source.line_start(line) + column).path
    return next((step for step in reversed(path) if isinstance(step, str)), None) in _NAMING_SECTIONS


def _follows_credential_flag(source: Source, line: int) -> bool:
    flag = _FLAG_ITEM.fullmatch(source.line(line - 1)) if line and source.line(line).lstrip().startswith("-") else None
    return flag is not None and is_credential_name(flag[1])


def stands_for_credential(source: Source, offset: int) -> bool:
    """Whether the variable at `offset` may be the value of a credential that its line, or the item above, names."""
    line = source.position(offset)[0]
    before = source.text[max(source.line_start(line), offset - 200) : offset]
    return bool(_CREDENTIAL.search(before) or _OPEN_URL_PASSWORD.search(before)) or _follows_credential_flag(
        source, line
    )


def is_secret_span(span: Span) -> bool:
    line, column = span.source.position(span.start)
    hidden_from = secret_column(span.source, line)
    return hidden_from is not None and column + span.end - span.start > hidden_from

"""Which places in a file must not be shown. These err towards hiding."""

from __future__ import annotations

from compose_overlay.core.secrets.aliases import shared_column
from compose_overlay.core.secrets.lines import follows_credential_name, named_column, reaches
from compose_overlay.syntax.source import Source, Span


def secret_column(source: Source, line: int) -> int | None:
    """The column from which a source line is hidden."""
    columns = (named_column(source, line), shared_column(source, line))
    return min((column for column in columns if column is not None), default=None)


def is_secret_span(span: Span) -> bool:
    return reaches(span, secret_column(span.source, span.line))


def stands_for_credential(source: Source, offset: int) -> bool:
    """Whether the variable at `offset` may be the value of a credential."""
    return follows_credential_name(source, offset) or shared_column(source, source.position(offset)[0]) is not None

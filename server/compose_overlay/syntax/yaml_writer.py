"""Python values as YAML text that every reader takes the same way."""

from __future__ import annotations

import json
import math
import re
from typing import Any

_SAFE_PLAIN = re.compile(r"[A-Za-z_/][\w./@=+-]*(?::[\w./@=+-]+)*", re.ASCII)
_WORDS = frozenset(["null", "true", "false", "yes", "no", "on", "off", "y", "n"])
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]")


def quoted(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False))


def scalar_text(value: Any) -> str:
    if isinstance(value, str):
        return value if _SAFE_PLAIN.fullmatch(value) and value.lower() not in _WORDS else quoted(value)
    if isinstance(value, float):
        if not math.isfinite(value):
            return repr(value).replace("inf", ".inf").replace("nan", ".nan")
        return re.sub(r"^(-?\d+)e", r"\1.0e", repr(value))
    if value is None or isinstance(value, int):
        return json.dumps(value)
    return quoted(str(value))

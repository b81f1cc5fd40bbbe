"""How YAML readers type an unquoted scalar."""

from __future__ import annotations

import datetime
import re
from typing import Any

_NULLS = frozenset(["", "~", "null", "Null", "NULL"])
_BOOLEANS = {
    spelling: value
    for words, value in ((("true", "yes", "on"), True), (("false", "no", "off"), False))
    for word in words
    for spelling in (word, word.capitalize(), word.upper())
}
_SPECIAL_FLOAT = re.compile(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")
_INTEGER_1_1 = re.compile(r"[-+]?(?:0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*(?::[0-5]?[0-9])*)")
_FLOAT_1_1 = re.compile(
    r"(?:[-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)(?:[eE][-+][0-9]+)?|[-+]?[0-9][0-9_]*(?::[0-5]?[0-9])+\.[0-9_]*"
)
_DATE = re.compile(r"([0-9]{4})-([0-9][0-9]?)-([0-9][0-9]?)")
_TIME = re.compile(
    r"(?:[Tt]|[ \t]+)([0-9][0-9]?):([0-9]{2}):([0-9]{2})(?:\.([0-9]*))?"
    r"(?:[ \t]*(?:(Z)|([-+])([0-9][0-9]?)(?::([0-9]{2}))?))?"
)
_INTEGER_GO = re.compile(r"[-+]?(?:0[bB][01]+|0[xX][0-9a-fA-F]+|0[oO]?[0-7]+|0|[1-9][0-9]*)")
_FLOAT_GO = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_LONGEST_NUMBER = 1000


def yaml_1_1(text: str) -> Any:
    """The value under YAML 1.1. Raises ValueError for what looks like a date or number but cannot be one."""
    if text in _NULLS:
        return None
    if text in _BOOLEANS:
        return _BOOLEANS[text]
    if len(text) > _LONGEST_NUMBER:
        return text
    if _INTEGER_1_1.fullmatch(text):
        return _base_60(text, int) if ":" in text else _integer(text.replace("_", ""))
    if _FLOAT_1_1.fullmatch(text):
        return _base_60(text, float)
    if _SPECIAL_FLOAT.fullmatch(text):
        return float(text.replace(".", ""))
    return _timestamp(text, short_dates=False)


def yaml_go(text: str) -> Any:
    """The value as Go's YAML library reads it, which is close to YAML 1.2."""
    if text in _NULLS:
        return None
    if text in _BOOLEANS and text.lower() in ("true", "false"):
        return _BOOLEANS[text]
    if len(text) > _LONGEST_NUMBER:
        return text
    digits = text.replace("_", "")
    if _INTEGER_GO.fullmatch(digits) and -(2**63) <= (number := _integer(digits)) < 2**64:
        return number
    if _FLOAT_GO.fullmatch(digits) and abs(float(digits)) != float("inf"):
        return float(digits)
    if _SPECIAL_FLOAT.fullmatch(text):
        return float(text.replace(".", ""))
    try:
        return _timestamp(text, short_dates=True)
    except ValueError:
        return text


def _integer(digits: str) -> int:
    unsigned = digits.lstrip("+-")
    return int(digits, 8 if unsigned[0] == "0" and unsigned.isdigit() else 0)


def _base_60(text: str, number: type[int] | type[float]) -> float:
    total = number(0)
    for part in text.replace("_", "").lstrip("+-").split(":"):
        total = total * 60 + number(part)
    return -total if text[0] == "-" else total


def _timestamp(text: str, short_dates: bool) -> Any:
    date = _DATE.match(text)
    if date is None:
        return text
    year, month, day = map(int, date.groups())
    if date.end() == len(text):
        return datetime.date(year, month, day) if short_dates or len(text) == 10 else text
    time = _TIME.fullmatch(text, date.end())
    if time is None:
        return text
    hour, minute, second, fraction, utc, sign, zone_hours, zone_minutes = time.groups()
    zone = datetime.UTC if utc else None
    if sign:
        shift = datetime.timedelta(hours=int(zone_hours), minutes=int(zone_minutes or 0))
        zone = datetime.timezone(-shift if sign == "-" else shift)
    microsecond = int((fraction or "")[:6].ljust(6, "0"))
    return datetime.datetime(year, month, day, int(hour), int(minute), int(second), microsecond, zone)

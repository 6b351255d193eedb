"""Timestamps and durations, exact to the nanosecond."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from allocator.cel import cost
from allocator.cel.errors import EvaluationError
from allocator.cel.library.conversions import conversion_error
from allocator.cel.library.operators import RELATIONS, quotient
from allocator.cel.library.overload import Overload, function, method
from allocator.cel.values import MAX_INT, MIN_INT, Opaque, checked_int

_SECOND = 10**9
_UNITS = {"ns": 1, "us": 10**3, "\u00b5s": 10**3, "\u03bcs": 10**3, "ms": 10**6}
_UNITS |= {"s": _SECOND, "m": 60 * _SECOND, "h": 3600 * _SECOND}
_TERM = rf"(?=\.?[0-9])([0-9]*+)\.?([0-9]*+)({'|'.join(_UNITS)})"
_RFC_3339 = r"(\d{4})-(\d\d)-(\d\d)T(\d\d?):(\d\d):(\d\d)(?:[.,](\d+))?(?:Z|([+-])([01]\d|2[0-4]):([0-5]\d|60))"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST_SECOND, _LAST_SECOND = -62135596800, 253402300799
_CYCLE_YEARS, _CYCLE_SECONDS = 400, 146097 * 86400  # After which the calendar repeats.


class Duration(Opaque, frozen=True):
    KIND = "duration"
    nanos: int

    def __bool__(self) -> bool:
        return bool(self.nanos)

    def __str__(self) -> str:
        return f"{Decimal(repr(self.nanos / _SECOND)).normalize():f}s"

    def equals(self, other: object) -> bool:
        return self == other


class Timestamp(Opaque, frozen=True):
    KIND = "timestamp"
    nanos: int
    offset: int = 0  # In seconds. It shows only in the text.

    def __bool__(self) -> bool:
        return self.nanos != _FIRST_SECOND * _SECOND

    def __str__(self) -> str:
        year, moment = _civil(self.nanos // _SECOND + self.offset)
        fraction = f".{self.nanos % _SECOND:09d}".rstrip("0").rstrip(".")
        hours, minutes = divmod(abs(self.offset) // 60, 60)
        zone = f"{'-' if self.offset < 0 else '+'}{hours:02d}:{minutes:02d}" if self.offset else "Z"
        return f"{year:04d}-{moment:%m-%dT%H:%M:%S}{fraction}{zone}"

    def equals(self, other: object) -> bool:
        return isinstance(other, Timestamp) and self.nanos == other.nanos


def _civil(seconds: int) -> tuple[int, datetime]:
    """The year, and the same moment in a year like it that `datetime` can hold."""
    cycles, rest = divmod(seconds, _CYCLE_SECONDS)
    moment = _EPOCH + timedelta(seconds=rest)
    return moment.year + cycles * _CYCLE_YEARS, moment


def _timestamp(nanos: int, offset: int = 0) -> Timestamp:
    if not _FIRST_SECOND <= nanos // _SECOND <= _LAST_SECOND:
        raise EvaluationError("timestamp overflow")
    return Timestamp(nanos, offset)


def _parse_timestamp(text: str) -> Timestamp:
    if not (parts := re.fullmatch(_RFC_3339, text, re.ASCII)):
        raise conversion_error(text, "timestamp")
    year, month, day, hour, minute, second = map(int, parts.groups()[:6])
    try:
        moment = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
    except ValueError:
        raise conversion_error(text, "timestamp") from None
    offset = int(f"{parts[8]}1") * (int(parts[9]) * 3600 + int(parts[10]) * 60) if parts[8] else 0
    seconds = (moment - _EPOCH) // timedelta(seconds=1) - offset
    return _timestamp(seconds * _SECOND + int((parts[7] or "")[:9].ljust(9, "0")), offset)


def _parse_duration(text: str) -> Duration:
    if len(text) > 1000 or not re.fullmatch(rf"[+-]?(?:0|(?:{_TERM})+)", text):
        raise conversion_error(text, "duration")
    terms = re.findall(_TERM, text)
    size = sum(int(whole + fraction) * _UNITS[unit] // 10 ** len(fraction) for whole, fraction, unit in terms)
    if not MIN_INT <= (nanos := -size if text[0] == "-" else size) <= MAX_INT:
        raise conversion_error(text, "duration")
    return Duration(nanos)


def _zone_offset(zone: str, seconds: int) -> int:
    if fixed := re.fullmatch(r"([+-]?\d{1,9}):([+-]?\d{1,9})", zone, re.ASCII):
        return int(fixed[1]) * 3600 + int(fixed[2]) * (-60 if zone[0] == "-" else 60)
    if zone in ("", "UTC", "Local"):
        return 0
    moment = _EPOCH + timedelta(seconds=min(max(seconds, _FIRST_SECOND + 86400), _LAST_SECOND - 86400))
    try:
        offset = moment.astimezone(ZoneInfo(zone[:64])).utcoffset()
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise EvaluationError(f"unknown time zone {zone[:80]!r}") from None
    return int(offset.total_seconds()) if offset else 0


_FIELDS: dict[str, Callable[[int, datetime], int]] = {
    "getFullYear": lambda year, _: year,
    "getMonth": lambda _, moment: moment.month - 1,
    "getDayOfYear": lambda _, moment: (moment.date() - date(moment.year, 1, 1)).days,
    "getDayOfMonth": lambda _, moment: moment.day - 1,
    "getDate": lambda _, moment: moment.day,
    "getDayOfWeek": lambda _, moment: moment.isoweekday() % 7,
    "getHours": lambda _, moment: moment.hour,
    "getMinutes": lambda _, moment: moment.minute,
    "getSeconds": lambda _, moment: moment.second,
    "getMilliseconds": lambda _, moment: moment.microsecond // 1000,
}


def _field_getters(name: str) -> Iterator[Overload]:
    def get(timestamp: Timestamp, zone: str = "") -> int:
        seconds, nanos = divmod(timestamp.nanos, _SECOND)
        year, moment = _civil(seconds + _zone_offset(zone, seconds))
        return _FIELDS[name](year, moment.replace(microsecond=nanos // 1000))

    yield method(name, "timestamp", get)
    yield method(name, "timestamp string", get, lambda *_: 50)  # A zone may have to be read from disk.


def _total(name: str, unit: str) -> Overload:
    return method(name, "duration", lambda duration: quotient(duration.nanos, _UNITS[unit]))


def _relation(name: str, kind: str) -> Overload:
    return function(name, f"{kind} {kind} -> bool", lambda left, right: RELATIONS[name](left.nanos, right.nanos))


def _difference(left: Duration | Timestamp, right: Duration | Timestamp) -> Duration:
    return Duration(checked_int(left.nanos - right.nanos))


OVERLOADS = [
    function("duration", "string", _parse_duration, cost.scan),
    function("timestamp", "string", _parse_timestamp, cost.scan),
    function("timestamp", "int", lambda seconds: _timestamp(seconds * _SECOND)),
    *(function(kind, kind, lambda value: value) for kind in ("duration", "timestamp")),
    *(function("string", f"{kind} -> string", str) for kind in ("duration", "timestamp")),
    function("int", "duration", lambda duration: duration.nanos),
    function("int", "timestamp", lambda timestamp: timestamp.nanos // _SECOND),
    *(_relation(name, kind) for name in RELATIONS for kind in ("duration", "timestamp")),
    function("_+_", "duration duration", lambda left, right: Duration(checked_int(left.nanos + right.nanos))),
    function("_+_", "timestamp duration", lambda time, span: _timestamp(time.nanos + span.nanos, time.offset)),
    function("_+_", "duration timestamp", lambda span, time: _timestamp(time.nanos + span.nanos, time.offset)),
    function("_-_", "timestamp duration", lambda time, span: _timestamp(time.nanos - span.nanos, time.offset)),
    function("_-_", "duration duration", _difference),
    function("_-_", "timestamp timestamp", _difference),
    *(getter for name in _FIELDS for getter in _field_getters(name)),
    *map(_total, ("getHours", "getMinutes", "getSeconds", "getMilliseconds"), ("h", "m", "s", "ms")),
]

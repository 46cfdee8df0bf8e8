"""Numbers and times as logs and spreadsheets spell them.

`1,234` and `01/02/2024` each have two readings. Other values in the same column usually settle which; if none does,
the import stops and asks.
"""

import math
import re
from datetime import UTC, date, datetime
from typing import Any

from dateutil import parser as date_parser

from det_pipeline.errors import InputError
from det_pipeline.escaping import one_line

_NO_VALUE = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none"})
_TWO_READINGS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = {
    ".": re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?|\d*\.\d*(?:e[-+]?\d+)?"),
    ",": re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?|\d*,\d*(?:e[-+]?\d+)?"),
}
_DIGIT_SPACING = re.compile(r"(?<=\d)[ '’\u00a0\u202f](?=\d{3})")
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(?:\d{4}|\d\d)\b")
_YEAR_FIRST = re.compile(r"20\d\d-?(\d\d)-?\d\d")
# People and JavaScript mean east by GMT+8. dateutil reads it as POSIX does, as west.
_NAME_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC)(?=[-+]\d)")


def has_no_value(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value.strip().lower() in _NO_VALUE)


class Unsettled(str):
    """A value whose reading waits for the rest of its column."""


class NumberColumn:
    def __init__(self, name: str, scale: float = 1, is_whole: bool = False) -> None:
        self.name, self.scale, self.is_whole = name, scale, is_whole
        self.decimal_signs: set[str] = set()

    def read(self, value: Any, where: str) -> float | int | Unsettled:
        if not isinstance(value, str):
            return self._checked(value, value, where)
        text = _DIGIT_SPACING.sub("", value.strip().lower())
        if self.name.endswith(("_ms", "_s")):
            text = text.removesuffix(self.name.rpartition("_")[2]).rstrip()
        if _TWO_READINGS.fullmatch(text):
            return self._checked(re.sub("[.,]", "", text), value, where) if self.is_whole else Unsettled(text)
        for sign, pattern in _GROUPED.items():
            if pattern.fullmatch(text):
                self.decimal_signs.add(sign)
                return self._checked(_with_point(text, sign), value, where)
        return self._checked(text, value, where)

    def settle(self, text: str, where: str) -> float:
        signs = self.decimal_signs or ({"."} if "." in text else set())
        if len(signs) != 1:
            raise InputError(
                f"{where}: {self.name} '{text}' could have a decimal sign or a thousands separator. "
                "Save the column with decimal points and no thousands separators."
            )
        return self._checked(_with_point(text, *signs), text, where)

    def _checked(self, value: Any, given: Any, where: str) -> float | int:
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if not 0 <= number < 2**31 or isinstance(value, bool) or (self.is_whole and not number.is_integer()):
            kind = "a whole number" if self.is_whole else "a number"
            raise InputError(f"{where}: {self.name} is '{one_line(str(given))}'. Give {kind}, 0 or more, or nothing.")
        return int(number) if self.is_whole else number * self.scale


def _with_point(text: str, decimal_sign: str) -> str:
    return text.replace("," if decimal_sign == "." else ".", "").replace(",", ".")


class TimeColumn:
    """Reads to UTC without a zone. A time that names no zone is taken as UTC."""

    def __init__(self, date_order: str | None) -> None:
        self.given_order = date_order
        self.orders: set[str] = set()

    def read(self, value: Any, where: str) -> datetime | Unsettled:
        if isinstance(value, datetime):
            return _utc(value)
        text = value.isoformat() if isinstance(value, date) else str(value).strip()
        if re.fullmatch(r"\d{10}(\d{3}){0,3}(\.\d*)?", text):
            # Seconds since 1970, or milli-, micro- or nanoseconds.
            return _utc(datetime.fromtimestamp(float(text) / 10 ** (len(text.partition(".")[0]) - 10), UTC))
        if found := _DAY_AND_MONTH.match(text):
            first, second = int(found[1]), int(found[3])
            if first > 12 or second > 12 or found[2] == ".":
                self.orders.add("mdy" if second > 12 else "dmy")
            return self._parse(text, where, day_first=False) if first == second else Unsettled(text)
        try:
            return _utc(datetime.fromisoformat(text))
        except (ValueError, OverflowError):
            return self._parse(text, where, day_first=False)

    def learn_order(self, text: str, day: Any) -> None:
        """Take the order from a date in the same row that is written year first, where its month fits one."""
        found, known = _DAY_AND_MONTH.match(text), _YEAR_FIRST.match(str(day))
        if found and known:
            self.orders |= {order for order, at in (("mdy", 1), ("dmy", 3)) if int(found[at]) == int(known[1])}

    def settle(self, text: str, where: str) -> datetime:
        orders = {self.given_order} if self.given_order else self.orders
        if len(orders) != 1:
            raise InputError(
                f"{where}: the timestamp '{text}' could start with the day or with the month. "
                "Pass --date-order dmy or mdy, or write dates as 2024-06-30."
            )
        return self._parse(text, where, day_first="dmy" in orders)

    def _parse(self, text: str, where: str, day_first: bool) -> datetime:
        plain = _NAME_BEFORE_OFFSET.sub("", text)
        try:
            # A text without a year keeps this default's, and is refused below.
            time = date_parser.parse(plain, default=datetime.min, dayfirst=day_first, tzinfos=_known_zone)  # noqa: DTZ901
            if time.year > 1900:
                return _utc(time)
        except (ValueError, OverflowError):
            pass
        raise InputError(f"{where}: cannot read the timestamp '{one_line(text)}'. Write it as 2024-06-30T12:00:00Z.")


def _known_zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError("zone abbreviations are ambiguous")
    return offset


def _utc(time: datetime) -> datetime:
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time

"""Reading and wording times, days and durations. Times are stored in UTC; days are local."""

import re
from datetime import UTC, date, datetime, timedelta

from curator_tui.errors import CuratorError
from curator_tui.model.strings import one_line

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_AMOUNT = (
    r"(\d+(?:\.\d+)?)\s*"
    r"(ms|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)\s*"
)


def now() -> datetime:
    return datetime.now(UTC)


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_time(value: object) -> datetime:
    """Read ISO 8601 in its usual spellings, or Unix time. No zone means UTC."""
    try:
        if isinstance(value, (int, float)) and not isinstance(value, bool):
            return datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
        text = str(value).strip().upper().removesuffix(" UTC")
        if " " in text or text[4:5] != "-":
            text = re.sub(r"^(\d{4})[/.](\d\d)[/.](\d\d)", r"\1-\2-\3", text)
            text = re.sub(r" (?=[+-]\d\d:?\d\d$)", "", text)
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError, OSError):
        raise CuratorError(
            f"'{one_line(str(value), 40)}' is not a time. Write it as 2026-12-25T09:30:00Z."
        ) from None


def today() -> date:
    return now().astimezone().date()


def parse_day(value: object) -> date:
    """Read `2026-12-31`, `today`, `tomorrow`, or a distance such as `3d` or `2w`."""
    text = str(value).strip().lower()
    text = {"today": "0d", "tomorrow": "1d"}.get(text, text)
    if distance := re.fullmatch(r"\+?(\d{1,4}) ?(d|days?|w|weeks?)", text):
        return today() + timedelta(seconds=int(distance[1]) * _UNITS[distance[2][0]])
    try:
        return parse_time(text).date()
    except CuratorError:
        raise CuratorError(
            f"'{one_line(text, 40)}' is not a date. Write 2026-12-31, tomorrow, 3d or 2w."
        ) from None


def parse_duration(value: object) -> float:
    """Seconds in `45min`, `1h 30m` or a bare number of seconds."""
    text = str(value).strip().lower()
    if re.fullmatch(r"\d+(\.\d+)?", text):
        text += "s"
    if len(text) > 40 or not re.fullmatch(f"(?:{_AMOUNT})+", text):
        raise CuratorError(f"'{one_line(text, 40)}' is not a duration. Write 90s, 45min or 2h.")
    seconds = sum(
        float(amount) * _UNITS[unit if unit == "ms" else unit[0]]
        for amount, unit in re.findall(_AMOUNT, text)
    )
    return int(seconds) if seconds == int(seconds) else round(seconds, 3)


def days_ago(days: float) -> str:
    """The stamp of that time. A setting may give more days than the calendar has."""
    return stamp(now() - timedelta(days=min(days, 36500)))


def days_since(time: str) -> float:
    return (now() - parse_time(time)).total_seconds() / _UNITS["d"]


def span(seconds: float) -> str:
    """A length of time in its largest unit: `40s`, `5m`, `3h`, `12d`."""
    for unit in "dhm":
        if seconds >= _UNITS[unit]:
            return f"{int(seconds // _UNITS[unit])}{unit}"
    return f"{max(int(seconds), 0)}s"


def age(time: str) -> str:
    seconds = days_since(time) * _UNITS["d"]
    return "now" if seconds < 60 else span(seconds)


def ago(time: str) -> str:
    return "just now" if (short := age(time)) == "now" else f"{short} ago"

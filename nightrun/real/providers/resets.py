"""Reads the time at which a limit ends from a provider's or an agent's error message."""

import contextlib
import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

MARGIN = 60  # seconds. A time of day is given to the minute, and two clocks never quite agree
_JUST_PAST = timedelta(hours=4)  # "resets 3pm" at five past three is late, and does not mean tomorrow

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_AMERICAN = {"e": "new_york", "c": "chicago", "m": "denver", "p": "los_angeles"}

_CUE = r"(?:reset(?:s|ting)?|try\sagain|retry|available\sagain|regain\saccess)\b"
_AMOUNT = (
    r"(\d{1,9}(?:\.\d+)?) ?(ms|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])"
)
_SPAN = re.compile(rf"(?:{_CUE} (?:in|after):? (?:about |~)?|retrydelay\W+)((?:{_AMOUNT},? ?(?:and )?)+)")
_SECONDS = re.compile(r"(?:resets_in_seconds|retry[-_]after)\W+(\d{1,9})\b")
_STAMP = re.compile(r"(?:limit reached\||resets?_?at\W+)(\d{10})\b")
_MOMENT = re.compile(
    rf"""{_CUE} (?:\ (?:at|on|after))? :?\ (?:(?P<tomorrow>tomorrow)\ |today\ )?
    (?:(?P<weekday>{"|".join(_WEEKDAYS)})[a-z]*,?\ )?
    (?: (?P<iso>\d{{4}}-\d\d-\d\d) [\ t]
      | (?P<before>\d\d?\ )? (?P<month>{"|".join(_MONTHS)})[a-z]*\.?
        (?(before)|\ (?P<day>\d\d?)(?:st|nd|rd|th)?) (?:,?\ (?P<year>\d{{4}}))? ,?\ )?
    (?:at\ )? (?P<hour>\d\d?) (?=:\d\d|\ ?[ap]\.?m) (?::(?P<minute>\d\d))? (?::\d\d(?:\.\d+)?)?
    (?:\ ?(?P<half>[ap])\.?m\b\.?)?
    (?:\ ?\(?(?P<zone>(?:utc|gmt)?[+-]\d\d?(?::?\d\d)?|[a-z]+(?:/[\w+-]+)*))?""",
    re.VERBOSE,
)


def seconds_to_reset(text: str, now: float) -> float:
    """Return the seconds from `now` until the limit ends, or 0 if no end is named or it is past."""
    text = " ".join(text.lower().split())  # a terminal program breaks its lines anywhere
    if spans := _SPAN.findall(text):
        amounts = re.findall(_AMOUNT, spans[-1][0])
        return sum(float(number) * _UNITS.get(unit, _UNITS[unit[0]]) for number, unit in amounts)
    if seconds := _SECONDS.findall(text):
        return float(seconds[-1])
    ends = [float(stamp) for stamp in _STAMP.findall(text)]
    for found in _MOMENT.finditer(text):
        with contextlib.suppress(ValueError, OverflowError):  # no such day or hour
            ends.append(_moment(found, now).timestamp())
    return max(ends[-1] + MARGIN - now, 0) if ends else 0


def _moment(found: re.Match[str], now: float) -> datetime:
    here = datetime.fromtimestamp(now, _zone(found["zone"] or ""))
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + (12 if found["half"] == "p" else 0)
    then = here.replace(hour=hour, minute=int(found["minute"] or 0), second=0, microsecond=0)
    if found["iso"]:
        return datetime.combine(datetime.fromisoformat(found["iso"]), then.timetz())
    if found["month"]:
        month, day = _MONTHS.index(found["month"]) + 1, int(found["before"] or found["day"])
        nearest_year = here.year + 1 if month < here.month - 6 else here.year
        year = int(found["year"] or nearest_year)
        return then.replace(year=year, month=month, day=day)
    if found["tomorrow"]:
        return then + timedelta(days=1)
    days = (then + timedelta(days=ahead) for ahead in range(-1, 8))
    return next(
        day
        for day in days
        if day > here - _JUST_PAST and found["weekday"] in (None, _WEEKDAYS[day.weekday()])
    )


def _zone(name: str) -> tzinfo | None:
    """Return the named time zone. Return None, meaning local time, for an ambiguous name such as IST."""
    if offset := re.fullmatch(r"(?:utc|gmt)?([+-])(\d\d?):?(\d\d)?", name):
        span = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-span if offset[1] == "-" else span)
    if name in ("z", "utc", "gmt"):
        return UTC
    if re.fullmatch("[emp][sd]?t|cd?t", name):  # CST is China's too
        name = f"america/{_AMERICAN[name[0]]}"
    known = available_timezones() if "/" in name else ()
    return next((ZoneInfo(each) for each in known if each.lower() == name), None)

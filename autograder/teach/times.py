"""Times as instructors write them. One without a clear time zone is refused, never guessed."""

import re
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo, available_timezones

DATE_AND_TIME = re.compile(
    r"(?P<day>[12]\d{3}-\d\d?-\d\d?)(?:T|,?\s+)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?"
    r"\s*(?:(?P<half>[ap])\.?m\.?(?![a-z]))?\s*(?P<zone>.*)",
    re.IGNORECASE,
)
OFFSET = re.compile(r"(?:UTC|GMT)?([+-])(\d\d?)(?::?(\d\d))?")
ADVICE = "Write it like 2027-03-01 23:59 America/New_York, or end it with UTC or an offset such as -05:00"


def parse_zone(text: str) -> tzinfo | None:
    if text.upper() in ("UTC", "GMT", "Z"):
        return UTC
    if offset := OFFSET.fullmatch(text):
        return datetime.strptime(f"{offset[1]}{int(offset[2]):02}{offset[3] or '00'}", "%z").tzinfo
    # Abbreviations such as CST name several zones, and Etc/GMT+5 is five hours behind.
    places = (it for it in available_timezones() if "/" in it and not it.startswith("Etc/"))
    return next((ZoneInfo(it) for it in places if it.lower() == text.lower().replace(" ", "_")), None)


def parse_time(text: object) -> datetime:
    found = DATE_AND_TIME.fullmatch(str(text).strip())
    if not found:
        raise ValueError(f"{text!r} is not a date with a time of day. {ADVICE}")
    zone = parse_zone(found["zone"])
    if zone is None:
        raise ValueError(f"{text!r} has no clear time zone. {ADVICE}")
    clock = f"{found['day']} {found['hour']}:{found['minute']}:{found['second'] or 0}"
    try:
        if found["half"]:
            when = datetime.strptime(f"{clock} {found['half']}m", "%Y-%m-%d %I:%M:%S %p")
        else:
            when = datetime.strptime(clock, "%Y-%m-%d %H:%M:%S")
    except ValueError:
        raise ValueError(f"{text!r} is no real date and time. {ADVICE}") from None
    when = when.replace(tzinfo=zone)
    if when.utcoffset() != when.replace(fold=1).utcoffset():
        raise ValueError(f"{text!r} is skipped or repeated when the clocks change. Choose another time")
    return when


def require_zone(text: object) -> tzinfo:
    if zone := parse_zone(str(text).strip()):
        return zone
    raise ValueError(f"{text!r} is no clear time zone. Write it like America/New_York")


def format_time(when: datetime) -> str:
    """A time for a message, in its own zone and in UTC."""
    universal = f"{when.astimezone(UTC):%a %Y-%m-%d %H:%M} UTC"
    if when.tzinfo is UTC or str(when.tzinfo) == "UTC":
        return universal
    return f"{when:%a %Y-%m-%d %H:%M} {when.tzinfo} ({universal})"


def timestamp_text(when: datetime) -> str:
    """A time as nbgrader's timestamp.txt has it."""
    return f"{when.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def naive_utc(when: datetime | None) -> datetime | None:
    """A time as nbgrader's gradebook stores it: in UTC, without a zone."""
    return when and when.astimezone(UTC).replace(tzinfo=None, microsecond=0)

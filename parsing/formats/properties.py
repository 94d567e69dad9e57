"""What a file says about itself, under the same keys in every format."""

import re
from collections.abc import Mapping
from datetime import date, datetime

from parsing.unicode import normalise

DATES = ("created", "modified", "date")
MAX_LENGTH = 2000
_PDF_DATE = re.compile(r"(?:D:)?(\d{8})(?:(\d{4}(?:\d\d)?)(?:(Z)|([+-]\d\d)'?(\d\d)?)?.*)?")


def as_metadata(found: Mapping[str, str | datetime | None]) -> dict[str, str]:
    """Each value on one line, and dates in ISO 8601. Empty values and malformed dates are left out."""
    values = {key: _moment(value) if key in DATES else _line(value) for key, value in found.items() if value}
    return {key: value for key, value in values.items() if value}


def _line(value: str | datetime) -> str:
    text = str(value)[: 2 * MAX_LENGTH].encode(errors="ignore").decode()
    return " ".join(normalise(text).split())[:MAX_LENGTH]


def _moment(value: str | datetime) -> str:
    text = value.isoformat() if isinstance(value, datetime) else value.strip()
    if pdf := _PDF_DATE.fullmatch(text):
        day, time, utc, hours, minutes = pdf.groups("")
        text = f"{day}T{time}{utc}{hours}{minutes}" if time else day
    try:
        moment = date.fromisoformat(text) if len(text) <= 10 else datetime.fromisoformat(text)
    except ValueError:
        return ""
    if isinstance(moment, datetime):
        moment = moment.replace(microsecond=0)
    # Programs write the first day of their calendar for "unknown".
    return moment.isoformat() if 1900 < moment.year < 9000 else ""

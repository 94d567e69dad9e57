"""Detects date columns. Even a million rows have few distinct dates, so Python parses each one once."""

import re
from datetime import date

from knowledge.datasets.loader.columns import PLACEHOLDERS, ColumnCandidates, ColumnParse, RawColumn
from knowledge.datasets.sql.quotes import literal
from parsing.values.convention import Convention
from parsing.values.dates import find_dates

_CLOCK = r"(?:[01]?[0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:\.[0-9]+)?)?"
_TIME = rf"(?:T|,? +)({_CLOCK}) ?([AaPp][Mm]|Uhr|Z|UTC|[-+][0-9][0-9](?::?[0-9][0-9])?)?$"
_TWO_NUMBERS = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2")
# Exports write this for "no end".
_OPEN_END = re.compile(r"9999-12-31|31\.12\.9999|12/31/9999|31/12/9999")
_MOST_DAYS = 200_000


def _day(text: str, order: str) -> date | None:
    if _OPEN_END.fullmatch(text):
        return date.max
    found = find_dates(text, Convention(day_first=order == "day"))
    if len(found) != 1 or (found[0].start, found[0].end) != (0, len(text)):
        return None
    # `find_dates` falls back to the other day/month order, but a column must use one order throughout.
    numbers = _TWO_NUMBERS.match(text)
    if numbers and int(numbers[1]) != getattr(found[0].value, order):
        return None
    return found[0].value


class _Days:
    def __init__(self, column: RawColumn) -> None:
        self.column = column
        self.timed = bool(column.first(f"contains({column.sql}, ':')"))
        self.sql = f"regexp_replace({column.sql}, {literal(_TIME)}, '')" if self.timed else column.sql
        distinct = f"SELECT DISTINCT {self.sql} FROM raw WHERE {column.sql} <> '' LIMIT {_MOST_DAYS}"
        found = {row[0] for row in column.db.execute(distinct).fetchall()}
        self.texts: list[str] = sorted(found - set(PLACEHOLDERS))
        column.has_placeholders = len(self.texts) < len(found)

    def read(self, order: str) -> dict[str, date]:
        return {text: day for text in self.texts if (day := _day(text, order))}

    def reading(self, order: str, days: dict[str, date]) -> ColumnParse:
        if not days:
            return ColumnParse("date", "NULL::DATE")
        # An enum finds each text's place in the list without a join, which would shuffle the rows.
        name, db = f"{self.column.sql}_{order}", self.column.db
        texts = f"SELECT unnest(string_split({literal('|'.join(days))}, '|'))"
        db.execute(f"CREATE OR REPLACE TYPE {name} AS ENUM ({texts})")
        listed = f"string_split('{'|'.join(map(str, days.values()))}', '|')::DATE[]"
        day = f"({listed})[enum_code(TRY_CAST({self.sql} AS {name}))::INTEGER + 1]"
        return self._with_time(day) if self.timed else ColumnParse("date", day)

    def _with_time(self, day: str) -> ColumnParse:
        column = self.column
        clock, rest = (f"regexp_extract({column.sql}, {literal(_TIME)}, {group})" for group in (1, 2))
        time = f"coalesce(TRY_CAST({clock} AS TIME), TIME '00:00')"
        moment, notes = f"({day} + {time})", []
        if column.first(column.matches(".*[AaPp][Mm]")):
            hours = f"if(upper({rest}) IN ('AM', 'PM'), hour({time}) % 12 - hour({time}), 0)"
            hours += f" + if(upper({rest}) = 'PM', 12, 0)"
            moment = f"({moment} + to_hours({hours}))"
        if column.first(column.matches(".*:[0-9.]+ ?[-+][0-9:]+")):
            digits = f"rpad(replace({rest}, ':', ''), 5, '0')"
            minutes = f"TRY_CAST({digits}[1:3] AS INT) * 60 + TRY_CAST({digits}[1] || {digits}[4:5] AS INT)"
            moment, notes = f"({moment} - to_minutes(coalesce({minutes}, 0)))", [column.note("utc")]
        return ColumnParse("timestamp", moment, notes=notes)


def find_days(column: RawColumn) -> ColumnCandidates | None:
    bare = [re.sub(_TIME, "", value) for value in column.sample[:50] if len(value) < 60]
    if 2 * sum(bool(_day(text, "day") or _day(text, "month")) for text in bare) < len(column.sample[:50]):
        return None
    days = _Days(column)
    read = {order: days.read(order) for order in ("day", "month")}
    whole = {order: found for order, found in read.items() if len(found) == len(days.texts) < _MOST_DAYS}
    if not whole:
        order = max(read, key=lambda order: len(read[order]))
        unfit = f"{column.has_value} AND ({days.reading(order, read[order]).value}) IS NULL"
        return ColumnCandidates(doubt=next(iter(column.counted("mixed", unfit)), None))
    unclear = next((text for text in days.texts if read["day"].get(text) != read["month"].get(text)), "")
    if not unclear:
        return ColumnCandidates({"": days.reading("day", read["day"])})
    readings = {order: days.reading(order, found) for order, found in whole.items()}
    return ColumnCandidates(readings, column.note("ambiguous_date", unclear))


def force_days(column: RawColumn, choice: str) -> ColumnParse:
    order, days = "day" if choice == "date_day_first" else "month", _Days(column)
    reading = days.reading(order, days.read(order))
    reading.notes += column.counted("unfit", f"{column.has_value} AND ({reading.value}) IS NULL")
    return reading

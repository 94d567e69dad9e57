"""Takes the periods out of a request: days, months, quarters and years, also counted from today."""

import calendar
import re
from dataclasses import dataclass
from datetime import date, timedelta

from extraction.plan import Condition, Operator
from extraction.planning.request.literals import NEAR, ORDERED, YEAR, Placed
from extraction.planning.request.remaining_text import Wording, entry
from extraction.vocabulary import keys_of, lexicon, phrases
from parsing.values.convention import ENGLISH, GERMAN, Convention
from parsing.values.dates import MONTH_NAME, MONTHS, find_dates
from parsing.values.text_search import fold

_MONTH = rf"\b{MONTH_NAME}\b"
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_UNITS = "|".join(f"(?P<{unit}>{entry(unit, 'periods')})" for unit in ("day", "week", *_MONTHS_IN))
COUNT = r"\b\d{1,3}\b|" + "|".join(
    entry(n, "counts") for n in dict.fromkeys(lexicon("counts").names.values())
)


def count_in(words: str) -> int:
    return int(lexicon("counts").exact(keys_of(words)) or words)


@dataclass(slots=True)
class Period:
    first: date
    last: date
    start: int
    end: int
    # For a month without a year, which stands for that month of every year unless it is a limit.
    any_year: bool = False
    # Where the period's own words make it a limit: "older than 90 days".
    operator: Operator | None = None

    @property
    def is_year(self) -> bool:
        return (self.first, self.last) == (date(self.first.year, 1, 1), date(self.first.year, 12, 31))

    def bound(self, day: date) -> str:
        return str(day.year) if self.is_year else day.isoformat()


def _months(year: int, first: int, last: int, span: tuple[int, int]) -> Period:
    return Period(date(year, first, 1), date(year, last, calendar.monthrange(year, last)[1]), *span)


def _take_periods(wording: Wording, convention: Convention, today: date) -> list[Period]:
    periods = [
        Period(found.value, found.value, found.start, found.end)
        for found in find_dates(wording.rest, convention)
    ]
    for period in periods:
        wording.strike(period.start, period.end)
    until = entry("until", "comparisons")
    for match in wording.take(
        rf"(?:(?:{entry('between', 'comparisons')} )?(?P<first>{_MONTH})(?: {until} | ?[-–] ?))?"
        rf"(?P<last>{_MONTH})\.? (?:of )?(?P<year>{YEAR})"
    ):
        first, last = MONTHS[fold(match["first"] or match["last"])], MONTHS[fold(match["last"])]
        year = int(match["year"])
        # "November bis Februar 2025" begins in the year before.
        if first > last:
            periods.append(_months(year - 1, first, 12, (match.start(), match.end("first"))))
            periods.append(_months(year, 1, last, (match.start("last"), match.end())))
        else:
            periods.append(_months(year, first, last, match.span()))
    for match in wording.take(r"(?<![\w./-])(0?[1-9]|1[0-2])[/.](20\d\d)\b"):
        periods.append(_months(int(match[2]), int(match[1]), int(match[1]), match.span()))
    for name, letter, length in (("quarter", "q", 3), ("half", "h", 6)):
        for match in wording.take(rf"{_counted(name, letter)}[ /]((?:19|20)\d\d)\b"):
            last = _last_month(match, length)
            periods.append(_months(int(match[4]), last - length + 1, last, match.span()))
    undated = _take_undated(wording, today)
    for match in wording.take(r"(?<![\w./-])((?:19|20)\d\d)[-–/]((?:19|20)\d\d)(?![\w-])"):
        periods += [_months(int(match[group]), 1, 12, match.span(group)) for group in (1, 2)]
    periods += [_months(int(match[0]), 1, 12, match.span()) for match in wording.take(YEAR + r"(?!-\d)")]
    return periods + undated


def _take_undated(wording: Wording, today: date) -> list[Period]:
    """Months and quarters without a year, each placed where it last began."""

    def latest(first: int, last: int, span: tuple[int, int]) -> Period:
        year = today.year - (first > today.month)
        end = _months(year + (last < first), last, last, span).last
        return Period(date(year, first, 1), end, *span, any_year=True)

    until, periods = entry("until", "comparisons"), []
    for match in wording.find(
        rf"(?:(?P<first>{_MONTH})(?: {entry('lte', 'periods')} | to | ?[-–] ?))?{_MONTH}"
    ):
        last = keys_of(match[0])[-1]
        if match["first"] or _is_month(wording, match, until):
            periods.append(latest(MONTHS[fold(match["first"] or last)], MONTHS[last], match.span()))
            wording.strike(*match.span())
    for name, letter, length in (("quarter", "q", 3), ("half", "h", 6)):
        for match in wording.take(_counted(name, letter) + r"(?!\w)"):
            stop = _last_month(match, length)
            periods.append(latest(stop - length + 1, stop, match.span()))
    return periods


def _is_month(wording: Wording, match: re.Match[str], until: str) -> bool:
    """Tells a month from "may", "Jan Meier" and "August Storck KG"."""
    after, before = wording.rest[match.end() : match.end() + NEAR], wording.rest[: match.start()][-NEAR:]
    following = keys_of(after)[:1]
    if re.match(r"[ -](?:[A-ZÄÖÜ]|&)", after) and not any(
        lexicon(section).at(following, 0) for section in ("records", "roles", "request")
    ):
        return False
    leads = "|".join([until, *(entry(name) for name in ("from", "within", "of", "about", "or"))])
    leads += "".join(f"|{entry(name, 'periods')}" for name in (*ORDERED[:4], "last", "month"))
    is_led = re.search(rf"(?:{leads}|{entry('between', 'comparisons')}|,) $", before, re.IGNORECASE)
    beside = lexicon("records").at(following, 0) or lexicon("records").at(keys_of(before)[-1:], 0)
    return bool(is_led or (match[0].istitle() and beside))


def _counted(name: str, letter: str) -> str:
    ordinals = "|".join(phrases("periods", "ordinals"))
    return rf"\b(?:{letter}([1-4])|(?:([1-4])(?:\.|st|nd|rd|th)|({ordinals})) {entry(name, 'periods')})"


def _last_month(match: re.Match[str], length: int) -> int:
    ordinals = {fold(word): index % 4 + 1 for index, word in enumerate(phrases("periods", "ordinals"))}
    return min(12, (int(match[1] or match[2] or 0) or ordinals[fold(match[3])]) * length)


def _shifted(day: date, unit: str, count: int) -> date:
    if unit not in _MONTHS_IN:
        return day + timedelta(count * (7 if unit == "week" else 1))
    year, month = divmod(day.year * 12 + day.month - 1 + count * _MONTHS_IN[unit], 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def _calendar(today: date, unit: str, step: int) -> tuple[date, date]:
    """The week, month, quarter or year that lies `step` after the present one."""
    if unit in _MONTHS_IN:
        first = date(today.year, today.month - (today.month - 1) % _MONTHS_IN[unit], 1)
    else:
        first = today - timedelta(today.weekday() if unit == "week" else 0)
    return _shifted(first, unit, step), _shifted(first, unit, step + 1) - timedelta(1)


def _unit(match: re.Match[str]) -> str:
    return next(unit for unit in ("day", "week", *_MONTHS_IN) if match[unit])


def take_relative(wording: Wording, today: date) -> list[Period]:
    """As in "last month", "the next 30 days" and "gestern". Their numbers are no quantities."""
    last, this, coming, within = (entry(name, "periods") for name in ("last", "this", "next", "within"))
    periods, count = [], rf"(?P<count>{COUNT}) (?:{_UNITS})"
    for match in wording.take(rf"(?:(?:{within} )?(?:the |der |den )?(?:(?P<last>{last})|{coming})) {count}"):
        unit, length = _unit(match), count_in(match["count"])
        if not match["last"]:
            periods.append(Period(today, _shifted(today, unit, length), *match.span()))
        elif unit in ("month", "quarter"):
            # Whole months, and the present one.
            first, end = _calendar(today, unit, -length)[0], _calendar(today, "month", 0)[1]
            periods.append(Period(first, end, *match.span()))
        else:
            periods.append(Period(_shifted(today, unit, -length), today, *match.span()))
    if wording.find(entry("due", "periods")):
        for match in wording.take(rf"{within} {count}"):
            periods.append(
                Period(today, _shifted(today, _unit(match), count_in(match["count"])), *match.span())
            )
    for match in wording.take(rf"{entry('older', 'periods')} {count}"):
        day = _shifted(today, _unit(match), -count_in(match["count"]))
        periods.append(Period(day, day, *match.span(), operator="lt"))
    for match in wording.take(
        rf"(?:(?P<last>{last})|(?P<next>{coming})|{this}) (?:{_UNITS})(?:['’]s)?(?! (?:of )?\d{{4}})"
    ):
        step = bool(match["next"]) - bool(match["last"])
        periods.append(Period(*_calendar(today, _unit(match), step), *match.span()))
    for name, unit, step in (
        *(("today", "day", 0), ("yesterday", "day", -1), ("tomorrow", "day", 1)),
        *(("this_year", "year", 0), ("last_year", "year", -1), ("last_month", "month", -1)),
    ):
        periods += [
            Period(*_calendar(today, unit, step), *m.span()) for m in wording.take(entry(name, "periods"))
        ]
    # "Bis 15. Januar" means the nearest such day.
    for match in wording.find(rf"(?<![\w.])(\d\d?)(?:\.|st|nd|rd|th)? ({_MONTH})(?!\.?,? '?\d)"):
        month, day_of_month = MONTHS[fold(match[2])], int(match[1])
        years = (today.year - 1, today.year, today.year + 1)
        days = [
            date(y, month, day_of_month)
            for y in years
            if 0 < day_of_month <= calendar.monthrange(y, month)[1]
        ]
        if not wording.find(f"{entry('due', 'periods')}|{YEAR}"):
            days = [day for day in days if day <= today]
        if days and not wording.find(YEAR):
            day = min(days, key=lambda day: abs(day - today))
            periods.append(Period(day, day, *match.span()))
            wording.strike(*match.span())
    return periods


def take_dates(wording: Wording, relative: list[Period], subject: str, today: date) -> list[Placed]:
    """The conditions on a date: years, months, quarters, days, and ranges of them."""
    periods = _take_periods(wording, GERMAN if wording.language == "de" else ENGLISH, today)
    periods = _with_years(sorted(periods + relative, key=lambda period: period.start))
    found: list[Placed] = []
    listed: list[Period] = []

    def add(operator: Operator, values: list[str], start: int, end: int) -> None:
        condition = Condition(text=wording.text[start:end], operator=operator, subject=subject, values=values)
        found.append(Placed(condition, start, end))
        wording.strike(start, end)

    def lead(period: Period, words: str) -> re.Match[str] | None:
        before = re.compile(rf"{words} (?:{entry('article', 'periods')} )?$", re.IGNORECASE)
        return before.search(wording.text, max(0, period.start - NEAR), period.start)

    while periods:
        period = periods.pop(0)
        link = wording.text[period.end : periods[0].start].strip() if periods else ""
        between = lead(period, entry("between", "comparisons"))
        is_and = lexicon("request").exact(keys_of(link)) == "and"
        spans = link in ("-", "–") or re.fullmatch(
            rf"{entry('until', 'comparisons')}(?: {entry('article', 'periods')})?", link, re.IGNORECASE
        )
        if period.operator:
            add(period.operator, [period.bound(period.first)], period.start, period.end)
        elif spans and (not is_and or (between and not re.match(entry("from"), between[0], re.IGNORECASE))):
            last, start = periods.pop(0), between.start() if between else period.start
            first = _shifted(period.first, "year", -(period.any_year and period.first > last.last))
            add("gte", [period.bound(first)], start, last.end)
            add("lte", [last.bound(last.last)], start, last.end)
        elif bounded := next(
            ((name, match) for name in ORDERED[:4] if (match := lead(period, entry(name, "periods")))), None
        ):
            day = period.first if bounded[0] in ("gte", "lt") else period.last
            add(bounded[0], [period.bound(day)], bounded[1].start(), period.end)
        elif negated := lead(period, rf"{entry('lacks')}(?: \w+)?"):
            add("ne", _covered(period) or _days(period), negated.start(), period.end)
        elif _covered(period):
            listed.append(period)
        else:
            add("gte", [period.first.isoformat()], period.start, period.end)
            add("lte", [period.last.isoformat()], period.start, period.end)
    if listed:
        values = [value for period in listed for value in _covered(period)]
        condition = Condition(
            text=", ".join(wording.text[p.start : p.end] for p in listed),
            operator="eq",
            subject=subject,
            values=values,
        )
        found.append(Placed(condition, listed[0].start, listed[-1].end))
    return found


def _with_years(periods: list[Period]) -> list[Period]:
    """In "March and April 2025" and "Q4 of last year", the year that follows holds for the months."""
    dated: list[Period] = []
    year = 0
    for period in reversed(periods):
        if period.any_year and year:
            if dated[-1].is_year:
                period.end = dated.pop().end
            period.first = _shifted(period.first, "year", year - period.last.year)
            period.last, period.any_year = _months(year, 1, period.last.month, (0, 0)).last, False
        year = 0 if period.any_year else period.first.year
        dated.append(period)
    return dated[::-1]


def _days(period: Period) -> list[str]:
    return [(period.first + timedelta(n)).isoformat() for n in range((period.last - period.first).days + 1)]


def _covered(period: Period) -> list[str]:
    """Its year, day or months; nothing where it begins or ends within a month."""
    if period.is_year or period.first == period.last:
        return [period.bound(period.first)]
    first, last = (day.year * 12 + day.month - 1 for day in (period.first, period.last))
    if period.first.day > 1 or (period.last + timedelta(1)).day > 1:
        return []
    return [
        f"{'-' if period.any_year else month // 12}-{month % 12 + 1:02}" for month in range(first, last + 1)
    ]


def allowed_years(conditions: list[Condition]) -> list[int]:
    """Empty where the years are open at one end; each document's own date then decides."""
    dated = [condition for condition in conditions if all(value[:4].isdigit() for value in condition.values)]
    years = {condition.operator: [int(value[:4]) for value in condition.values] for condition in dated}
    if "eq" in years:
        return sorted(set(years["eq"]))
    low, high = years.get("gte") or years.get("gt"), years.get("lte") or years.get("lt")
    return list(range(low[0], high[0] + 1)) if low and high else []

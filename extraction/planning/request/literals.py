"""Takes the literal parts out of a request: quoted terms, folders, comparisons and periods."""

import calendar
import re
from dataclasses import dataclass
from datetime import date

from extraction.plan import Condition, Operator
from extraction.planning.request.remaining_text import STRUCK, Wording, entry
from extraction.vocabulary import keys_of, lexicon, phrases
from parsing.values.convention import ENGLISH, GERMAN, Convention
from parsing.values.currencies import CURRENCY, currency_in
from parsing.values.dates import MONTHS, find_dates
from parsing.values.grammar import SCALE_WORD, power_of
from parsing.values.numbers import as_text, read_in_any_language, scaled
from parsing.values.text_search import fold, term_source

QUOTED = r"""[„“"«»]([^„“”"«»]+)[“”"«»]|(?<!\w)['‘‚](\w(?:[^'‘’]*\S)?)['’‘](?!\w)"""
_YEAR = r"(?<![\w./-])(?:19[5-9]|20\d)\d(?!\w|[.,]\d)"
_ALONE = r"(?![\w/]|[-.,]\d)"
# A word with a slash is a folder only with a year, a second slash or a closing one: "net/gross" is none.
_PATH = (
    r"(?:\bunter |\bunder )?(?<!\S)()()((?=[\w./-]*[^\W\d])[\w.-]+/(?:[\w.-]+/[\w./-]*|\d{4}|(?![^\s,?]))"
    r"|\d{4}/[^\W\d][\w./-]*)(?![\w-])"
)
_SIGNS: dict[str, Operator] = {
    ">": "gt",
    "<": "lt",
    ">=": "gte",
    "<=": "lte",
    "≥": "gte",
    "≤": "lte",
    "=": "eq",
    "!=": "ne",
}
# Searching only this far around a value keeps the time for a long request linear.
_NEAR = 100
_ORDERED: tuple[Operator, ...] = ("gte", "lte", "gt", "lt", "ne", "eq")


@dataclass(slots=True)
class Placed:
    """A condition, and where the request states it."""

    condition: Condition
    start: int
    end: int


def take_folders(wording: Wording) -> list[str]:
    name = rf"(?:{QUOTED}|([^\s,;{STRUCK}]+))"
    folder = entry("folder", "places")
    filler = "|".join(entry(name) for name in ("filler", "of", "within", "from"))
    matches = [
        *wording.take(rf"(?:in|from|under) the {name} {folder}"),
        *wording.take(rf"{folder}:? (?!{filler}){name}"),
        *wording.take(_PATH),
    ]
    return [(match[1] or match[2] or match[3]).rstrip(".?!").strip("/") for match in matches]


def _amount(name: str) -> str:
    units = "|".join(map(term_source, phrases("roles", "quantity")))
    return (
        rf"(?P<{name}>(?:{CURRENCY} ?)?"
        rf"(?P<{name}_digits>-?\d{{1,3}}(?: \d{{3}})+(?:[.,]\d+)?\b|-?\d(?:[\d.,'’]*\d)?)(?:[.,]-)?"
        rf"(?P<{name}_k> ?(?:{SCALE_WORD}|k\b|[kt](?=€|eur\b))(?:eur\b)?)?"
        rf"(?: ?{CURRENCY}|(?P<{name}_percent> ?%| prozent| percent)|(?P<{name}_units> ?(?:{units})\b))?)"
    )


def _value(match: re.Match[str], name: str) -> str | None:
    found = read_in_any_language(match[f"{name}_digits"])
    scale = (match[f"{name}_k"] or "").upper().removesuffix("EUR")
    return as_text(scaled(found.value, power_of(scale) if scale else 0)) if found else None


def _is_year(match: re.Match[str], name: str) -> bool:
    return re.fullmatch(_YEAR, match[name]) is not None


def take_comparisons(wording: Wording, names: dict[str, str]) -> list[Placed]:
    """Comparisons of numbers. Their subject is left empty unless a unit, "10 Stück", shows it."""
    found: list[Placed] = []

    def add(match: re.Match[str], *bounds: tuple[Operator, str]) -> None:
        groups = match.groupdict()
        counted = any(groups.get(f"{name}_units") for _, name in bounds)
        rated = any(groups.get(f"{name}_percent") for _, name in bounds)
        subject = names["quantity"] if counted else names["vat_rate"] if rated else ""
        currency = currency_in(match[0]) or currency_in(match[0].upper().replace("EUR", " EUR")) or ""
        for operator, name in bounds:
            if (value := _value(match, name)) is not None:
                condition = Condition(
                    text=match[0], operator=operator, subject=subject, values=[value], currency=currency
                )
                found.append(Placed(condition, *match.span()))
                wording.strike(*match.span())

    def word(name: str) -> str:
        return entry(name, "comparisons")

    a, b = _amount("a") + _ALONE, _amount("b") + _ALONE
    for match in wording.find(rf"{word('between')} {_amount('a')}(?: {word('until')} | ?[-–] ?){b}"):
        if not (_is_year(match, "a") and _is_year(match, "b")) and not _before_month(wording, match):
            add(match, ("gte", "a"), ("lte", "b"))
    for match in wording.find(rf"(?<![\w.,]){a} (?:(?P<more>{word('or_more')})|{word('or_less')})"):
        # In "above 50 and below 200", the words open the next comparison.
        if not re.match(rf" (?:(?:than|als) )?(?!{_YEAR}){b}", wording.rest[match.end() :], re.IGNORECASE):
            add(match, ("gte" if match["more"] else "lte", "a"))
    for operator in _ORDERED:
        signs = "|".join(rf"(?<![<>!]){sign}" for sign, meant in _SIGNS.items() if meant == operator)
        for match in wording.find(rf"(?:{word(operator)}|{signs}) ?{a}"):
            is_period = _is_year(match, "a") and re.match(
                rf"{entry('gte', 'periods')}|{entry('lte', 'periods')}|{word('ne')}", match[0], re.I
            )
            if not is_period and not _before_month(wording, match):
                add(match, (operator, "a"))
    for match in wording.find(rf"(?<![\w.,-]){a}"):
        if match["a_percent"] or match["a_units"] or currency_in(match[0]):
            add(match, ("eq", "a"))
    for match in wording.take(word("negative")):
        found.append(Placed(Condition(text=match[0], operator="lt", values=["0"]), *match.span()))
    return sorted(found, key=lambda placed: placed.start)


def _before_month(wording: Wording, match: re.Match[str]) -> bool:
    """Whether the number is the day of a date, as in "ab 1. März 2025" or "bis 31.03.25"."""
    start = max(0, match.start() - _NEAR)
    dates = find_dates(wording.rest[start : match.end() + _NEAR], GERMAN)
    return any(start + found.start < match.end() and start + found.end > match.start() for found in dates)


@dataclass(slots=True)
class _Period:
    first: date
    last: date
    start: int
    end: int

    @property
    def is_year(self) -> bool:
        return (self.first, self.last) == (date(self.first.year, 1, 1), date(self.first.year, 12, 31))

    def bound(self, day: date) -> str:
        return str(day.year) if self.is_year else day.isoformat()


def _months(year: int, first: int, last: int, span: tuple[int, int]) -> _Period:
    return _Period(date(year, first, 1), date(year, last, calendar.monthrange(year, last)[1]), *span)


def _take_periods(wording: Wording, convention: Convention, today: date) -> list[_Period]:
    periods = [
        _Period(found.value, found.value, found.start, found.end)
        for found in find_dates(wording.rest, convention)
    ]
    for period in periods:
        wording.strike(period.start, period.end)
    month = r"\b(?:" + "|".join(map(term_source, sorted(MONTHS, key=len, reverse=True))) + r")\b"
    until = entry("until", "comparisons")
    for match in wording.take(
        rf"(?:(?:{entry('between', 'comparisons')} )?(?P<first>{month})(?: {until} | ?[-–] ?))?"
        rf"(?P<last>{month})\.? (?:of )?(?P<year>{_YEAR})"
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
    ordinals = {fold(word): index % 4 + 1 for index, word in enumerate(phrases("periods", "ordinals"))}
    for name, letter, length in (("quarter", "q", 3), ("half", "h", 6)):
        ordinal = rf"(?:([1-4])(?:\.|st|nd|rd|th)|({'|'.join(ordinals)}))"
        counted = rf"\b(?:{letter}([1-4])|{ordinal} {entry(name, 'periods')})"
        for match in wording.take(rf"{counted}[ /]((?:19|20)\d\d)\b"):
            last = min(12, (int(match[1] or match[2] or 0) or ordinals[fold(match[3])]) * length)
            periods.append(_months(int(match[4]), last - length + 1, last, match.span()))
    periods += _take_recent(wording, today)
    for name, year in (("this_year", today.year), ("last_year", today.year - 1)):
        periods += [_months(year, 1, 12, match.span()) for match in wording.take(entry(name, "periods"))]
    for match in wording.take(r"(?<![\w./-])((?:19|20)\d\d)[-–/]((?:19|20)\d\d)(?![\w-])"):
        periods += [_months(int(match[group]), 1, 12, match.span(group)) for group in (1, 2)]
    periods += [_months(int(match[0]), 1, 12, match.span()) for match in wording.take(_YEAR + r"(?!-\d)")]
    return sorted(periods, key=lambda period: period.start)


def _take_recent(wording: Wording, today: date) -> list[_Period]:
    """As in "last month", "dieses Quartal" and "the last 3 months"; the latter includes this one."""
    last, this, month, quarter = (entry(name, "periods") for name in ("last", "this", "month", "quarter"))
    now, periods = today.year * 12 + today.month - 1, []
    for match in wording.take(
        rf"(?:(?P<last>{last})|{this}) "
        rf"(?P<count>\d\d? )?(?:{month}|(?P<quarter>{quarter}))(?! (?:of )?\d{{4}})"
    ):
        length = 3 if match["quarter"] else 1
        first = now - now % length - length * int(match["count"] or bool(match["last"]))
        stop = now if match["count"] else first + length - 1
        end = _months(stop // 12, 1, stop % 12 + 1, match.span()).last
        periods.append(_Period(date(first // 12, first % 12 + 1, 1), end, *match.span()))
    return periods


def take_dates(wording: Wording, language: str, subject: str, today: date) -> list[Placed]:
    """The conditions on a date: years, months, quarters, days, and ranges of them."""
    periods = _take_periods(wording, GERMAN if language == "de" else ENGLISH, today)
    found: list[Placed] = []
    listed: list[_Period] = []

    def add(operator: Operator, values: list[str], start: int, end: int) -> None:
        condition = Condition(text=wording.text[start:end], operator=operator, subject=subject, values=values)
        found.append(Placed(condition, start, end))
        wording.strike(start, end)

    def lead(period: _Period, words: str) -> re.Match[str] | None:
        before = re.compile(rf"{words} (?:{entry('article', 'periods')} )?$", re.IGNORECASE)
        return before.search(wording.text, max(0, period.start - _NEAR), period.start)

    while periods:
        period = periods.pop(0)
        link = wording.text[period.end : periods[0].start].strip() if periods else ""
        between = lead(period, entry("between", "comparisons"))
        is_and = lexicon("request").exact(keys_of(link)) == "and"
        spans = link in ("-", "–") or re.fullmatch(
            rf"{entry('until', 'comparisons')}(?: {entry('article', 'periods')})?", link, re.IGNORECASE
        )
        if spans and (not is_and or (between and not re.match(entry("from"), between[0], re.IGNORECASE))):
            last, start = periods.pop(0), between.start() if between else period.start
            add("gte", [period.bound(period.first)], start, last.end)
            add("lte", [last.bound(last.last)], start, last.end)
        elif bounded := next(
            ((name, match) for name in _ORDERED[:4] if (match := lead(period, entry(name, "periods")))), None
        ):
            day = period.first if bounded[0] in ("gte", "lt") else period.last
            add(bounded[0], [period.bound(day)], bounded[1].start(), period.end)
        elif negated := lead(period, rf"{entry('lacks')}(?: \w+)?"):
            add("ne", _covered(period), negated.start(), period.end)
        else:
            listed.append(period)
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


def _covered(period: _Period) -> list[str]:
    if period.is_year or period.first == period.last:
        return [period.bound(period.first)]
    first, last = (day.year * 12 + day.month - 1 for day in (period.first, period.last))
    return [f"{month // 12}-{month % 12 + 1:02}" for month in range(first, last + 1)]


def allowed_years(conditions: list[Condition]) -> list[int]:
    """Empty where the years are open at one end; each document's own date then decides."""
    years = {condition.operator: [int(value[:4]) for value in condition.values] for condition in conditions}
    if "eq" in years:
        return sorted(set(years["eq"]))
    low, high = years.get("gte") or years.get("gt"), years.get("lte") or years.get("lt")
    return list(range(low[0], high[0] + 1)) if low and high else []

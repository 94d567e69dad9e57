"""Works out when a contract's term ends, and the last day on which notice can arrive.

Periods are counted as in §§ 187, 188 BGB. A last day on a weekend or holiday is not moved.
"""

from collections.abc import Callable, Iterator
from datetime import date, timedelta
from itertools import chain, count, repeat
from typing import TypeVar

from extraction.document.contract_terms import (
    Anchor,
    Notice,
    Renewal,
    Unclear,
    parse_notice,
    parse_renewal,
    parse_term,
)
from extraction.records import Note
from parsing.values.dates import add_months, end_of_month
from parsing.values.durations import Duration
from tables.formulas.values import Explained, NoValue, Value

T = TypeVar("T")
Lazy = Callable[[], Value]
DAY = timedelta(days=1)
# The reasons for which there is surely no such day, and those for which it is open.
WITHOUT_DAY = ("ended", "ends_by_itself", "endless", "any_day")
OPEN = ("on_event", "start_on_event", "unclear_term", "two_starts", "terms_differ")
_EVERY = {"fifteenth": 1, "month": 1, "quarter": 3, "half": 6, "year": 12}


def end_of(start: date, length: Duration) -> date:
    """The last day of a term that begins with `start`."""
    same = add_months(start, length.months)
    return same + timedelta(days=length.days) - DAY * (same.day == start.day)


def last_day_before(end: date, length: Duration) -> date:
    """The last day on which notice can arrive so that its period is over by `end`."""
    day = add_months(end - timedelta(days=length.days), -length.months)
    return end_of_month(day) if length.months and end == end_of_month(end) else day


def _parsed(given: Lazy, parse: Callable[[str], T]) -> T:
    text = str(given())
    try:
        return parse(text)
    except Unclear as unclear:
        raise NoValue("on_event" if unclear.on_event else "unclear_term", text[:200]) from None


class Contract:
    """Takes only the values that it needs, so that the others may be empty. `steps` tell how it went."""

    def __init__(self, start: Lazy, term: Lazy, renewal: Lazy, today: date) -> None:
        self._start, self._renewal, self.today = start, renewal, today
        self.steps: list[Note] = []
        self._is_silent = False
        self.term = _parsed(term, parse_term)
        self.is_endless = not (self.term.length or self.term.end)

    def _step(self, code: str, **params: object) -> None:
        self.steps.append(Note(code=code, params={name: str(value) for name, value in params.items()}))

    def _open(self, code: str, subject: object = "") -> NoValue:
        return NoValue(code, str(subject), self.steps)

    def start(self) -> date:
        try:
            day = self._start()
        except NoValue as missing:
            if missing.code == "unreadable":
                raise self._open("start_on_event") from None
            if self.term.start is None:
                raise
            return self.term.start
        assert isinstance(day, date)
        if self.term.start not in (None, day):
            raise self._open("two_starts")
        return day

    def renewal(self) -> Renewal:
        try:
            return _parsed(self._renewal, parse_renewal)
        except NoValue as missing:
            if missing.code != "empty":
                raise
            self._is_silent = True
            return Renewal()

    def _first_end(self) -> date:
        if self.term.length is None:
            assert self.term.end
            self._step("ends", day=self.term.end)
            return self.term.end
        end = end_of(start := self.start(), self.term.length)
        self._step("first_term", start=start, day=end)
        return end

    def _ends(self, end: date) -> Iterator[date]:
        yield end
        renewal = self.renewal()
        for length in chain(renewal.first, repeat(renewal.repeated) if renewal.repeated else ()):
            yield (end := end_of(end + DAY, length))

    def _coming_ends(self) -> Iterator[date]:
        """From that of the current term on. Raises if the contract is over."""
        for renewals, end in enumerate(ends := self._ends(self._first_end())):
            if end >= self.today:
                if renewals:
                    self._step("renewed", count=renewals, day=end)
                return chain([end], ends)
        if not self.renewal().indefinite:
            raise self._open("ended", end)
        self._step("endless_since", day=end)
        return iter(())

    def term_end(self) -> Explained:
        if self.is_endless or (end := next(self._coming_ends(), None)) is None:
            raise self._open("endless")
        self._step("as_of", day=self.today)
        return Explained.of(end, self.steps)

    def _anchors(self, anchor: Anchor, first: date) -> Iterator[date]:
        """The days from `first` on to which notice can be given."""
        if anchor == "anniversary":
            start = self.start()
            days: Iterator[date] = (end_of(start, Duration(12 * years)) for years in count(1))
        else:
            months = (add_months(first.replace(day=1), months) for months in count())
            days = (end_of_month(month) for month in months if month.month % _EVERY[anchor] == 0)
        if anchor == "fifteenth":
            days = (each for day in days for each in (day.replace(day=15), day))
        return (day for day in days if day >= first)

    def _exits(self, notice: Notice) -> Iterator[date]:
        """The days on which notice can end the contract, as long as there is a last day for that."""
        anchor, renewal, end = notice.anchor, self.renewal(), self.today
        has_anchor = anchor not in ("term", "any")
        if self.is_endless:
            if renewal.first or renewal.repeated:
                raise self._open("terms_differ")
            self._step("endless")
        else:
            ends = self._coming_ends()
            if anchor == "any" and not renewal.indefinite:
                raise self._open("any_day")
            for number, end in enumerate(ends):
                if not (renewal.repeated or renewal.indefinite or number < self._renewals_left(renewal)):
                    raise self._open("ends_by_itself", end)
                if not has_anchor or next(self._anchors(anchor, end)) == end:
                    yield end
                elif renewal.first or renewal.repeated:
                    raise self._open("terms_differ")
            end += DAY
        if not has_anchor:
            raise self._open("any_day")
        yield from self._anchors(anchor, end)

    def _renewals_left(self, renewal: Renewal) -> int:
        return len(renewal.first) - sum(int(step.params.get("count", 0)) for step in self.steps)

    def notice_deadline(self, given: Lazy) -> Explained:
        return Explained.of(self._next_notice(given)[0], self.steps)

    def earliest_end(self, given: Lazy) -> Explained:
        return Explained.of(self._next_notice(given)[1], self.steps)

    def _next_notice(self, given: Lazy) -> tuple[date, date]:
        """Its last day, and the day on which it ends the contract."""
        try:
            notice = _parsed(given, parse_notice)
        except NoValue:
            if self.is_endless or self.renewal() != Renewal():
                raise
            # It ends whatever the period is.
            notice = Notice(Duration())
        else:
            # A period for a contract that ends anyway suggests a renewal or a right that was not read.
            is_idle = not self.is_endless and self.renewal() == Renewal() and notice.anchor != "any"
            if is_idle and (self._is_silent or notice.anchor != "term"):
                raise self._open("terms_differ")
        missed = None
        for end in self._exits(notice):
            if (day := last_day_before(end, notice.length)) >= self.today:
                break
            missed = {"day": day, "end": end}
        if missed:
            self._step("missed", **missed)
        self._step("notice", day=day, end=end)
        if day.weekday() > 4:
            self._step("weekend")
        self._step("as_of", day=self.today)
        return day, end

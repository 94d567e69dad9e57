"""Works out how far a table reaches: down to the last line that keeps to the alignment of those before."""

from dataclasses import dataclass, field
from operator import attrgetter

from parsing.layout import vocabulary
from parsing.layout.figures import is_amount, is_blank, is_day, is_figure, is_number, is_sign, is_value
from parsing.layout.geometry import Line, Phrase, Sheet, overlap
from parsing.layout.headers import Header, could_be_label, could_head, is_named, is_prose
from parsing.layout.kinds import label_of
from parsing.values import totals

_LEFT = attrgetter("left")
_REMEMBERED = 60  # Distinct places; a column of figures needs one or two.


@dataclass(slots=True)
class Place:
    left: float
    right: float
    figure: bool
    amount: bool


@dataclass(slots=True)
class Pattern:
    """Where the header and the rows so far have put their phrases."""

    labels: list[Place] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)
    figures: int = 0  # the most in one line
    dated: bool = False  # rows begin with a date, as bookings do

    @property
    def reach(self) -> tuple[float, float]:
        known = self.labels + self.places
        return min(place.left for place in known), max(place.right for place in known)

    def moved(self, by: float) -> "Pattern":
        labels, places = (
            [Place(p.left + by, p.right + by, p.figure, p.amount) for p in group]
            for group in (self.labels, self.places)
        )
        return Pattern(labels, places, self.figures, self.dated)

    def learn(self, line: Line) -> None:
        figures = figures_in(line)
        self.figures = max(self.figures, len(figures))
        self.dated = self.dated or is_day(line.phrases[0].text)
        for phrase in line.phrases:
            if len(self.places) >= _REMEMBERED:
                break
            figure = phrase in figures
            if figure and not is_amount(phrase.text) and self._within_text(phrase):
                continue
            if not _aligned_with_any([place for place in self.places if place.figure == figure], phrase, 0.5):
                self.places.append(Place(phrase.left, phrase.right, figure, is_amount(phrase.text)))

    def _within_text(self, phrase: Phrase) -> bool:
        return any(
            not p.figure and abs(p.left - phrase.left) < 1 and p.right - p.left > 6 * phrase.size
            for p in self.places
        )

    def flush(self, phrase: Phrase) -> bool:
        return _aligned_with_any(self.places, phrase, 0.3 * phrase.size)

    def aligned(self, phrase: Phrase) -> bool:
        if self.flush(phrase):
            return True
        if is_value(phrase.text):  # aligned at the comma, or with a sign after it
            amount = is_amount(phrase.text)
            return any(p.figure and p.amount == amount and overlap(p, phrase) > 0 for p in self.places)
        return False

    def under_label(self, phrase: Phrase) -> bool:
        return any(overlap(label, phrase) > 0 for label in self.labels)

    def runs_over_figures(self, line: Line) -> bool:
        """Whether running text stands where rows have their figures."""
        return any(
            place.figure
            and phrase.left < place.left - 2 * phrase.size
            and phrase.right > place.right - phrase.size
            for phrase in line.phrases
            if len(phrase.tokens) > 2 and not is_figure(phrase.tokens[-1].text) and not is_figure(phrase.text)
            for place in self.places
        )

    def labels_figures(self, line: Line) -> bool:
        """Whether labels stand where rows have their figures."""
        return could_head(line) and any(map(self._over_figures, line.phrases))

    def _over_figures(self, phrase: Phrase) -> bool:
        left = self.reach[0]
        return (phrase.left > left + phrase.size or len(phrase.tokens) < 3) and any(
            place.figure and overlap(place, phrase) > 0 for place in self.places
        )

    def is_headed_by(self, line: Line) -> bool:
        """Whether the line has a label for most of the places where rows have their figures."""
        if len(line.phrases) < 2 or not self.labels_figures(line):
            return False
        figures = [place for place in self.places if place.figure]
        over = [p for p in line.phrases if self._over_figures(p) and not is_value(p.text)]
        covered = sum(any(overlap(place, p) > -p.size for p in over) for place in figures)
        return 2 * covered > len(figures) or len(over) > 2

    def fits(self, line: Line) -> bool:
        figures = figures_in(line)
        if len(line.phrases) == 1 and not is_amount(line.text):  # perhaps only the end of a description
            texts = [place for place in self.places if not place.figure] or self.labels
            counts = any(place.figure and _aligned(place, line.phrases[0], 1) for place in self.places)
            if not counts and any(abs(place.left - line.left) < 1 for place in texts):
                return False
        if not self.places:
            return bool(figures) and (len(line.phrases) > 1 or self.under_label(figures[0]))
        if self.resumes(line):
            return True
        aligned = [phrase for phrase in line.phrases if self.aligned(phrase)]
        placed = [phrase for phrase in line.phrases if phrase in aligned or self.under_label(phrase)]
        hits = [phrase for phrase in figures if phrase in placed]
        if not hits or self.runs_over_figures(line):
            return False
        if is_amount(hits[-1].text) and self.flush(hits[-1]) and len(line.phrases) < 3:
            return True
        amount = any(is_amount(phrase.text) for phrase in hits)
        if len(line.phrases) == 1:
            return amount or bool(aligned)
        # A row's figures may stand on a line of their own, in columns that have had none yet.
        return 3 * len(placed) >= 2 * len(line.phrases) and (amount or 2 * len(aligned) >= len(line.phrases))

    def fits_closely(self, line: Line) -> bool:
        """Good enough to go on after a wide gap, a total or a page break."""
        aligned = [phrase for phrase in line.phrases if self.aligned(phrase)]
        figures = sum(is_value(phrase.text) for phrase in aligned)
        return (
            len(aligned) >= max(2, 0.7 * len(line.phrases))
            and figures >= max(1, min(2, self.figures), self.figures - 3)
            and (figures > 2 or not self.runs_over_figures(line))
        )

    def resumes(self, line: Line) -> bool:
        """Whether a row begins here, perhaps with its number and name alone."""
        first = line.phrases[0]
        numbered = (
            len(line.phrases) > 1
            and is_figure(first.text)
            and (self.flush(first) or (bool(self.labels) and overlap(min(self.labels, key=_LEFT), first) > 0))
            and all(map(self.flush, line.phrases[1:]))
        )
        return numbered or self.fits_closely(line) or self._opens_column(line)

    def _unused_labels(self) -> list[Place]:
        return [label for label in self.labels if not any(overlap(label, p) > 0 for p in self.places)]

    def _opens_column(self, line: Line) -> bool:
        """Whether its amount is the first in its column, as a first deduction is after the earnings."""
        *others, last = line.phrases
        if not others or not is_amount(last.text) or not all(map(self.flush, others)):
            return False
        return any(overlap(label, last) > 0 for label in self._unused_labels())

    def fits_as_text(self, line: Line) -> bool:
        known = self.labels + self.places
        aligned = sum(_aligned_with_any(known, phrase, 0.4 * phrase.size) for phrase in line.phrases)
        if not self.places:
            aligned = sum(map(self.under_label, line.phrases))
        return aligned >= max(2, 0.75 * len(line.phrases))

    def closes(self, line: Line) -> bool:
        """Whether this is a label with figures, the last of them below a column of figures."""
        figures = [phrase for phrase in line.phrases if is_number(phrase.text)]
        labels = [phrase for phrase in line.phrases if len(phrase.text) > 4 and not is_figure(phrase.text)]
        if not figures or (
            len(labels) > 1 and any(is_amount(f.text) and f.left < labels[-1].left for f in figures)
        ):
            return False
        if sum(vocabulary.names_column(phrase.text) for phrase in line.phrases) > 2:
            return False  # the header of a table that stands beside the totals
        known = [place for place in self.places if place.figure] or self.labels
        known = known + self._unused_labels()
        return any(overlap(place, figure) > -figure.size for place in known for figure in figures[-2:])


@dataclass(slots=True)
class Body:
    """The lines below a header. Those from `firm` on are candidates for the last row's further lines."""

    start: int
    firm: int
    end: int
    records: set[Line]  # lines that keep to the columns
    sums: set[Line]  # lines that read like totals or carry-overs, which need not
    pattern: Pattern
    strays: int = 0  # lines with figures that keep to nothing


def figures_in(line: Line) -> list[Phrase]:
    """Dashes in the place of figures count, but not one that opens a line."""
    if line.figures is None:
        first = line.phrases[:1]
        line.figures = [p for p in line.phrases if is_figure(p.text) or (is_blank(p.text) and p not in first)]
    return line.figures


def pattern_of(header: Header | None) -> Pattern:
    return Pattern([Place(p.left, p.right, False, False) for p in header.phrases] if header else [])


def line_label(line: Line) -> str:
    return label_of([phrase.text for phrase in line.phrases])


def grow(sheet: Sheet, start: int, pattern: Pattern, *, text_only: bool = False) -> Body:
    resumed = bool(pattern.places)
    lines = sheet.lines
    body = Body(start, start, start, set(), set(), pattern)
    closed = apart = False
    strays = wide = 0
    for index in range(start, len(lines)):
        line = lines[index]
        gap = (line.top - lines[index - 1].bottom) / line.size if index > start else 0.0
        if not line.phrases:
            continue
        if _is_page_mark(line) or (index > start and _is_new_header(line, pattern, closed=closed)):
            break
        if body.records and _heads_another(lines, index, pattern, text_only=text_only):
            break
        titled = not figures_in(line) and index > start and line.size > 1.15 * lines[index - 1].size
        if closed and gap > 1.5 and (not pattern.labels or (titled and not body.records)):
            break
        figures = figures_in(line)
        label = _sum_label(line, pattern) if figures else ""
        apart = gap > 3.5 or line.furniture or (apart and body.firm < body.end)
        if text_only and gap > 2.5:
            break
        if figures and _reads_like_sum(line, label, pattern, closed=closed):
            if not pattern.closes(line) or (gap > 6 and not totals.is_carry(label)):
                break
            body.sums.add(line)
            closed = bool(body.records) and not totals.is_carry(label)
        elif _is_record(line, pattern, text_only=text_only, doubtful=closed or apart or strays > 1) or (
            figures
            and not closed
            and not line.furniture
            and gap < 6
            and len(line.phrases) > 1
            and all(map(pattern.flush, line.phrases))
        ):
            body.records.add(line)
            pattern.learn(line)
            closed = False
        elif (
            closed
            and index == body.firm + _typed_rules(lines, body.firm)
            and not apart
            and pattern.closes(line)
        ):
            body.sums.add(line)
        else:
            strays += len(line.phrases) > 1 and any(is_amount(figure.text) for figure in figures)
            wide += pattern.runs_over_figures(line)
            if (
                gap > (4.5 if closed or not body.records else 10)
                or (line.furniture and body.records)
                or strays > 2
                or wide > (1 if closed else 8)
            ):
                break
            if index - body.firm > (60 if (body.records or resumed) and not closed else 8):
                break
            body.end = index + 1
            continue
        body.firm = body.end = index + 1
        body.strays += strays
        strays = wide = 0
    return body


def _is_record(line: Line, pattern: Pattern, *, text_only: bool, doubtful: bool) -> bool:
    if text_only:
        return pattern.fits_as_text(line) and not line.furniture
    if not figures_in(line):
        return False
    return pattern.resumes(line) if doubtful and pattern.places else pattern.fits(line)


def _typed_rules(lines: list[Line], start: int) -> int:
    return next((count for count, line in enumerate(lines[start : start + 4]) if line.phrases), 0)


def _sum_label(line: Line, pattern: Pattern) -> str:
    """Forms print a greeting or the terms of payment left of their totals."""
    words = [phrase for phrase in line.phrases if not is_figure(phrase.text) and not is_sign(phrase.text)]
    if len(words) > 1 and len(figures_in(line)) == 1 and totals.is_total(words[-1].text):
        beside_figures = any(p.figure and overlap(p, words[-1]) > -2 * line.size for p in pattern.places)
        if beside_figures and not any(not p.figure and _aligned(p, words[-1], 1) for p in pattern.places):
            return words[-1].text
    return line_label(line)


def _reads_like_sum(line: Line, label: str, pattern: Pattern, *, closed: bool) -> bool:
    """Products are called "Transport" or "Total Care" too, but they come with a number or a quantity."""
    carry = totals.is_carry(label)
    if not carry and (not totals.mentions_total(label) or totals.is_included(label)):
        return False
    numbers = [phrase for phrase in line.phrases[1:] if is_number(phrase.text)]
    counts = [p for p in figures_in(line) if not is_amount(p.text) and "%" not in p.text]
    if not numbers or (line.phrases[0] in counts and pattern.aligned(line.phrases[0])):
        return False
    if not carry and not totals.is_total(label) and len(counts) == len(figures_in(line)):
        return False
    if not carry and not totals.is_total(label) and not line.bold:
        # A booking's text may hold any word, and a day's date may be printed only once.
        if is_day(line.phrases[0].text) or (pattern.dated and not totals.opens_with_total(label)):
            return False
        if pattern.dated and not closed and all(map(pattern.aligned, line.phrases)):
            return False
    if not pattern.places:
        alone = len(numbers) == 1 and totals.is_total(label) and len(pattern.labels) > 2
        return not counts and (carry or alone)
    in_line = all(pattern.aligned(phrase) or is_sign(phrase.text) for phrase in line.phrases)
    if in_line and counts and len(numbers) > 1 and not totals.is_total(label):
        return False
    if carry:
        return not in_line or (len(numbers) < max(2, pattern.figures) and not (counts and len(numbers) > 1))
    if not counts and (closed or totals.is_total(label)):
        return True
    return len(figures_in(line)) < pattern.figures or not in_line


def _is_page_mark(line: Line) -> bool:
    return (
        line.furniture
        and bool(vocabulary.PAGE_MARK.search(line.text))
        and not any(is_amount(phrase.text) for phrase in line.phrases)
    )


def _is_new_header(line: Line, pattern: Pattern, *, closed: bool) -> bool:
    if len(line.phrases) < 2 or not could_head(line) or not is_named(line.phrases):
        return False
    # "Artikelnr.  Lieferdatum" within a description is none.
    return (
        closed
        or len(line.phrases) > 2
        or any(p.figure and line.right > p.left > line.left for p in pattern.places)
    )


def _heads_another(lines: list[Line], index: int, pattern: Pattern, *, text_only: bool) -> bool:
    """Whether the header of the next table stands here, whatever its words."""
    line, above = lines[index], lines[index - 1]
    if len(line.phrases) < 2 or any(not could_be_label(figure.text) for figure in figures_in(line)):
        return False
    gap = (line.top - above.bottom) / line.size
    smaller = line.size < 0.9 * above.size
    if text_only:
        restyled = (line.bold and not above.bold) or (smaller and gap > 0.8)
        return restyled and could_head(line) and not figures_in(line)
    titled = not figures_in(above) and (above.bold or not pattern.fits_as_text(line))
    set_off = gap > 1.5 or (line.bold and gap > 0.2) or (titled and not smaller and len(line.phrases) > 2)
    # A summary under a title of its own has few of the list's columns.
    is_summary = line.bold and above.bold and len(above.phrases) == 1 and titled and index > 1
    if is_summary and above.top - lines[index - 2].bottom > 1.5 * above.size:
        return not is_prose(line) and pattern.labels_figures(line)
    return set_off and not is_prose(line) and pattern.is_headed_by(line)


def _aligned(place: Place, phrase: Phrase, tolerance: float) -> bool:
    left, right = phrase.left - place.left, phrase.right - place.right
    return abs(left) <= tolerance or abs(right) <= tolerance or abs(left + right) <= 2 * tolerance


def _aligned_with_any(places: list[Place], phrase: Phrase, tolerance: float) -> bool:
    """`_aligned` without a call for each place, as long lists spend much of their time here."""
    start, end = phrase.left, phrase.right
    for place in places:
        if place.left <= end and place.right >= start:
            left, right = start - place.left, end - place.right
            if abs(left) <= tolerance or abs(right) <= tolerance or abs(left + right) <= 2 * tolerance:
                return True
    return False

"""Finds a table by its alignment: below a header, without one, or going on from the page before."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise
from statistics import median_low

from parsing.layout import vocabulary
from parsing.layout.cards import holds_pairs
from parsing.layout.columns import Column, find_columns, tight_cuts
from parsing.layout.extent import Body, Pattern, figures_in, grow, line_label, pattern_of
from parsing.layout.figures import cents, is_amount, is_date, is_day, is_value
from parsing.layout.geometry import Line, Sheet
from parsing.layout.header_search import completed, header_above
from parsing.layout.headers import Header, header_at, is_prose
from parsing.layout.labels import label_columns, spread_headings
from parsing.layout.parts import DraftRow, TablePart, WholeTable
from parsing.layout.plausibility import is_contents, is_label_table, is_table
from parsing.layout.roles import Roles, find_roles
from parsing.layout.rows import fill_rows, make_entries
from parsing.layout.tiers import has_tiers, unfold
from parsing.values import totals

_MAX_COLUMNS = 60


class Failures:
    """Where lines ended that proved to be no table.

    In a long text of like lines, each would be tried as a header and read to that same end. After some
    tries only a page's worth before it is left to try, so a printed page is always searched in full.
    """

    TRIES, PAGE_LINES = 20, 120

    def __init__(self) -> None:
        self._ends = Counter[int]()
        self.next_try = 0

    def add(self, body: Body) -> None:
        self._ends[body.firm] += 1
        if self._ends[body.firm] >= self.TRIES:
            self.next_try = body.firm - self.PAGE_LINES


def table_at(
    sheet: Sheet, index: int, floor: int, before: TablePart | None, failures: Failures
) -> TablePart | None:
    """The table that begins at this line, or a little above it but not above `floor`."""
    if len(sheet.lines[index].phrases) < 2:
        return None
    header = header_at(sheet, index, floor)
    if header and (part := _with_header(sheet, header, before, failures)):
        return part
    if before and (part := _going_on(sheet, index, floor, before) or _going_on_below(sheet, index, before)):
        return part
    return _without_header(sheet, index, floor, failures, doubtful=header is not None)


def _going_on_below(sheet: Sheet, index: int, before: TablePart) -> TablePart | None:
    """A page that begins with a row whose figures stand on its last line."""
    pattern, lines = before.pattern, sheet.lines
    if before.text_only or before.whole.last_row is None or is_label_table(before) or lines[index].furniture:
        return None
    for line in lines[index : index + 4]:
        if not line.phrases or not all(map(pattern.flush, line.phrases)):
            break
        if line is not lines[index] and is_amount(line.phrases[-1].text):
            part = _continued(sheet, None, grow(sheet, index, pattern.moved(0)), before, 0)
            return part if part.rows else None
    return None


def _with_header(
    sheet: Sheet, header: Header, before: TablePart | None, failures: Failures
) -> TablePart | None:
    if header.end < len(sheet.lines):
        last, first = header.lines[-1], sheet.lines[header.end]
        if first.top - last.bottom > 4 * last.size and not (header.named and len(header.phrases) > 3):
            return None
    if before and (shift := _repeats(header, before)) is not None:
        part = _repeated(sheet, header, before, shift)
        if part:
            return part
    elif before and _is_banner(sheet, header, before):
        return None
    figures = grow(sheet, header.end, pattern_of(header))
    whole = completed(sheet, header, figures)
    if whole is None:
        return None
    if whole is not header:
        header, figures = whole, grow(sheet, whole.end, pattern_of(whole))
    readings = [(figures, False)]
    priced = any(place.amount for place in figures.pattern.places[1:])
    if not priced and (header.named or header.lines[0].bold or sheet.across or _is_spread(header)):
        texts = grow(sheet, header.end, pattern_of(header), text_only=True)
        readings.insert(0 if len(texts.records) > 1.2 * len(figures.records) else 1, (texts, True))
    for body, text_only in readings:
        # Only labels of the trade, or bold ones or a rule above figures, make a table of one row.
        marked = not text_only and (header.lines[0].bold or sheet.across)
        if len(body.records) < 2 and not (header.named or before or marked):
            continue
        part = _part(sheet, header, body, text_only=text_only)
        if part and before and _titles(part.columns) == _titles(before.columns):
            return _part(sheet, header, body, text_only=text_only, before=before)
        if part and is_table(part, sheet, header, body, text_only=text_only):
            return part
        failures.add(body)
    return None


def _is_banner(sheet: Sheet, header: Header, before: TablePart) -> bool:
    """A title and a date or number at the top of a page, below which the table goes on."""
    if len(header.lines[0].phrases) > 2 or len(before.columns) < 3 or is_label_table(before):
        return False
    if not any(map(str.isdigit, header.lines[0].text)):
        return False
    below = [line for line in sheet.lines[header.start + 1 : header.end + 8] if len(line.phrases) > 1]
    return any(before.pattern.resumes(line) for line in below)


def _is_spread(header: Header) -> bool:
    """Whether several labels stand further apart than the words of justified text."""
    line = header.lines[0]
    return len(line.phrases) > 2 and all(b.left - a.right > line.size for a, b in pairwise(line.phrases))


def _titles(columns: list[Column]) -> list[str]:
    return [column.title for column in columns]


def _repeats(header: Header, before: TablePart) -> float | None:
    """How far the header has moved sideways, if it is that of `before` with the same column widths."""
    labels = sorted(before.pattern.labels, key=lambda label: label.left)
    phrases = sorted(header.phrases, key=lambda phrase: phrase.left)
    words = {word for title in before.whole.titles for word in title.split()}
    if len(labels) != len(phrases) or words != {token.text for phrase in phrases for token in phrase.tokens}:
        return None
    shift = phrases[0].left - labels[0].left
    same = all(
        abs(phrase.left - label.left - shift) < 2 for phrase, label in zip(phrases, labels, strict=True)
    )
    return shift if same else None


def _repeated(sheet: Sheet, header: Header, before: TablePart, shift: float) -> TablePart | None:
    if before.whole.last_row is None:
        return None
    body = grow(sheet, header.end, before.pattern.moved(shift), text_only=before.text_only)
    return _continued(sheet, header, body, before, shift)


def _going_on(sheet: Sheet, index: int, floor: int, before: TablePart) -> TablePart | None:
    """A table that goes on without its header."""
    line = sheet.lines[index]
    if before.heading:
        return _below_parted_header(sheet, index, before) if figures_in(line) and not line.furniture else None
    shift = _shift(line, before)
    if shift is None:
        return None
    pattern = before.pattern.moved(shift)
    start = index
    while start > floor and _precedes(sheet.lines[start - 1], sheet.lines[start], before, shift):
        start -= 1
    body = grow(sheet, start, pattern, text_only=before.text_only)
    if before.text_only and any(not other.furniture for other in sheet.lines[floor:start]):
        return None
    part = _continued(sheet, None, body, before, shift) if body.firm > index else None
    return part if part and (part.rows or part.handed_back) else None


def _below_parted_header(sheet: Sheet, index: int, before: TablePart) -> TablePart | None:
    part = _part(sheet, None, grow(sheet, index, before.pattern.moved(0)), text_only=False, before=before)
    return part if part and _titles(part.columns) == before.whole.titles else None


def _shift(line: Line, before: TablePart) -> float | None:
    """Facing pages may have mirrored margins."""
    pattern, figures = before.pattern, figures_in(line)
    if is_label_table(before) or before.whole.last_row is None:
        return None
    if before.text_only:
        return 0.0 if pattern.fits_as_text(line) and not line.furniture else None
    if not figures:
        return None
    label = line_label(line)
    closed = [row.kind for row in before.rows[-2:]] == ["total", "total"]
    if pattern.resumes(line) and not (closed and len(figures) < pattern.figures):
        return 0.0
    adds_up = cents(figures[-1].text) in before.sums.values()
    if not closed and (totals.is_carry(label) or totals.is_total(label) or adds_up) and pattern.closes(line):
        return 0.0
    if not closed and len(figures) > 2:
        shift = figures[-1].right - max(place.right for place in pattern.places)
        if all(map(pattern.moved(shift).flush, line.phrases)):
            return shift
    return None


def _precedes(line: Line, below: Line, before: TablePart, shift: float) -> bool:
    """Whether a line above the first row of a page is part of the table."""
    if not line.phrases or below.top - line.bottom > 2 * line.size or vocabulary.PAGE_MARK.search(line.text):
        return totals.is_carry(line_label(line)) and bool(figures_in(line))
    if figures_in(line) and totals.is_carry(line_label(line)):
        return True
    columns, roles = before.columns, before.roles
    if line.furniture and not (roles.text and abs(line.left - shift - columns[roles.text].left) < 1):
        return False
    text = columns[roles.text]
    limit = columns[roles.key].left if roles.key is not None and roles.key > roles.text else text.right + 50
    if any(-1.5 < phrase.left - shift - text.left < 2 * line.size for phrase in line.phrases):
        return line.right - shift < limit or before.pattern.moved(shift).fits(line)
    return (
        len(line.phrases) == 1
        and below.top - line.bottom < line.size
        and line.right - shift < limit
        and line.left - shift > columns[0].left - 2 * line.size
    )


def _without_header(
    sheet: Sheet, index: int, floor: int, failures: Failures, *, doubtful: bool
) -> TablePart | None:
    """Rows first, and then the header above them if there is one. A `doubtful` line looks like a header."""
    line = sheet.lines[index]
    late = _amount_below(sheet, index)
    priced = bool(late) or any(is_amount(phrase.text) for phrase in line.phrases[1:])
    if not (priced or _opens_list(sheet, index, doubtful=doubtful)) or totals.is_total(line_label(line)):
        return None
    above = sheet.lines[index - 1]
    is_close = index and line.top - above.bottom < 1.5 * line.size
    if is_close and figures_in(above) and not is_day(line.phrases[0].text):
        summed = any(totals.is_total(phrase.text) for phrase in above.phrases)
        if summed or (is_amount(above.phrases[-1].text) and line.left > above.left + 0.4 * line.size):
            return None  # payments below a total, or the breakdown of one amount
    text_only = not figures_in(line)
    pattern = Pattern()
    for known in [line, late] if late else [line] if text_only else []:
        pattern.learn(known)
    body = grow(sheet, index, pattern, text_only=text_only)
    if not priced and is_contents(
        [other for other in sheet.lines[index : body.firm] if other in body.records]
    ):
        failures.next_try = body.firm
        return None
    part = _part(sheet, None, body, text_only=text_only) if priced or len(body.records) > 2 else None
    if not part or not is_table(part, sheet, None, body, text_only=text_only):
        failures.add(body)
        return None
    columns = [column for column in part.columns if column.members]
    header = header_above(sheet, index, floor, columns) if len(columns) > 1 else None
    below = [other for other in sheet.lines[index + 1 : body.firm] if other in body.records]
    if line.bold and not priced and below and not any(other.bold for other in below[:3]):
        # Its labels are numbers, such as months or sizes.
        start = header.start if header else index
        if not header or len(header.phrases) < len(line.phrases):
            header = Header(start, index + 1, [*(header.lines if header else []), line], named=False)
            body = replace(body, start=index + 1, records=body.records - {line})
    if header:
        body.pattern.labels = pattern_of(header).labels
        return _part(sheet, header, body, text_only=text_only) or part
    return part


def _amount_below(sheet: Sheet, index: int) -> Line | None:
    """The last line of a booking that begins here with its date, and prints its amount there."""
    line = sheet.lines[index]
    if not is_date(line.phrases[0].text) or any(is_amount(phrase.text) for phrase in line.phrases):
        return None
    starts = [phrase.left for phrase in line.phrases[1:]]
    for below in sheet.lines[index + 1 : index + 6]:
        if not below.phrases or not any(abs(below.left - left) < 1 for left in starts):
            break
        if len(below.phrases) > 1 and is_amount(below.phrases[-1].text):
            return below
    return None


def _opens_list(sheet: Sheet, index: int, *, doubtful: bool) -> bool:
    """Whether the lines below repeat this one's columns. It spares most lines the full search."""
    line = sheet.lines[index]
    if (len(line.phrases) < 3 and not is_value(line.phrases[-1].text)) or holds_pairs(line):
        return False
    if max(b.left - a.right for a, b in pairwise(line.phrases)) < line.size and len(figures_in(line)) < 2:
        return False
    if is_prose(line) and not (len(line.phrases) > 2 and figures_in(line)):
        return False
    pattern = Pattern()
    pattern.learn(line)
    alike = [
        other
        for other in sheet.lines[index + 1 : index + 8]
        if len(other.phrases) > max(1, len(line.phrases) / 2)
        and sum(map(pattern.aligned, other.phrases)) >= 0.75 * len(other.phrases)
    ]
    if len(alike) < 2:
        return False
    figures = median_low(len(figures_in(other)) for other in alike)
    return not doubtful or (line.bold == alike[0].bold and len(figures_in(line)) >= figures)


def _part(
    sheet: Sheet, header: Header | None, body: Body, *, text_only: bool, before: TablePart | None = None
) -> TablePart | None:
    tiered = header is not None and not text_only and has_tiers(sheet, header, body)
    if tiered:
        sheet, header, body = unfold(sheet, header, body)
    lines = sheet.lines[body.start : body.firm]
    records = [line for line in lines if line in body.records]
    heading = header.lines if header else before.heading if before else []
    if not records:
        return _header_alone(sheet, header, body) if header and not text_only else None
    cuts = tight_cuts(heading, records)
    others = [line for line in lines if line not in body.records and line not in body.sums]
    columns = find_columns(records, others, cuts)
    if len(columns) > _MAX_COLUMNS:
        return None
    middle = records[0].middle
    walls = [rule.left for rule in sheet.down if rule.top <= middle <= rule.bottom]
    columns = label_columns(columns, heading, cuts, walls)
    if len(columns) < 2:
        return None
    spread_headings(columns, heading, sheet)
    entries = make_entries(sheet, body, columns, cuts)
    firm = [entry for entry in entries if not entry.sum and entry.line.top <= lines[-1].top]
    letters = [sum(sum(map(str.isalpha, entry.text(at))) for entry in firm) for at in range(len(columns))]
    whole = before.whole if before else WholeTable(_titles(columns), tiered)
    part = _new_part(header, body, whole, columns, find_roles(columns, letters), cuts, text_only=text_only)
    fill_rows(part, sheet, entries, before=before)
    return part


def _header_alone(sheet: Sheet, header: Header, body: Body) -> TablePart | None:
    """A header that the page break has parted from its rows."""
    rest = sheet.lines[header.end :]
    if (
        not header.named
        or max(len(line.phrases) for line in header.lines) < 4
        or any(line.phrases and not line.furniture for line in rest)
    ):
        return None
    columns = label_columns([], header.lines, [], [])
    roles = find_roles(columns, [0] * len(columns))
    part = _new_part(header, body, WholeTable(_titles(columns)), columns, roles, [], text_only=False)
    part.heading = header.lines
    return part


def _continued(sheet: Sheet, header: Header | None, body: Body, before: TablePart, shift: float) -> TablePart:
    if before.whole.tiered:
        sheet, header, body = unfold(sheet, header, body)
    columns = [replace(c, left=c.left + shift, right=c.right + shift) for c in before.columns]
    cuts = [cut + shift for cut in before.cuts]
    part = _new_part(header, body, before.whole, columns, before.roles, cuts, text_only=before.text_only)
    if header:
        part.rows[0] = _header_row(columns, header)
    if entries := make_entries(sheet, body, columns, cuts):
        fill_rows(part, sheet, entries, before=before)
    return part


def _new_part(
    header: Header | None,
    body: Body,
    whole: WholeTable,
    columns: list[Column],
    roles: Roles,
    cuts: list[float],
    *,
    text_only: bool,
) -> TablePart:
    rows = (
        [DraftRow("header", [[phrase.tokens for phrase in column.label] for column in columns])]
        if header
        else []
    )
    start = header.start if header else body.start
    return TablePart(
        start,
        body.start,
        rows,
        whole,
        columns,
        roles,
        body.pattern,
        cuts,
        text_only,
        sure=not body.strays,
        sums=whole.sums.copy(),
    )


def _header_row(columns: list[Column], header: Header) -> DraftRow:
    """The repeated header in the cells that it had at first, but with its own words on this page."""
    tokens = [token for phrase in header.phrases for token in phrase.tokens]
    return DraftRow(
        "header",
        [
            [
                [
                    min(
                        (own for own in tokens if own.text == token.text),
                        key=lambda own: abs(own.left - column.left),
                    )
                    for token in phrase.tokens
                ]
                for phrase in column.label
            ]
            for column in columns
        ],
    )

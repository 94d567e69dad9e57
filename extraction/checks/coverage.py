"""Finds what looks like a record and gave none: rows of tables, lines, paragraphs, bullets and blocks."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from decimal import Decimal
from functools import cache
from itertools import groupby

from extraction.checks.printed import WORD, Printed, label_of
from extraction.checks.subject import ZERO, Subject
from extraction.document.amounts import classify, grand_total
from extraction.document.lines import Line
from extraction.document.pay import is_pay_sum
from extraction.kinds import kind_of
from extraction.roles import LINE_AMOUNTS, MONEY, role_of
from extraction.vocabulary import keys_of
from parsing.values.dates import find_dates
from parsing.values.totals import mentions_total

_BULLET = re.compile(r"\s*(?:[-*•–·]|\d{1,3}[.)])\s")
_FIRST_POSITION = re.compile(r"0*10?\.?")
_DIGIT = re.compile(r"\d")
# With at least five digits, so that no position, year or date without a year is one.
_IDENTIFIER = re.compile(r"(?:[^\s9]*9){5}\S*")
_PROSE_WORDS = 5
_SAMPLE = 100
_LONG_LIST = 20


def shape_of(printed: Printed, line: Line) -> str:
    """A letter for each date (D), amount of money (M), other number (N) and run of words (W), in order."""
    if line.start not in printed.shapes:
        printed.shapes[line.start] = _shape(printed, line)
    return printed.shapes[line.start]


def _shape(printed: Printed, line: Line) -> str:
    marks = [(start, end, "D") for start, end in printed.dates(line)]
    marks += [(*figure.span, "M" if figure.is_money else "N") for figure in printed.figures(line)]
    shape, since = "", line.start
    for start, end, letter in [*sorted(marks), (line.end, line.end, "")]:
        words = WORD.findall(printed.text, since, max(since, start))
        shape += "W" * any(len(word) > 3 or not word.isupper() for word in words) + letter
        since = end
    # Numbers within a description come and go.
    return re.sub(r"W[WND]*W|W[ND]+(?=M|$)", "W", shape)


def _likeness(printed: Printed, line: Line) -> Hashable | None:
    """What lines outside tables have in common if they are of one kind; None if they have no mark."""
    if (label := label_of(line)) in printed.block_labels:
        return "label", label
    if not _DIGIT.search(line.text):
        return None
    shape = shape_of(printed, line)
    if len(line.cells) == 1 and "M" in shape and len(WORD.findall(line.text)) >= _PROSE_WORDS:
        return "prose", bool(printed.dates(line))
    return shape if "M" in shape or len(shape.replace("W", "")) >= 2 else None


def _filled(line: Line) -> frozenset[int]:
    return frozenset([index for index, (start, end) in enumerate(line.cells) if end > start])


def left_over_lines(subject: Subject) -> list[Line]:
    """Lines that are shaped like those of the records, and are no record's own."""
    printed = subject.printed
    taken = {line.start: line for line in subject.own_lines}
    patterns: dict[tuple[str, ...], set[frozenset[int]]] = defaultdict(set)
    figured: dict[tuple[str, ...], set[int]] = defaultdict(set)
    for line, anchor in zip(subject.own_lines, subject.anchors, strict=True):
        if line.header is not None:
            patterns[line.header].add(_filled(line))
            if anchor and anchor.start is not None and subject.series:
                figured[line.header].add(sum(end < anchor.start for _, end in line.cells))
    sample = list(taken.values())[:: len(taken) // _SAMPLE + 1]
    kinds = cache(lambda: {_likeness(printed, line) for line in sample})
    outside = {line.start for line in subject.other_lines}
    found = []
    for line in printed.lines:
        if (
            line.start in taken
            or line.start in subject.other_lists
            or line.kind in ("header", "total", "carry")
            or line.start in printed.pending
        ):
            continue
        if line.header in patterns and line.header is not None:
            is_like = _fills_like(printed, line, patterns[line.header], figured[line.header])
        else:
            # Another table, with a header of its own, holds something else unless its rows are dated too.
            is_like = not any(line.header or ()) or (
                line.start in outside and subject.is_dated and bool(printed.dates(line))
            )
            is_like = is_like and (kind := _likeness(printed, line)) is not None and kind in kinds()
        if is_like and not printed.is_sum(line) and not (subject.is_payslip and is_pay_sum(line.text)):
            found.append(line)
    left = {*_without_details(subject, found, outside), *_left_bullets(subject), *_left_identifiers(subject)}
    return sorted((line for line in left if line.start not in printed.outdated), key=lambda line: line.start)


def _fills_like(printed: Printed, line: Line, patterns: set[frozenset[int]], figured: set[int]) -> bool:
    filled = _filled(line)
    if figured and not any(figure.cell in figured for figure in printed.figures(line)):
        return False
    if figured and not WORD.search(line.text) and filled not in patterns:
        return False
    return filled in patterns or (len(filled) >= 2 and 2 * len(filled) >= min(map(len, patterns)))


def _without_details(subject: Subject, found: list[Line], outside: set[int]) -> list[Line]:
    """A second line of the same shape within a record is a detail if most records have one."""
    within = Counter(subject.before(line.start) for line in found if line.start not in outside)
    usual = 2 * len(within) > len(subject.records) > 1
    return [line for line in found if line.start in outside or not usual]


def _left_bullets(subject: Subject) -> list[Line]:
    """The rest of a list of which most bullets gave a record."""
    outside = {line.start for line in subject.other_lines}
    left: list[Line] = []
    for is_list, group in groupby(subject.printed.lines, lambda line: bool(_BULLET.match(line.text))):
        bullets = list(group)
        rest = [line for line in bullets if line.start in outside]
        if is_list and 2 * len(rest) < len(bullets):
            left += [line for line in rest if not subject.series or subject.printed.figures(line)]
    return left


def _left_identifiers(subject: Subject) -> list[Line]:
    """Lines that open with a new identifier in the form that opens the records.

    They are rows that the table finder tore apart, so their figures may stand elsewhere in the text.
    """

    def opening(line: Line) -> str:
        return subject.printed.text[slice(*line.cells[0])] if len(line.cells) > 1 else ""

    taken = {opening(line) for line in subject.own_lines} - {""}
    forms = set(_DIGIT.sub("9", "\0".join(taken)).split("\0"))
    if len(taken) < 3 or len(forms) > 1 or not _IDENTIFIER.fullmatch(min(forms)) or find_dates(min(taken)):
        return []
    headers = {None, *(line.header for line in subject.own_lines)}
    lines = (line for line in subject.other_lines if line.header in headers and opening(line) not in taken)
    return [line for line in lines if _DIGIT.sub("9", opening(line)) in forms]


def check_unread_block(subject: Subject) -> None:
    """A second date, and an unread amount under the same header as the record's, are a block beside it."""
    if not subject.is_dated or subject.report.left_over:
        return
    if all(len(set(header)) == len(header) for header in {line.header or () for line in subject.own_lines}):
        return
    printed = subject.printed
    spans = [span for record in subject.records for cell in record.cells.values() for span in cell.spans]
    read = {start for start, _ in spans}
    for line, anchor in zip(subject.own_lines, subject.anchors, strict=True):
        if not (anchor and anchor.header and line.header and line.header.count(anchor.header) > 1):
            continue
        twins = [one for one in printed.figures(line) if line.header_of(one.cell) == anchor.header]
        unread = [one for one in twins if one.is_money and one.span[0] not in read]
        if unread and len(printed.dates(line)) > len(twins) - len(unread):
            subject.problem("left_over", unread[0].span, count=1, line=printed.excerpt(line.start, line.end))
            return


def is_full_row(subject: Subject, line: Line) -> bool:
    """Whether a left-over line looks like a missed record, and not like a charge or discount.

    In a table it must fill as many cells as the records do. Outside one, its label decides.
    """
    if line.header is None:
        return label_of(line) in subject.printed.block_labels
    widths = [len(_filled(own)) for own in subject.own_lines[:_SAMPLE] if own.header == line.header]
    width = len(_filled(line))
    return bool(widths) and width >= min(widths) and (width > 2 or not _is_adjustment(subject.printed, line))


def check_left_overs(subject: Subject, lines: Sequence[Line]) -> None:
    printed = subject.printed
    lines = [line for line in lines if line.start not in subject.sum_lines]
    # Discounts and charges under the last row belong to the document.
    lines = [
        line
        for line in lines
        if line.start < subject.starts[-1] or is_full_row(subject, line) or not _is_adjustment(printed, line)
    ]
    if subject.report.complete:
        lines = _unaccounted(subject, lines)
    if lines:
        subject.report.left_over = [(line.start, line.end) for line in lines]
        place = subject.report.left_over[0]
        subject.problem("left_over", place, count=len(lines), line=printed.excerpt(*place))


def check_first_row(subject: Subject) -> None:
    """A list without a header may have lost its first line, and with it the name of its first item."""
    printed, first = subject.printed, subject.own_lines[0]
    if kind_of(subject.plan) != "line" or any(first.header or ()) or subject.report.left_over:
        return
    above = [line for line in subject.other_lines if line.end <= subject.starts[0] and line.text.strip()]
    for line in above[-1:]:
        cells = [printed.text[start:end] for start, end in line.cells if end > start]
        if len(cells) >= 3 and _FIRST_POSITION.fullmatch(cells[0]) and WORD.search(line.text):
            place = line.start, line.end
            subject.report.left_over = [place]
            subject.problem("left_over", place, [0], count=1, line=printed.excerpt(*place))


def check_closing_rows(subject: Subject) -> None:
    """Rows below a total count as part of it. One that names no sum or charge may be a record instead."""
    headers = {line.header for line in subject.own_lines}
    for line in subject.other_lines:
        if line.kind == "total" and line.header in headers and line.start not in subject.other_lists:
            label = " ".join(WORD.findall(line.text))
            subject.inconclusive |= bool(label) and not classify(label)[0] and not mentions_total(label)


def _is_adjustment(printed: Printed, line: Line) -> bool:
    labels = [classify(figure.label) for figure in printed.figures(line) if figure.is_money][:1]
    return not printed.dates(line) and any(
        kind and other <= (0 if kind in ("paid", "ignored", "change") else 2) for kind, _, other in labels
    )


def _unaccounted(subject: Subject, lines: Sequence[Line]) -> list[Line]:
    """A total explains the lines among its rows, unless they come to nothing and so do not show in it."""
    first = min((start for start, _ in subject.accounted), default=0)
    last = max((end for _, end in subject.accounted), default=subject.printed.end)
    full = [line for line in lines if is_full_row(subject, line)]
    cell = {line.header: line for line in subject.own_lines}
    amounts = {line.start: _last_figure(subject.printed, line) for line in full if line.header in cell}
    cancel = not sum(amounts.values(), ZERO)
    seen = {abs(value) for series in subject.series[:1] for value in series.values if value}
    left = []
    for line in lines:
        if (line.start in amounts and (cancel or not amounts[line.start])) or (
            not first <= line.start <= last and _continues(subject, line, seen)
        ):
            left.append(line)
    return left


def _continues(subject: Subject, line: Line, seen: set[Decimal]) -> bool:
    """Beyond the rows that a total bears out, only a rich likeness counts, and no summary of those rows."""
    if any(abs(figure.value) in seen for figure in subject.printed.figures(line) if figure.is_money):
        return False
    if is_full_row(subject, line):
        return True
    subject.inconclusive |= len(shape_of(subject.printed, line)) >= 3 and len(line.cells) >= 3
    return False


def _last_figure(printed: Printed, line: Line) -> Decimal:
    figures = [figure for figure in printed.figures(line) if figure.is_money] or printed.figures(line)
    return figures[-1].value if figures else ZERO


def check_likely_rows(subject: Subject) -> None:
    """Reports a table that fits the request and gave no row, and likely rows where none were read."""
    printed = subject.printed
    used = {line.header for line in subject.own_lines}
    names = [column.name for column in subject.plan.columns if not column.per_document]
    fits = {header: _fit(names, header) for header in {line.header for line in printed.lines} if header}
    needed = max(min(2, len(names)), len(names) / 2, *(fits.get(header, 0) for header in used if header))
    rows = [
        line
        for line in subject.other_lines
        if line.kind == "data" and line.header and line.header not in used and fits[line.header] >= needed
    ]
    aside = subject.other_lists | printed.outdated
    rows = [line for line in rows if line.start not in aside]
    rows = [line for line in rows if not printed.is_sum(line) and not _is_adjustment(printed, line)]
    if not subject.records and not rows:
        if kind_of(subject.plan) == "line" and (total := grand_total(printed.amounts(()))):
            subject.problem(
                "total_without_lines", (total.number.start, total.number.end), printed=total.value
            )
            return
        rows = _alike_lines(subject) or _main_list(subject)
    if rows and not subject.report.left_over:
        subject.report.left_over = [(line.start, line.end) for line in rows]
        place = subject.report.left_over[0]
        subject.problem("likely_rows", place, count=len(rows), line=printed.excerpt(*place))


def _main_list(subject: Subject) -> list[Line]:
    """The rows of a long list that is most of the document, if a header has a word of a requested column.

    A word such as "Date", which any list has, does not count.
    """
    lines = subject.printed.lines
    sizes = Counter(line.header for line in lines if line.kind == "data" and line.header)
    names = [column.name for column in subject.plan.columns if not role_of(column.name)]
    for header, size in sizes.most_common(1):
        if size >= _LONG_LIST and 2 * size > len(lines) and _fit(names, header):
            return [line for line in lines if line.kind == "data" and line.header == header]
    return []


def _fit(names: Sequence[str], header: tuple[str, ...]) -> int:
    roles = {"amount" if role in LINE_AMOUNTS else role for role in map(role_of, header)} - {None}
    words = {key for title in header for key in keys_of(title)}
    asked = [("amount" if role_of(name) in LINE_AMOUNTS else role_of(name), keys_of(name)) for name in names]
    return sum(role in roles or words.issuperset(keys) for role, keys in asked)


def _alike_lines(subject: Subject) -> list[Line]:
    """The largest set of lines of one kind that print the amounts, and the dates, which are asked for."""
    printed, columns = subject.printed, [one for one in subject.plan.columns if not one.per_document]
    if not any(role_of(column.name) in MONEY for column in columns):
        return []
    dated = any(column.type == "date" for column in columns)
    kinds: dict[Hashable, list[Line]] = defaultdict(list)
    for line in printed.lines:
        if not any(figure.is_money for figure in printed.figures(line)) or printed.is_sum(line):
            continue
        in_block = label_of(line) in printed.block_labels
        if in_block or (printed.dates(line) if dated else not _is_adjustment(printed, line)):
            kinds[line.header or _likeness(printed, line)].append(line)
    lines = max(kinds.values(), key=len, default=[])
    return lines if len(lines) >= 2 else []

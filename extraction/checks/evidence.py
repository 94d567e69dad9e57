"""Checks that each record's values are printed in that record, and that they can be trusted."""

import re
from collections.abc import Iterator

from extraction.checks.coverage import shape_of
from extraction.checks.printed import WORD
from extraction.checks.subject import Subject
from extraction.checks.verdict import named
from extraction.document.cells import Span, decimal_of
from extraction.document.fields import label_spans
from extraction.records import Cell, unverified
from extraction.roles import ADDITIVE, DATES, LINE_AMOUNTS, counts_instead, meaning_of, role_of
from extraction.vocabulary import keys_of, lexicon, phrases

_NO_DIGITS = re.compile(r"\D+")
_EXPECTED = LINE_AMOUNTS | {"total", "document_number", "issue_date", "date", "description"}


def check_places(subject: Subject) -> None:
    for code, rows in (
        ("read_twice", list(_doubled(subject))),
        ("foreign_value", list(_with_foreign_values(subject))),
        ("sum_as_row", list(_sums(subject))),
        ("unlike_the_others", list(_unlike(subject))),
    ):
        if rows:
            place = subject.span(rows[0])
            subject.problem(code, place, rows, line=subject.printed.excerpt(*place))


def _doubled(subject: Subject) -> Iterator[int]:
    """Records may share a line, as blocks side by side do, but not the values that are their own."""
    seen: set[tuple[int | None, ...]] = set()
    for index, (record, anchor) in enumerate(zip(subject.records, subject.anchors, strict=True)):
        own = [anchor] if anchor and subject.series else record.cells.values()
        key = tuple([cell.start for cell in own if subject.is_own(index, cell)])
        if key in seen and key:
            yield index
        seen.add(key)


def _with_foreign_values(subject: Subject) -> Iterator[int]:
    """A value from another record is right only as one that is printed once for the rows below it."""
    for column in subject.plan.columns:
        cells = subject.column(column.name)
        is_own_figure = role_of(column.name) in ADDITIVE
        for index, cell in enumerate(cells if not column.per_document else ()):
            if cell.value is None or subject.is_own(index, cell):
                continue
            for start, _ in cell.spans:
                if (owner := _owner(subject, index, start)) is None:
                    continue
                if cell.start is not None and start != cell.start:
                    continue
                shared = owner < index and cells[owner].spans == cell.spans
                if is_own_figure or not shared or _prints_its_own(subject, index, start):
                    yield index
                    break


def _owner(subject: Subject, index: int, offset: int) -> int | None:
    start, end = subject.span(index)
    other = subject.before(offset) - 1
    return other if not start <= offset < end and other >= 0 and offset < subject.records[other].end else None


def _prints_its_own(subject: Subject, index: int, offset: int) -> bool:
    printed = subject.printed
    own, other = subject.own_lines[index], printed.line_at(offset)
    if own.header is not None and own.header == other.header:
        start, end = own.cells[sum(end < offset for _, end in other.cells)]
        return any(map(str.isalnum, printed.text[start:end])) and end - start > 5
    in_date = any(start <= offset < end for start, end in printed.dates(other))
    return in_date and len(printed.dates(own)) >= len(printed.dates(other))


def _sums(subject: Subject) -> Iterator[int]:
    """Rows that say that they are a total or a balance. Only the ends of a group are looked at."""
    ends = {at + step for at in subject.breaks for step in (-3, -2, -1, 0)} - set(subject.parents.values())
    for index in sorted(ends):
        if 0 <= index < len(subject.records) and subject.series and subject.series[0].is_amount:
            line = subject.own_lines[index]
            in_block = line.start > subject.starts[index]
            adds_up = subject.report.complete and len(subject.records) > 1
            # A payslip lists its deductions where an invoice has its taxes.
            adds_up = adds_up and (line.kind == "data" or subject.is_payslip)
            if not (in_block or adds_up) and subject.printed.is_sum(line) and not subject.printed.dates(line):
                yield index


def _unlike(subject: Subject) -> Iterator[int]:
    """Outside tables: a record that lacks the printed figure which most of the others have."""
    printed = subject.printed
    for series in subject.series[:1]:
        own = {i for i in series.filled if series.cells[i].basis == "printed"}
        if 2 * len(own) <= len(subject.records):
            return
        known = own | series.confirmed
        others = [i for i, line in enumerate(subject.own_lines) if i not in known and line.header is None]
        shapes = {shape_of(printed, subject.own_lines[index]) for index in sorted(own)[:50] if others}
        for index in others:
            lines = printed.lines_in(*subject.span(index))
            if not any(map(printed.figures, lines)) or any(shape_of(printed, one) in shapes for one in lines):
                yield index


def check_values(subject: Subject) -> None:
    """Reports values that are not on the page, and those from doubtful words that no arithmetic bears out."""
    doc = subject.printed.source.doc
    confirmed = {one.name: one.confirmed for one in subject.series}
    unfound: list[tuple[int, Cell]] = []
    doubtful: list[tuple[int, Cell]] = []
    for column in subject.plan.columns:
        cells = subject.column(column.name)
        for index, cell in enumerate(cells):
            if cell.value is None:
                continue
            if unverified(cell) or not _is_as_printed(cell):
                unfound.append((index, cell))
            elif doc.doubts and index not in confirmed.get(column.name, ()):
                doubtful += [(index, cell)] * any(doc.is_doubtful(*span) for span in cell.spans)
            subject.inconclusive |= bool(cell.conflicts)
        _check_gaps(subject, column.name, cells)
        _check_header(subject, column.name, cells)
    for code, found in (("unverified", unfound), ("hard_to_read", doubtful)):
        if found:
            values = named(
                str(cell.value if code == "unverified" else cell.text or cell.value) for _, cell in found
            )
            subject.problem(code, _place(subject, *found[0]), [index for index, _ in found], values=values)


def _check_header(subject: Subject, name: str, cells: list[Cell]) -> None:
    for header, index in {cell.header: index for index, cell in enumerate(cells) if cell.header}.items():
        if counts_instead(name, header):
            subject.problem("other_header", _place(subject, index, cells[index]), column=name, found=header)


def _check_gaps(subject: Subject, name: str, cells: list[Cell]) -> None:
    """An empty cell is a problem where the row prints such a value, or where every invoice has one."""
    empty = [index for index, cell in enumerate(cells) if cell.value is None and not cell.redacted]
    role, printed = role_of(name), subject.printed
    # A column of words or codes is no amount, whatever its name: the German "Charge" is a batch.
    if empty and role in LINE_AMOUNTS and len(empty) < len(cells):
        role = role if any(series.name == name for series in subject.series) else None
    is_unread = len(empty) == len(cells) and _is_labelled(subject, name)
    subject.inconclusive |= bool(empty) and (is_unread or role in LINE_AMOUNTS)
    if not empty or role not in _EXPECTED:
        return
    if subject.plan.unit == "document":
        empty = empty if printed.amounts(()) else []
    elif role in LINE_AMOUNTS:
        explained = subject.report.complete and len(empty) < len(cells)
        lines = subject.own_lines
        if lexicon("matching").exact(keys_of(name)) in ("debit", "credit"):
            empty = [i for i in empty if not any(i in one.filled for one in subject.series if one.asked)]
        empty = [i for i in empty if not explained and any(one.is_money for one in printed.figures(lines[i]))]
    elif role == "description":
        empty = [index for index in empty if _has_unread_words(subject, index)]
    elif role not in DATES or not subject.is_dated:
        empty = []
    elif not meaning_of(name).exact:
        # A further date, such as that of closing, may be blank in a row that has its own.
        empty = [i for i in empty if not any(map(printed.dates, printed.lines_in(*subject.span(i))))]
    if empty:
        subject.problem("value_missing", subject.span(empty[0]), empty, column=name, count=len(empty))


def _is_labelled(subject: Subject, name: str) -> bool:
    """Whether the document names the column. If not, its being empty says nothing against the rows."""
    printed, (role, _, exact) = subject.printed, meaning_of(name)
    names = [name, *(phrases("roles", role) if role and exact else ())]
    return any(printed.start <= start < printed.end for start, _ in label_spans(printed.source, names))


def _has_unread_words(subject: Subject, index: int) -> bool:
    line, record = subject.own_lines[index], subject.records[index]
    taken = [span for cell in record.cells.values() for span in cell.spans] + subject.printed.dates(line)
    words = WORD.finditer(subject.printed.text, line.start, line.end)
    return any(len(word[0]) > 3 and not any(a <= word.start() < b for a, b in taken) for word in words)


def _is_as_printed(cell: Cell) -> bool:
    """Whether a copied number has the digits of its text. Sign and scale may come from elsewhere."""
    if cell.basis != "printed" or not cell.text or cell.text == cell.value or decimal_of(cell) is None:
        return True
    digits = _NO_DIGITS.sub("", cell.text)
    return not digits or _NO_DIGITS.sub("", str(cell.value)).strip("0") in digits


def _place(subject: Subject, index: int, cell: Cell) -> Span:
    return next(iter(cell.spans), subject.span(index))

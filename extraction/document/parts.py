"""Splits a mail, an archive or a scanned batch into the documents that it holds."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from itertools import pairwise

from extraction.document.amounts import find_amounts, grand_total, money_in
from extraction.document.cells import source_of
from extraction.document.identity import Head
from extraction.kinds import BILLS, PRICED
from extraction.vocabulary import keys_of, pattern, phrases
from parsing.document import Page, ParsedDocument
from parsing.excerpts import excerpt

_PAGE_NUMBER = re.compile(rf"{pattern('roles', 'page')}[ :.]*(\d{{1,3}})\b", re.IGNORECASE)
_TITLE_WORDS = {phrase for kind in PRICED for phrase in phrases("titles", kind)}
_HEAD = 3000
_MAILS = ("message/rfc822", "application/vnd.ms-outlook")


@dataclass(eq=False)
class DocumentPart:
    document: ParsedDocument
    # Where its text begins in the file's.
    offset: int = 0
    # From 1; 0 where the file holds only one document.
    number: int = 0
    # The text of a mail that only accompanies its attachments.
    is_cover: bool = False

    @cached_property
    def head(self) -> Head:
        return Head(source_of(self.document))

    @cached_property
    def has_total(self) -> bool:
        return bool(self.head.invoice or grand_total(find_amounts(self.head.source)))

    @cached_property
    def amounts(self) -> set[Decimal]:
        source = self.head.source
        return {abs(number.value) for line in source.lines for number in money_in(source, *line)}

    @cached_property
    def own_number(self) -> str:
        return "".join(keys_of(str(self.head.number.value or "")))

    def pages(self, first: int, last: int) -> "DocumentPart":
        start = self.document.pages[first - self.document.pages[0].number].start
        return DocumentPart(excerpt(self.document, first, last, start), self.offset + start)


def split_parts(doc: ParsedDocument) -> list[DocumentPart]:
    """In the file's order. A file with one document is its own only part."""
    parts = [part for file in _files(doc) for part in _batch(file)]
    counted = [part for part in parts if not part.is_cover]
    if len(counted) > 1:
        for number, part in enumerate([*counted, *(part for part in parts if part.is_cover)], 1):
            part.number = number
    return parts


def _files(doc: ParsedDocument) -> list[DocumentPart]:
    files = [
        DocumentPart(
            replace(
                excerpt(doc, file.first_page, file.last_page, file.start),
                media_type=file.media_type,
                invoice_xml=file.invoice_xml,
            ),
            file.start,
        )
        for file in doc.files
    ]
    attached = [file for file in files if file.document.media_type not in _MAILS]
    mails = [file for file in files if file.document.media_type in _MAILS]
    if not any(file.head.kind or file.has_total for file in attached):
        # A mail that forwards several others may have their invoices in their texts.
        attached = [mail for mail in mails if mail.own_number and mail.has_total]
        if len({mail.own_number for mail in attached}) < 2:
            return [DocumentPart(doc)]
    for mail in mails:
        mail.is_cover = mail not in attached and not _has_own_records(mail, attached)
    return _without_twins(files)


def _has_own_records(mail: DocumentPart, attached: list[DocumentPart]) -> bool:
    """Whether a mail's text bills something itself, and does not just repeat or list its attachments."""
    printed = set[Decimal]().union(*(file.amounts for file in attached))
    rows = (row for table in mail.document.tables for row in table.data_rows)
    source = mail.head.source
    listed = {abs(number.value) for row in rows for number in money_in(source, row.start, row.end)}
    if listed - printed:
        return True
    is_named = any(file.own_number == mail.own_number for file in attached)
    return bool(mail.own_number and not is_named and mail.has_total and mail.amounts - printed)


def _without_twins(files: list[DocumentPart]) -> list[DocumentPart]:
    """An e-invoice often comes as XML and as a PDF to look at. They are one document."""
    left = list(files)
    for file in files:
        invoice = file.head.invoice
        if not invoice or file not in left or file.document.media_type != "application/xml":
            continue
        for index, other in enumerate(left):
            if other is file or other.document.media_type in _MAILS:
                continue
            if other.head.invoice:
                same = other.head.invoice.invoice == invoice.invoice
            else:
                same = other.head.kind in (file.head.kind, None) and other.own_number == file.own_number != ""
                total = invoice.invoice.fields.get("total")
                same = same and (not total or abs(Decimal(total.value)) in other.amounts)
            if same:
                joined = replace(other.document, invoice_xml=file.document.invoice_xml)
                left[index] = DocumentPart(joined, other.offset)
                left.remove(file)
                break
    return left


def _batch(file: DocumentPart) -> list[DocumentPart]:
    pages = file.document.pages
    if len(pages) < 2 or file.document.invoice_xml or file.is_cover:
        return [file]
    starts, stop = list(_first_pages(file)), pages[-1].number + 1
    if len(starts) < 2:
        return [file]
    # A page with a title and no total, such as a payment slip, belongs to the document before it.
    stretches = list(pairwise([*starts, stop]))
    starts[1:] = [first for first, after in stretches[1:] if _stands_alone(file.pages(first, after - 1))]
    if len(starts) < 2:
        return [file]
    return [file.pages(first, after - 1) for first, after in pairwise([*starts, stop])]


def _stands_alone(part: DocumentPart) -> bool:
    return part.has_total or (part.head.kind not in BILLS and bool(part.head.date.value))


def _may_have_title(doc: ParsedDocument, page: Page) -> bool:
    """A quick test, since finding a page's title and number takes about as long as parsing it."""
    head = doc.text[page.start : min(page.end, page.start + _HEAD)].lower()
    words = [word for word in _TITLE_WORDS if word in head]
    lines = head.split("\n") if words else []
    pieces = (piece for line in lines for piece in re.split(r"\t|  |\|", line) if piece.count(" ") < 12)
    return any(word in piece for piece in pieces for word in words)


def _first_pages(file: DocumentPart) -> Iterator[int]:
    current: DocumentPart | None = None
    doc = file.document
    first, others = doc.pages[0].number, [page.number for page in doc.pages[1:] if _may_have_title(doc, page)]
    yield first
    for number in (first, *others) if others else ():
        page = file.pages(number, number)
        if current is None:
            # A letter before the first title belongs to that document.
            current = page if page.head.kind else None
        elif _opens_another(page, current):
            current = page
            yield number


def _opens_another(page: DocumentPart, current: DocumentPart) -> bool:
    """Repeated page headers give the same number, or count the pages on."""
    head, before = page.head, current.head
    if head.kind not in PRICED or not head.is_titled:
        return False
    counted = _PAGE_NUMBER.search(page.document.text)
    if page.own_number and current.own_number and page.own_number != current.own_number:
        return not (counted and int(counted[1]) > 1 and not head.date.value)
    if counted and int(counted[1]) > 1:
        return False
    if not head.date.value:
        return False
    if head.kind != before.kind and (head.kind not in BILLS or before.kind not in BILLS):
        return True
    # With the same number or none, it takes a second total, and another date or a new first page.
    restarts = bool(counted and _PAGE_NUMBER.search(current.document.text))
    differs = bool(before.date.value) and head.date.value != before.date.value
    others = not page.own_number and head.seller[0].value not in (None, before.seller[0].value)
    return page.has_total and current.has_total and (differs or restarts or others)

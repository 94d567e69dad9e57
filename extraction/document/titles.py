"""What kind of document a text is, by its title and labels. A word in a row says nothing about that."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from extraction.document.amounts import SUMS, classify, money_in
from extraction.document.cells import Source, Span, once_per_source
from extraction.document.periods import SHORT_DATE
from extraction.document.units import table_row_at
from extraction.kinds import BILLS, NAMED_BY_TITLE
from extraction.roles import MONEY, role_of
from extraction.vocabulary import keys_of, lexicon, tokens
from parsing.layout.figures import is_amount
from parsing.values.dates import parse_date

# How much words look like a title: among other words, with only a number or date, and on their own.
MENTION, NUMBERED, PLAIN = range(3)
_LINES = 45
_HEAD_LINES = 15
_SHORT = 2
_FEW = 5
_DIGIT = re.compile(r"\d")
_REFERENCE = re.compile(r"[ \t.]*(?:(?:nr|no|number|nummer)\b[ .]*|# ?)?:|[ \t]+\|", re.IGNORECASE)
# Other documents print these words as labels and headings of their own.
_OFTEN_QUOTED = (*NAMED_BY_TITLE, "statement")


class Title(NamedTuple):
    # An entry of the vocabulary's section `titles`.
    kind: str
    word: Span
    segment: Span
    weight: int


@once_per_source
def find_titles(source: Source) -> list[Title]:
    return list(_titles(source))


def _titles(source: Source) -> Iterator[Title]:
    """Words such as "Invoice" that open or close a short segment."""
    titles = lexicon("titles")
    for line in range(min(len(source.lines), _LINES)):
        for segment in source.segments(line):
            keys = keys_of(source.text[slice(*segment)])
            if not keys or sum(map(str.isalpha, keys)) > 9:
                continue
            # As in "1. Abschlagsrechnung".
            lead = int(len(keys) > 1 and len(keys[0]) == 1 and keys[0].isdigit())
            hit, ending = next(titles.hits(keys), None), titles.ending(keys[lead], 7)
            if (hit or ending) and _names_records(source, line, segment):
                continue
            closes = hit and (hit.stop == len(keys) or (line < 3 and keys[hit.stop].isdigit()))
            if hit and (hit.first == 0 or (closes and hit.first < 8)):
                kind = "invoice" if "self_billed" in titles.found(keys) else hit.name
                first, stop = hit.first, hit.stop
            elif ending:
                kind, first, stop = ending[0], lead, lead + 1
            else:
                continue
            words = tokens(source.text, *segment)
            word = words[first].start, words[stop - 1].end
            weight = _weight(source, line, word, keys[:first], keys[stop:])
            if weight > MENTION or kind not in BILLS or _may_bill(source, word[0]):
                yield Title(kind, word, segment, weight)


def _may_bill(source: Source, offset: int) -> bool:
    """In a file of many pages, an "export receipt" on a page without any amount makes no bill of it."""
    doc = source.doc
    if len(doc.pages) <= _SHORT:
        return True
    page = doc.pages[doc.page_at(offset) - doc.pages[0].number]
    lines = source.lines[source.line_at(page.start) : source.line_at(page.end - 1) + 1]
    return any(money_in(source, *line) for line in lines)


def _ends_sentence(source: Source, line: int, word: Span) -> bool:
    """Whether a word stands alone only because the sentence above it was wrapped."""
    above = source.text[slice(*source.lines[line - 1])].split() if line else []
    closed = source.text[word[1] : source.lines[line][1]].strip() == "."
    return closed and len(above) > _FEW and above[-1].isalpha()


def _weight(source: Source, line: int, word: Span, before: list[str], after: list[str]) -> int:
    ordinary = (key.isdigit() or lexicon("title_words").exact([key]) for key in before)
    if not all(ordinary) or _REFERENCE.match(source.text, word[1]) or _ends_sentence(source, line, word):
        return MENTION
    rest = [key for key in after if not lexicon("title_words").exact([key])]
    if not rest and not after:
        following = source.text[word[1] : source.lines[line][1]]
        return NUMBERED if re.match(r"\s+\S*\d", following) else PLAIN
    if not rest:
        return PLAIN
    numbered = any(map(str.isdigit, rest[:4])) or lexicon("titles").found(rest)
    return NUMBERED if numbered else MENTION


def main_title(titles: list[Title], *, has_invoice_number: bool) -> Title | None:
    """The first title, unless it only refers to another document, as an invoice does to its order."""
    usual = [title for title in titles if title.kind not in _OFTEN_QUOTED]
    bills = [title for title in usual if title.kind in BILLS]
    for title in titles:
        if title.kind == "amendment" and title is titles[0]:
            return title
        if title.kind not in _OFTEN_QUOTED or title.kind == "amendment" or title.weight == MENTION:
            continue
        if any(other.kind == "contract" and other.weight and other.word < title.word for other in usual):
            continue
        # A reminder prints the number of its invoice.
        if title.kind == "reminder":
            outdone = any(bill.weight == PLAIN and bill.word < title.word for bill in bills)
        else:
            outdone = any(bill.weight > title.weight or bill.weight == PLAIN for bill in bills)
            outdone |= has_invoice_number and (title.weight < PLAIN or title.kind == "statement")
            outdone |= any(bill.weight and bill.word < title.word for bill in bills)
        if not outdone:
            return title
    return next(iter(usual), None)


def unbilled_title(source: Source) -> Span | None:
    """That of an insurance policy, a payslip or the like, unless another title makes a bill of it."""
    bills = [title for title in find_titles(source) if title.kind in BILLS and title.weight]
    for line in range(min(len(source.lines), _HEAD_LINES)):
        for segment in source.segments(line):
            keys = keys_of(words := source.text[slice(*segment)])
            # An invoice for a premium cites the policy after a label, or in a sentence.
            if (
                len(keys) > _FEW + 1
                or ":" in words
                or not (hit := next(lexicon("unbilled").hits(keys), None))
            ):
                continue
            others = keys[: hit.first] + keys[hit.stop :]
            is_billed = any(_names_a_bill(key) for key in others) or any(t.segment != segment for t in bills)
            if not (
                is_billed or money_in(source, *source.lines[line]) or table_row_at(source.doc, segment[0])
            ):
                return segment
    return None


def _names_a_bill(key: str) -> bool:
    titles = lexicon("titles")
    return titles.exact([key]) in BILLS or (titles.ending(key, 7) or [None])[0] in BILLS


def in_record(source: Source, offset: int) -> bool:
    """Whether a place lies in a booking or an item: a row with an amount, and a date or a description."""
    if not (place := table_row_at(source.doc, offset)):
        return False
    table, row = place
    cells = [cell.text for cell in row.cells]
    is_dated = SHORT_DATE.fullmatch(cells[0]) or parse_date(cells[0], source.convention)
    is_item = row.kind == "data" and "description" in map(role_of, table.header)
    return bool(is_dated or is_item) and any(map(is_amount, cells[1:]))


def _names_records(source: Source, line: int, segment: Span) -> bool:
    """Whether words name a row, or head a column of amounts, and so are no title of the document."""
    if in_record(source, segment[0]):
        return True
    if classify(source.text[slice(*segment)])[0] in SUMS:
        return False
    if place := table_row_at(source.doc, segment[0]):
        table, row = place
        if row.kind == "header":
            if {"debit", "credit"} <= lexicon("statements").found(keys_of(" ".join(table.header))):
                return True
            column = source.segments(line).index(segment)
            tables = (other for other in source.doc.tables if other.header == table.header)
            rows = islice((one for other in tables for one in other.rows if one.kind == "data"), 40)
            below = [cell.text for one in rows for cell in one.cells[column : column + 1]]
            # A journal lists many documents under "Receipt" or "Invoice".
            return any(map(is_amount, below)) or sum(bool(_DIGIT.search(text)) for text in set(below)) > _FEW
        if {role_of(label) for label in table.header} & {*MONEY, "quantity", "description"}:
            return True
    others = [source.text[slice(*span)] for span in source.segments(line) if span != segment]
    if any(map(is_amount, others)):
        return True
    neighbours = source.lines[line - 1 : line + 2] if line else []
    return bool(money_in(source, *segment)) and sum(bool(money_in(source, *span)) for span in neighbours) > 1

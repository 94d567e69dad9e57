"""Make a cell from what a model says: find it in the source, parse it, or work it out."""

import re
from collections.abc import Mapping
from datetime import date
from decimal import Decimal

from extraction.conditions import TRUTHS
from extraction.document.contract_terms import is_borne_out
from extraction.document.evidence import REDACTION, Passage, is_redacted
from extraction.document.units import with_unit
from extraction.document.windows import Span
from extraction.llm.arithmetic import Calculation, calculate
from extraction.llm.questions import LINE_AMOUNT, Question
from extraction.records import Cell, Quote
from extraction.roles import ADDITIVE, MONEY, role_of
from parsing.document import ParsedDocument
from parsing.values.convention import ENGLISH, Convention
from parsing.values.dates import find_dates, parse_date
from parsing.values.number_words import numbers_in_words
from parsing.values.numbers import FoundNumber, as_text, find_numbers, locate_number, read_number
from parsing.values.text_search import fold

_LONG_WORDING = 8
_NOTHING = {"", "null", "none", "n/a", "-"}


def says_nothing(value: str | None) -> bool:
    return value is None or value.strip().lower() in _NOTHING


def is_formula(question: Question, value: str) -> bool:
    return question.type != "text" and bool(re.search(r"\s[-+*/]\s", value)) and calculate(value) is not None


def _is_date(question: Question, value: str, convention: Convention) -> bool:
    if question.type == "number or date":
        return bool(find_dates(value, convention))
    return question.type == "date"


def _one_number(text: str, convention: Convention) -> FoundNumber | None:
    if found := read_number(text, convention):
        return found
    numbers = find_numbers(text, convention)
    return numbers[0] if len(numbers) == 1 else None


def candidates(question: Question, value: str, passage: Passage, convention: Convention) -> list[Cell]:
    """A verified cell for each place in the passage at which this value is printed."""
    doc, span = passage.doc, passage.span
    if is_redacted(value):
        return [_redacted(doc, Span(*mark.span())) for mark in REDACTION.finditer(doc.text, *span)]
    if is_formula(question, value):
        return []
    places = list(passage.places(value))
    if question.type == "text":
        if not places and len(value.split()) > _LONG_WORDING:
            # The wording of a clause may run over a page break, or leave a part out.
            quote = passage.quote(value)
            if quote.start is not None and quote.end is not None:
                return [_printed(doc, Span(quote.start, quote.end), _flowing(value), text=_flowing(value))]
        if not places and (wrapped := passage.find_wrapped(value)):
            return [_printed(doc, wrapped, " ".join(value.split()), text=" ".join(value.split()))]
        return [_printed(doc, place, _flowing(doc.text[place.start : place.end])) for place in places]
    if _is_date(question, value, convention):
        day = parse_date(value, convention)
        dates = [found for found in find_dates(doc.text, convention, *span) if found.value == day]
        if dates and day:
            return [_printed(doc, Span(found.start, found.end), day.isoformat()) for found in dates]
        # A month without a day, or a spelling that only stands on its own.
        return [_printed(doc, place, day.isoformat() if day else None) for place in places]
    number = _one_number(value, convention)
    if number is None:
        spelled = numbers_in_words(value)
        return [_printed(doc, place, str(max(spelled)) if spelled else None) for place in places]
    # The source decides what the digits mean. A model may have dropped the sign, or put them in JSON's form.
    meanings = [number.value, -number.value]
    if re.fullmatch(r"-?\d+\.\d+", value.strip()):
        meanings += [Decimal(value.strip()), -Decimal(value.strip())]
    dated = [Span(found.start, found.end) for found in find_dates(doc.text, convention, *span)]
    for meaning in dict.fromkeys(meanings):
        numbers = locate_number(doc.text, meaning, convention, *span)
        if question.type == "number":
            numbers = [n for n in numbers if not any(day.holds(n.end - 1) for day in dated)]
        if numbers:
            # "1" is the quantity 1 rather than the price 1.00, or the 1 of "A1".
            numbers.sort(key=lambda n: (n.places != number.places, doc.text[n.start - 1 : n.start].isalpha()))
            numbers.sort(key=lambda n: n.value != meaning)
            return [_number(question, doc, found, convention) for found in numbers]
    return []


def unverified(question: Question, value: str, convention: Convention) -> Cell:
    """What the model said, typed where possible, for a value that is not where it should be."""
    if is_redacted(value):
        return Cell(text=value, basis="printed", redacted=True)
    typed: str | None = value
    if _is_date(question, value, convention):
        typed = day.isoformat() if (day := parse_date(value, convention)) else None
    elif question.type != "text":
        typed = as_text(number.value) if (number := _one_number(value, convention)) else None
    return _with_money(Cell(value=typed, text=value, basis="printed"), question, convention)


def derived(
    question: Question,
    value: str,
    quotes: list[Quote],
    passages: list[Passage],
    convention: Convention,
    known: Mapping[str, str] | None = None,
) -> Cell:
    """A cell that rests on quotes. A date or number counts as verified only if code arrives at it too."""
    cell = Cell(basis="derived", quotes=list(quotes))
    cell.verified = bool(quotes) and all(quote.start is not None for quote in quotes)
    quoted = " ".join(quote.text for quote in quotes)
    if question.type == "boolean":
        cell.value = TRUTHS.get(fold(value).strip(" ."))
        if cell.value is None:
            cell.text, cell.verified = value, False
    elif REDACTION.search(value) and (question.type != "text" or is_redacted(value)):
        cell.text, cell.redacted = value, True
        cell.verified &= bool(REDACTION.search(quoted))
    elif question.type == "text":
        cell.value = value.strip()
        # A name or an identifier is never the model's own wording.
        cell.verified &= question.role is None or fold(value) in fold(quoted)
        cell.verified &= question.term in (None, "start") or is_borne_out(question.term, value, quoted)
    elif calculation := _calculation(question, value, convention, known):
        is_day = isinstance(calculation.value, date)
        cell.value = (
            as_text(calculation.value) if isinstance(calculation.value, Decimal) else str(calculation.value)
        )
        cell.verified &= _has_operands(calculation, cell, passages, convention, known or {})
        # Its operands say nothing of renewals, nor of today.
        cell.verified &= question.term not in ("deadline", "end", "exit")
        if not is_day:
            if question.role in MONEY and passages:
                doc = passages[0].doc
                cell.currency = with_unit(cell, doc, convention, role=question.role, name="").currency
            _with_money(cell, question, convention)
    else:
        # Such as "perpetual": an answer, though not of the column's type.
        cell.text = value.strip()
        cell.verified &= not any(map(str.isdigit, value))
    if first := next((quote for quote in quotes if quote.start is not None), None):
        cell.start, cell.end, cell.page = first.start, first.end, first.page
    return cell


def _calculation(
    question: Question, value: str, convention: Convention, known: Mapping[str, str] | None
) -> Calculation | None:
    result = calculate(value, known)
    if result is None and (day := parse_date(value, convention)) and not re.search(r"\s[-+]\s", value):
        result = Calculation(day, dates=[day])
    if result is None and (number := read_number(value, convention) or read_number(value, ENGLISH)):
        result = Calculation(number.value, numbers=[abs(number.value)])
    if result is None or question.type == "number or date":
        return result
    return result if isinstance(result.value, date) == (question.type == "date") else None


def _has_operands(
    calculation: Calculation,
    cell: Cell,
    passages: list[Passage],
    convention: Convention,
    known: Mapping[str, str],
) -> bool:
    """Numbers have to stand in the quotes. A date may stand elsewhere, and is then quoted too."""
    quoted = " \n ".join(quote.text for quote in cell.quotes)
    printed = {abs(value) for n in find_numbers(quoted, convention) for value in (n.value, n.unscaled)}
    printed.update(map(Decimal, numbers_in_words(quoted)))
    if not all(number in printed or as_text(number) in known.values() for number in calculation.numbers):
        return False
    in_quotes = {found.value for found in find_dates(quoted, convention)}
    for day in calculation.dates:
        if day in in_quotes or day.isoformat() in known.values():
            continue
        places = (
            (p.doc, f)
            for p in passages
            for f in find_dates(p.doc.text, convention, *p.span)
            if f.value == day
        )
        if (place := next(places, None)) is None:
            return False
        doc, found = place
        cell.quotes += [quote_of(doc, Span(found.start, found.end))]
    return True


def quote_of(doc: ParsedDocument, span: Span) -> Quote:
    return Quote(
        text=doc.text[span.start : span.end], start=span.start, end=span.end, page=doc.page_at(span.start)
    )


def span_of(cell: Cell) -> Span | None:
    return None if cell.start is None or cell.end is None else Span(cell.start, cell.end)


def with_header(cell: Cell, question: Question, header: str | None, convention: Convention) -> Cell:
    """Keep the printed header. It also tells an amount of money where the column's name does not."""
    cell.header = header or None
    if header and question.type == "number" and question.role is None and cell.value is not None:
        role = role_of(header)
        cell.additive = role in ADDITIVE
        if role in MONEY and cell.currency is None:
            cell.currency = convention.currency or ""
    return cell


def _flowing(text: str) -> str:
    return " ".join(text.replace("\\|", "|").split())


def _printed(doc: ParsedDocument, span: Span, value: str | None, *, text: str | None = None) -> Cell:
    return Cell(
        value=value,
        text=text or _flowing(doc.text[span.start : span.end]),
        basis="printed",
        verified=True,
        start=span.start,
        end=span.end,
        page=doc.page_at(span.start),
    )


def _redacted(doc: ParsedDocument, span: Span) -> Cell:
    cell = _printed(doc, span, None)
    cell.redacted = True
    return cell


def _number(question: Question, doc: ParsedDocument, found: FoundNumber, convention: Convention) -> Cell:
    cell = _printed(doc, Span(found.start, found.end), as_text(found.value))
    cell.currency = found.currency
    if found.percent:
        return cell
    # The lines' amounts are compared with the printed totals, in the scale that both are printed in.
    if question.key != LINE_AMOUNT:
        cell = with_unit(cell, doc, convention, role=question.role, name=question.name)
    return _with_money(cell, question, convention)


def _with_money(cell: Cell, question: Question, convention: Convention) -> Cell:
    if question.type in ("number", "number or date") and cell.value is not None:
        cell.additive = question.role in ADDITIVE
        if question.role in MONEY and cell.currency is None:
            cell.currency = convention.currency or ""
    return cell

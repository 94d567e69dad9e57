"""Reads what a person types into a cell or a filter, strictly by their locale."""

import re
from dataclasses import replace
from datetime import date
from decimal import Decimal

from babel.numbers import is_currency
from django.utils.translation import gettext as _

from extraction.document.choice_columns import same_choice
from extraction.plan import Column
from extraction.records import Cell
from parsing.values.convention import Convention
from parsing.values.currencies import currency_in
from parsing.values.dates import find_dates
from parsing.values.numbers import FoundNumber, as_text, read_exactly
from tables.results.locales import Formats
from tenants.errors import Refusal

LONGEST_TEXT = 10_000


def example(column: Column, formats: Formats) -> str:
    examples = {"number": formats.number(Decimal("1234.56")), "date": formats.date(date(2025, 12, 31))}
    return examples.get(column.type, "")


def _entered(text: str, formats: Formats) -> FoundNumber:
    """Refuses "1.5" where the point separates thousands: a guess could be wrong by a factor of 1,000."""
    bare = text.strip()
    found = read_exactly(bare, formats.decimal)
    # People may name any currency, also one that documents are not searched for.
    if not found and (code := next(filter(is_currency, re.findall(r"[A-Z]{3}", bare)), "")):
        found = read_exactly(bare.replace(code, "EUR", 1), formats.decimal)
        found = found and replace(found, currency=code)
    if not found or set(re.findall(r"\d([.,])\d", bare)) - {formats.decimal, formats.group}:
        message = _("“%(text)s” is not a number. Write it like %(example)s.")
        raise Refusal(message % {"text": text[:60], "example": formats.number(Decimal("1234.56"))})
    return found


def entered_number(text: str, formats: Formats) -> Decimal:
    return _entered(text, formats).value


def entered_date(text: str, formats: Formats) -> date:
    text = text.strip()
    found = find_dates(text, Convention(day_first=formats.day_first, language="de"))
    if len(found) != 1 or found[0].end - found[0].start != len(text):
        message = _("“%(text)s” is not a date. Write it like %(example)s.")
        raise Refusal(message % {"text": text[:60], "example": formats.date(date(2025, 12, 31))})
    return found[0].value


def entered_cell(text: str, column: Column, formats: Formats, *, currency: str | None) -> Cell:
    """`currency` holds unless the text names another. An empty text empties the cell."""
    text = text.replace("\x00", "").replace("\r\n", "\n").strip()
    if column.formula:
        raise Refusal(_("This column is worked out by its formula. Correct the values that go into it."))
    if len(text) > LONGEST_TEXT:
        raise Refusal(_("A cell may have at most %(limit)s characters.") % {"limit": LONGEST_TEXT})
    if not text:
        return Cell()
    if column.choices:
        if (choice := same_choice(text, column.choices)) is None:
            message = _("“%(text)s” is none of this column's choices: %(choices)s.")
            raise Refusal(message % {"text": text[:60], "choices": ", ".join(column.choices)})
        return Cell(value=choice, basis="derived")
    if column.type == "number":
        found = _entered(text, formats)
        named = currency_in(text, currency) or found.currency
        return Cell(value=as_text(found.value), basis="derived", currency=named or currency)
    if column.type == "date":
        return Cell(value=entered_date(text, formats).isoformat(), basis="derived")
    if column.type == "boolean":
        if text not in ("true", "false"):
            raise Refusal(_("Choose yes or no."))
        return Cell(value=text == "true", basis="derived")
    return Cell(value=text, basis="derived")

"""Invented rows for the tests of the matching engine."""

from datetime import date
from decimal import Decimal
from itertools import count

from tables.matching.engine.items import Item
from tables.matching.engine.matcher import match
from tables.matching.reasons import in_words
from tables.results.locales import formats_of

_keys = count()
NORTH = "Gerüstbau Nordhoff GmbH"


def invoice(number, amount, party=NORTH, day=date(2026, 10, 5), currency="EUR", **more):
    return Item(number, Decimal(amount), currency, day, party, number=number, **more)


def booking(text, amount, party="GERUESTBAU NORDHOFF", day=date(2026, 10, 20), currency="EUR", **more):
    return Item(f"b{next(_keys)}", Decimal(amount), currency, day, party, text=text, **more)


def line(text, quantity, price, order="B-17", **more):
    quantity, price = Decimal(quantity), Decimal(price)
    fields = {"text": text, "order": order, "quantity": quantity, "price": price, "party": NORTH} | more
    return Item(f"l{next(_keys)}", quantity * price, "EUR", **fields)


def paid(invoices, bookings, **more):
    groups = match("payments", invoices, bookings, **more).groups
    return [(group.status, [item.key for item in group.left], len(group.right)) for group in groups]


def words(group):
    return in_words(group.reasons, formats_of("en"))

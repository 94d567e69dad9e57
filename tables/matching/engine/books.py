"""What all invoices and bookings together tell about each one: its parties, and which way it is paid."""

from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cache

from tables.matching.engine.items import ZERO, Group, Item, Limits, because
from tables.matching.engine.parties import Parties, account
from tables.matching.engine.settlement import settle
from tables.results.company_names import party_key


def _usual_direction(invoices: Iterable[Item], bookings: Iterable[Item]) -> int:
    """Whether invoices are paid by negative bookings, as a buyer's are, or by positive ones."""
    amounts, votes = {invoice.amount for invoice in invoices}, Counter[int]()
    for booking in bookings:
        for direction in (-1, 1) if booking.amount else ():
            votes[direction] += (booking.amount or 0) * direction in amounts
    return 1 if votes[1] > votes[-1] else -1


class Books:
    def __init__(self, invoices: Sequence[Item], bookings: Sequence[Item], limits: Limits) -> None:
        self.limits, self.usual = limits, _usual_direction(invoices, bookings)
        parties = Parties(pair for item in invoices for pair in ((item.party, item.iban), (item.buyer, "")))
        self.sellers = {item: party_key(item.party) or account(item.iban) for item in invoices}
        named = {item: (self.sellers[item], party_key(item.buyer)) for item in invoices}
        # A statement names the account's holder too, who is a party to every invoice.
        counts = Counter(key for both in named.values() for key in set(both) if key)
        everywhere = {key for key, count in counts.items() if count == len(invoices)}
        holder = everywhere if len(everywhere) == 1 and len(counts) > 1 else set()

        @cache
        def others(keys: Iterable[str]) -> frozenset[str]:
            return frozenset(keys) - holder - {""}

        self.invoice_parties = {item: others(both) for item, both in named.items()}
        self.parties_of = {booking: others(parties.of(booking)) for booking in bookings}
        self.billed = Counter((party, i.amount) for i, own in self.invoice_parties.items() for party in own)

    def ties(self, item: Item) -> list[object]:
        """Two rows that no number joins can only be paired if they share one of these."""
        parties = self.invoice_parties.get(item) or self.parties_of.get(item) or [""]
        return [*parties, abs(item.amount or ZERO)]

    def direction(self, invoice: Item, booking: Item) -> int:
        """The company's own invoices, among those that it received, are paid the other way."""
        parties = self.parties_of[booking]
        if not (invoice.buyer and invoice.party and parties & self.invoice_parties[invoice]):
            return self.usual
        return self.usual if self.sellers[invoice] in parties else 1

    def paid(self, invoice: Item, booking: Item) -> Decimal:
        return (booking.amount or ZERO) * self.direction(invoice, booking)

    def settle(self, invoices: list[Item], bookings: list[Item], how: str = "") -> Group:
        direction = self.direction(invoices[0], bookings[0]) if invoices and bookings else self.usual
        group = settle(invoices, bookings, self.limits, direction)
        group.reasons[:0] = [because(how)] if how else []
        return group

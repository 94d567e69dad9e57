"""Which invoices a booking's text cites."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from parsing.values.text_search import fold
from tables.matching.engine.identifiers import (
    Mention,
    Reference,
    Spellings,
    is_distinctive,
    outermost,
    runs_of,
    spellings,
)
from tables.matching.engine.items import ZERO, Item
from tables.matching.engine.series import series


class Citation(NamedTuple):
    invoice: Item
    mention: Mention
    same_party: bool
    # The whole number, and no other invoice is as likely to be meant.
    clear: bool


class Citations:
    def __init__(self, parties_of: dict[Item, frozenset[str]]) -> None:
        self._parties_of = parties_of
        self._whole: dict[str, list[Item]] = defaultdict(list)
        self._by_party: dict[tuple[str, str], list[tuple[Item, bool]]] = defaultdict(list)
        self._by_amount: dict[Decimal, list[tuple[Item, dict[str, bool]]]] = defaultdict(list)
        known: set[str] = set()
        for invoice, parties in parties_of.items():
            own = spellings(invoice.number)
            if invoice.reference:
                own = dict.fromkeys(spellings(invoice.reference), False) | own
            known.update(own)
            for spelling, whole in own.items():
                if whole:
                    self._whole[spelling].append(invoice)
                for party in parties or [""]:
                    self._by_party[party, spelling].append((invoice, whole))
            if invoice.amount:
                self._by_amount[abs(invoice.amount)].append((invoice, own))
        self._known = Spellings(known)

    def of(self, booking: Item, parties: frozenset[str]) -> list[Citation]:
        """Those of the booking's own parties if there are any, else of others."""
        reference = Reference(booking.text)
        mentions = list(reference.mentions(self._known))
        own = self._of_parties(mentions, parties, same_party=True)
        if not own and (like_figures := self._like_figures(booking, parties)):
            return like_figures
        if not mentions:
            return []
        # A shop's order number may be that of its invoice too, but only the amount can show that.
        return [
            each._replace(clear=False) if reference.of_other_document(each.mention) else each
            for each in own or self._of_others(booking, reference, mentions, known=bool(parties))
        ]

    def _like_figures(self, booking: Item, parties: frozenset[str]) -> list[Citation]:
        """Such as "6899.26" for "F.6899.26". It may as well be an amount, so it is not clear."""
        if not parties or "." not in booking.text:
            return []
        reference = Reference(booking.text, with_figures=True)
        found = self._of_parties(list(reference.mentions(self._known)), parties, same_party=True)
        return [
            each._replace(clear=False)
            for each in found
            if "." in (written := reference.written(each.mention)) and written in fold(each.invoice.number)
            if written != f"{abs(booking.amount or ZERO):.2f}"
        ]

    def in_series(self, booking: Item, parties: frozenset[str]) -> Iterator[list[Item]]:
        """Each set of the parties' invoices that a shortened list or a range may stand for."""
        reference = Reference(booking.text, with_figures=True)
        for first in self._of_parties(list(reference.mentions(self._known)), parties, same_party=True)[:10]:
            for numbers in series(first.invoice.number, reference.after(first.mention)):
                found = [
                    invoice
                    for number in numbers
                    for party in sorted(parties)
                    for invoice, whole in self._by_party.get((party, "".join(runs_of(number))), ())
                    if whole
                ]
                if found:
                    yield list(dict.fromkeys([first.invoice, *found]))

    def _of_parties(
        self, mentions: list[Mention], parties: frozenset[str], *, same_party: bool
    ) -> list[Citation]:
        meant = {
            mention: found
            for mention in mentions
            if (found := [each for p in parties for each in self._by_party.get((p, mention.spelling), ())])
        }
        citations = []
        for mention, found in meant.items():
            whole = {invoice: None for invoice, is_whole in found if is_whole}
            invoices = whole or {invoice: None for invoice, _whole in found}
            enough = len(mention.spelling) > (3 if whole else 5)
            clear = len(invoices) == 1 and enough and not mention.piece
            citations += [Citation(invoice, mention, same_party, clear) for invoice in invoices]
        return citations

    def _of_others(
        self, booking: Item, reference: Reference, mentions: list[Mention], *, known: bool
    ) -> list[Citation]:
        """The payee may be a factor or a payment service, and a list of open items may name nobody."""
        citations = self._of_parties(mentions, frozenset([""]), same_party=False)
        mentions = [mention for mention in mentions if not mention.piece]
        for mention in outermost(mentions):
            invoices = self._whole.get(mention.spelling, [])
            if len(invoices) == 1 and not known and is_distinctive(mention.spelling):
                citations.append(Citation(invoices[0], mention, same_party=False, clear=True))
        if booking.party and not reference.names_invoice:
            # In a stranger's booking, a few digits and the amount may agree by chance.
            mentions = [m for m in mentions if len(m.spelling) > 5 or not m.spelling.isdigit()]
        for invoice, own in self._by_amount.get(abs(booking.amount or ZERO), [])[:200]:
            cited = [m for m in mentions if len(m.spelling) > 3 and m.spelling in own]
            citations += [Citation(invoice, mention, same_party=False, clear=False) for mention in cited]
        return citations


def likeliest(citations: list[Citation]) -> list[Citation]:
    """One for each invoice, and none that lies within a longer number."""
    if len(citations) < 2:
        return citations
    kept = set(outermost(list({citation.mention: None for citation in citations})))
    ordered = sorted((c for c in citations if c.mention in kept), key=lambda citation: citation.clear)
    return list({citation.invoice: citation for citation in ordered}.values())

"""Matches invoices with bookings, in passes from strict to loose."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from decimal import Decimal

from tables.matching.engine.books import Books
from tables.matching.engine.citations import Citation, Citations, likeliest
from tables.matching.engine.identifiers import Reference
from tables.matching.engine.items import CENT, ZERO, Group, Item, because, total
from tables.matching.engine.pool import Pool, connected
from tables.matching.engine.settlement import adds_up, discounts
from tables.matching.engine.subsets import adding_up

# A payment without a reference may be booked so many days before its invoice is dated.
_EARLY = 5
# More rows than this with one party and amount are rivals anyway, and only so many are looked at.
_MOST_RIVALS = 50


def match_payments(pool: Pool, books: Books) -> None:
    matcher = _Matcher(pool, books)
    matcher.by_reference()
    matcher.by_party(lambda invoice: [invoice.amount or ZERO])
    matcher.complete()
    matcher.by_party(matcher.less_discount)
    matcher.by_sums()
    matcher.by_doubtful_reference()
    matcher.further_bookings()
    matcher.repeated_payments()
    matcher.by_amount()


def _days_between(invoice: Item, booking: Item) -> int:
    return (booking.day - invoice.day).days if booking.day and invoice.day else 0


class _Matcher:
    def __init__(self, pool: Pool, books: Books) -> None:
        self.pool, self.books, self.limits = pool, books, books.limits
        self.parties_of, self.invoice_parties = books.parties_of, books.invoice_parties
        self.direction, self.paid, self.settle = books.direction, books.paid, books.settle
        self.citations: dict[Item, list[Citation]] = {}
        self._index_free()

    def suggest(self, invoices: list[Item], bookings: list[Item], how: str) -> None:
        group = self.settle(invoices, bookings, how)
        group.status = "suggested"
        self.pool.take(group)

    def in_time(self, invoice: Item, booking: Item) -> bool:
        # A credit note is set off whenever the next invoice is paid.
        late = _days_between(invoice, booking) > self.limits.days and (invoice.amount or 0) > 0
        return (
            self.pool.may_pair(invoice, booking) and not late and _days_between(invoice, booking) >= -_EARLY
        )

    def by_reference(self) -> None:
        index = Citations({invoice: self.invoice_parties[invoice] for invoice in self.pool.left})
        meant, unexplained = {}, []
        for booking in self.pool.right:
            cited = index.of(booking, self.parties_of[booking])
            for each in cited:
                if each.clear and each.invoice.currency != booking.currency:
                    self.pool.notes[booking] = self.pool.notes[each.invoice] = because("other_currency")
            if cited := [each for each in cited if self.pool.may_pair(each.invoice, booking)]:
                self.citations[booking] = cited
            if invoices := self._borne_out(booking, cited) or self._in_series(booking, index):
                meant[booking] = invoices
            elif clear := [each.invoice for each in likeliest(cited) if each.clear]:
                meant[booking] = clear
                unexplained.append(booking)
        for booking in self._mistaken(unexplained, meant):
            del meant[booking]
        for invoices, bookings in connected(
            (one, booking) for booking, some in meant.items() for one in some
        ):
            group = self.settle(invoices, bookings, "reference")
            is_doubtful = group.status == "differs" and self._doubtful(group)
            if is_doubtful or _tangled(group, meant) or self._by_stranger_in_advance(group):
                group.status = "suggested"
            self.pool.take(group)

    def _borne_out(self, booking: Item, cited: list[Citation]) -> list[Item]:
        """The cited invoices whose amounts fit. Only so does a citation count that is not clear."""
        likely = likeliest(cited)
        clear = [each.invoice for each in likely if each.clear]
        every = [each.invoice for each in likely if each.same_party or not each.mention.piece]
        pieces = {each.invoice for each in likely if each.mention.piece}
        for invoices in (clear, every) if every != clear else (clear,):
            if invoices and adds_up(self.settle(invoices, [booking])):
                return [] if len(invoices) == 1 and invoices[0] in pieces else invoices
        # One of the numbers may mean something else.
        whole = list(dict.fromkeys(each.invoice for each in cited if not each.mention.piece))
        some = adding_up(whole, self.paid(whole[0], booking)) if len(whole) > 1 else None
        return some.items if some and some.alone and not pieces else []

    def _in_series(self, booking: Item, index: Citations) -> list[Item]:
        if not (parties := self.parties_of[booking]):
            return []
        for invoices in index.in_series(booking, parties):
            may_pair = all(self.pool.may_pair(invoice, booking) for invoice in invoices)
            if may_pair and adds_up(self.settle(invoices, [booking])):
                return invoices
        return []

    def _mistaken(self, bookings: list[Item], meant: dict[Item, list[Item]]) -> list[Item]:
        """Those that pay an invoice which nothing cites, while the cited one does not add up with them."""
        paying = defaultdict(list)
        for booking, invoices in meant.items():
            for invoice in invoices:
                paying[invoice].append(booking)
        uncited = {
            (party, invoice.amount)
            for invoice in self.pool.left
            if invoice not in paying
            for party in self.invoice_parties[invoice]
        }
        return [
            booking
            for booking in bookings
            if any(
                (party, self.paid(meant[booking][0], booking)) in uncited
                for party in self.parties_of[booking]
            )
            and not adds_up(self.settle(meant[booking], paying[meant[booking][0]]))
        ]

    def _by_stranger_in_advance(self, group: Group) -> bool:
        """Nobody else can know a number before its invoice is written, so it is likely mistyped."""
        return any(
            each.invoice in group.left and _days_between(each.invoice, booking) < -_EARLY
            for booking in group.right
            for each in self.citations.get(booking, ())
            if booking.party and self.invoice_parties[each.invoice] and not each.same_party
        )

    def _doubtful(self, group: Group) -> bool:
        """Where the amounts disagree, the number may be mistyped, or another company's."""
        if adds_up(group):
            return False
        open_amount = total(group.left) - sum(self.paid(group.left[0], booking) for booking in group.right)
        if len(group.left) > 1 and any(ZERO < (item.amount or ZERO) <= open_amount for item in group.left):
            # Nothing may have been paid on one of them.
            return True
        for booking in group.right:
            cited = [each for each in self.citations.get(booking, ()) if each.invoice in group.left]
            if any(self.invoice_parties[each.invoice] and not each.same_party for each in cited):
                return True
            if all(each.invoice.amount != self.paid(each.invoice, booking) for each in cited) and any(
                other.amount == self.paid(other, booking) and other not in group.left
                for other in self._of_parties(self.invoices, self.parties_of[booking])[: _MOST_RIVALS * 10]
            ):
                return True
        return False

    @staticmethod
    def _of_parties(index: dict[str, list[Item]], parties: frozenset[str]) -> list[Item]:
        if len(parties) == 1:
            return index.get(min(parties), [])
        return list(dict.fromkeys(item for party in sorted(parties) for item in index.get(party, ())))

    def less_discount(self, invoice: Item) -> list[Decimal]:
        rates = discounts(invoice, self.limits) if (invoice.amount or 0) > 0 else []
        amounts = (((invoice.amount or 0) * (100 - rate) / 100).quantize(CENT) for rate in rates)
        return [amount + step for amount in amounts for step in (-CENT, ZERO, CENT)]

    def by_party(self, amounts_of: Callable[[Item], list[Decimal]]) -> None:
        """One invoice and one booking with the same party, where the amount is one of these."""
        bookings: dict[tuple[str, Decimal], list[Item]] = defaultdict(list)
        for booking in self.pool.right:
            for party in self.parties_of[booking] if booking.amount else ():
                bookings[party, abs(booking.amount or ZERO)].append(booking)
        with_bookings = {party for party, _amount in bookings}
        pairs = [
            (invoice, booking)
            for invoice in self.pool.left
            for party in sorted(self.invoice_parties[invoice] & with_bookings)
            for amount in amounts_of(invoice)
            for booking in bookings.get((party, abs(amount)), [])[:_MOST_RIVALS]
            if self.paid(invoice, booking) == amount and self.in_time(invoice, booking)
        ]
        partners: dict[Item, list[Item]] = defaultdict(list)
        for invoice, booking in pairs:
            partners[booking].append(invoice)
        for invoices, paying in connected(pairs):
            if len(invoices) == len(paying) == 1:
                self._take_pair(invoices[0], paying[0])
                continue
            for booking in sorted(paying, key=_by_day):
                if free := [invoice for invoice in partners[booking] if invoice in self.pool.left]:
                    cited = {each.invoice for each in self.citations.get(booking, ())}
                    oldest = min(free, key=lambda invoice: (invoice not in cited, _by_day(invoice)))
                    self.suggest([oldest], [booking], "rivals")

    def _take_pair(self, invoice: Item, booking: Item) -> None:
        group = self.settle([invoice], [booking], "party")
        others = any(each.clear and each.invoice is not invoice for each in self.citations.get(booking, ()))
        if others or Reference(booking.text).cites_another(invoice.number):
            group.status, group.reasons = "suggested", [*group.reasons, because("other_number")]
        elif group.status == "differs" or self._recurs([invoice]):
            group.status = "suggested"
        self.pool.take(group)

    def _recurs(self, invoices: list[Item]) -> bool:
        """Where a party keeps billing one amount, the amount does not tell which invoice is paid."""
        return any(
            self.books.billed[party, item.amount] > 1
            for item in invoices
            for party in self.invoice_parties[item]
        )

    def _open_invoices(self, booking: Item) -> list[Item]:
        """The party's, the cited ones and then the latest first."""
        parties, cited = self.parties_of[booking], {c.invoice for c in self.citations.get(booking, ())}
        found = [
            invoice
            for invoice in self._of_parties(self.invoices, parties)[: _MOST_RIVALS * 10]
            if invoice in self.pool.left and self.in_time(invoice, booking)
        ]
        return sorted(found, key=lambda invoice: (invoice not in cited, _days_between(invoice, booking)))

    def _open_bookings(self, invoice: Item) -> list[Item]:
        found = [
            booking
            for booking in self._of_parties(self.bookings, self.invoice_parties[invoice])[: _MOST_RIVALS * 10]
            if booking in self.pool.right and self.in_time(invoice, booking)
        ]
        return sorted(found, key=_by_day)

    def _index_free(self) -> None:
        """Keeps the passes on sums from walking over what is settled."""
        self.invoices = _by_party({item: self.invoice_parties[item] for item in self.pool.left})
        self.bookings = _by_party({item: self.parties_of[item] for item in self.pool.right})

    def complete(self) -> None:
        """A cited group that does not add up may lack a credit note, an invoice or an instalment."""
        for group in [each for each in self.pool.groups if each.status == "differs"]:
            invoice, booking = group.left[0], max(group.right, key=_by_day)
            direction = self.direction(invoice, booking)
            gap = total(group.right) * direction - total(group.left)
            if group.reasons[-1].code == "paid_twice":
                continue
            others, due = self._open_invoices(booking), total(group.left)
            credits = [item for item in others if (item.amount or 0) < 0]
            if found := adding_up(credits, gap, out_of=due) or adding_up(others, gap):
                self.pool.extend(group, found.items, [])
                found = replace(found, firm=found.firm and not self._recurs(found.items))
            elif found := adding_up(self._open_bookings(invoice), -gap * direction):
                self.pool.extend(group, [], found.items)
            else:
                continue
            settled = self.settle(group.left, group.right, "reference_and_sum")
            group.reasons, group.differences = settled.reasons, settled.differences
            group.status = settled.status if found.firm else "suggested"

    def by_sums(self) -> None:
        """One booking for several invoices, then several bookings for one invoice."""
        self._index_free()
        found = []
        for booking in self.pool.right:
            invoices = self._open_invoices(booking)
            if len(invoices) > 1 and (some := adding_up(invoices, self.paid(invoices[0], booking))):
                found.append((some.items, [booking], some.firm))
        for invoice in self.pool.left:
            bookings = self._open_bookings(invoice)
            if len(bookings) > 1:
                wanted = (invoice.amount or ZERO) * self.direction(invoice, bookings[0])
                if some := adding_up(bookings, wanted):
                    found.append(([invoice], some.items, some.firm))
        claims = Counter(item for invoices, bookings, _firm in found for item in invoices + bookings)
        for invoices, bookings, firm in sorted(found, key=lambda each: len(each[0]) + len(each[1])):
            if self.pool.free(invoices, bookings):
                group = self.settle(invoices, bookings, "sum")
                if (
                    not firm
                    or self._recurs(invoices)
                    or any(claims[item] > 1 for item in invoices + bookings)
                ):
                    group.status = "suggested"
                self.pool.take(group)

    def by_doubtful_reference(self) -> None:
        pairs = [
            (each.invoice, booking)
            for booking, cited in self.citations.items()
            if booking in self.pool.right
            for each in likeliest(cited)
            if each.invoice in self.pool.left and not each.mention.piece and len(each.mention.spelling) > 2
        ]
        for invoices, bookings in connected(pairs):
            group = self.settle(invoices, bookings, "part_of_number")
            if len(invoices) > 1 or group.status == "differs":
                group.status = "suggested"
            self.pool.take(group)

    def further_bookings(self) -> None:
        """One that seems to cite a matched invoice may have returned or completed its payment."""
        groups = {item: group for group in self.pool.groups for item in group.left}
        for booking in [each for each in self.citations if each in self.pool.right]:
            cited = [
                c.invoice for c in likeliest(self.citations[booking]) if c.same_party and not c.mention.piece
            ]
            group = groups.get(cited[0]) if len(cited) == 1 else None
            if not group or not all(self.pool.may_pair(invoice, booking) for invoice in group.left):
                continue
            if not adds_up(group) or abs(total([booking])) == abs(total(cited)):
                self._add_doubtful(group, booking, "part_of_number")

    def _add_doubtful(self, group: Group, booking: Item, how: str) -> None:
        self.pool.extend(group, [], [booking])
        again = self.settle(group.left, group.right, how)
        group.status, group.reasons, group.differences = "suggested", again.reasons, again.differences

    def repeated_payments(self) -> None:
        """A booking like one that has settled an invoice already."""
        settled = {
            (party, group.right[0].amount): group
            for group in self.pool.groups
            if len(group.right) == 1
            for party in self.parties_of[group.right[0]]
        }
        for booking in list(self.pool.right):
            for party in sorted(self.parties_of[booking]):
                group = settled.get((party, booking.amount))
                if group and all(self.in_time(invoice, booking) for invoice in group.left):
                    reference = Reference(booking.text)
                    if not any(reference.cites_another(invoice.number) for invoice in group.left):
                        self._add_doubtful(group, booking, "repeated")
                    break

    def by_amount(self) -> None:
        """The amount alone, where it occurs once on each side and the booking names no other party."""
        invoices: dict[Decimal | None, list[Item]] = defaultdict(list)
        for invoice in self.pool.left:
            invoices[invoice.amount].append(invoice)
        pairs = [
            (invoice, booking)
            for booking in self.pool.right
            for invoice in invoices.get((booking.amount or ZERO) * self.books.usual, [])[:_MOST_RIVALS]
            if booking.amount and self.pool.may_pair(invoice, booking)
            if self.parties_of[booking] & self.invoice_parties[invoice]
            or (not self.parties_of[booking] and self.in_time(invoice, booking))
        ]
        for left, right in connected(pairs):
            if len(left) == len(right) == 1:
                self.suggest(left, right, "outside_period" if self.parties_of[right[0]] else "amount_only")


def _tangled(group: Group, meant: dict[Item, list[Item]]) -> bool:
    """Bookings that cite different invoices may be linked by a number that means something else."""
    return any(len(meant[booking]) < len(group.left) for booking in group.right)


def _by_day(item: Item) -> date:
    return item.day or date.min


def _by_party(parties_of: dict[Item, frozenset[str]]) -> dict[str, list[Item]]:
    index = defaultdict(list)
    for item, parties in parties_of.items():
        for party in parties:
            index[party].append(item)
    return index

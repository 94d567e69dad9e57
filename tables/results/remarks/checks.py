"""Finds the remarks among a viewer's invoices, and what they take out of the sums."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from decimal import Decimal
from itertools import product, starmap
from typing import get_args

from parsing.values.ibans import is_valid
from tables.results.remarks.records import Decision, Invoice, Kind, Remark, digest

# A final invoice may deduct a tenth less, where a security was held back.
_NEARLY_ALL = Decimal("0.89")
Decisions = Mapping[tuple[str, tuple[int, ...]], list[Decision]]


def _by_date(invoice: Invoice) -> tuple[str, int, int]:
    return invoice.date or "9999", invoice.file.document_id, invoice.part


def _precedence(invoice: Invoice) -> tuple[object, ...]:
    """Of several with one number, the highest counts: the later issue, then the one that people worked on."""
    day = invoice.date if not invoice.edited or not invoice.prints else max(invoice.prints)[:10]
    trusted = invoice.edited, invoice.file.check != "review"
    return not invoice.uncertain, day, *trusted, -invoice.file.document_id, -invoice.part


def _may_precede(earlier: Invoice, later: Invoice) -> bool:
    agree = (
        getattr(earlier, name) in ("", getattr(later, name)) or not getattr(later, name)
        for name in ("currency", "buyer", "order")
    )
    return earlier is not later and earlier.date <= (later.date or "9999") and all(agree)


def _pair(one: Invoice, other: Invoice) -> tuple[int, ...]:
    return tuple(sorted((one.file.document_id, other.file.document_id)))


def _amounts(invoice: Invoice) -> set[Decimal]:
    return {abs(amount) for amount in map(Decimal, invoice.amounts) if amount}


class Checks:
    def __init__(self, invoices: Iterable[Invoice], decisions: Decisions) -> None:
        self._decisions = decisions
        # Of the seller at hand, by kind and number.
        self._by_number: dict[tuple[str, str], list[Invoice]] = {}
        self.remarks: list[Remark] = []
        # For each that does not count at all, the one that does.
        self.repeats: dict[Invoice, Invoice] = {}
        by_party = defaultdict(list)
        for invoice in invoices:
            if not invoice.rejected:
                by_party[invoice.party].append(invoice)
        for party, own in by_party.items():
            own.sort(key=_by_date)
            self._accounts(party, own)
            if party:
                self._of_seller(own)
        self.remarks.sort(key=lambda each: (get_args(Kind).index(each.kind), each.invoice.file.path))

    def _add(self, kind: Kind, invoice: Invoice, other: Invoice, *subject: object, sure: bool) -> Remark:
        """A decision on two different invoices holds whichever of their repeats it was made on."""
        remark = Remark(kind, invoice, other, digest(*subject), _pair(invoice, other), sure=sure)
        pairs = [remark.pair]
        if invoice.key != other.key:
            alike = ([each, *self._by_number[each.kind, each.key][:5]] for each in (invoice, other))
            pairs = list(starmap(_pair, product(*alike)))
        made = (each for pair in set(pairs) for each in self._decisions.get((remark.subject, pair), ()))
        remark.decisions = sorted(made, key=lambda decision: str(decision.at))
        self.remarks.append(remark)
        return remark

    def _of_seller(self, own: list[Invoice]) -> None:
        by_number = self._by_number = defaultdict(list)
        for invoice in own:
            if invoice.key:
                by_number[invoice.kind, invoice.key].append(invoice)
        for group in by_number.values():
            if len(group) > 1:
                self._same_number(group)
        if not (
            naming := [each for each in own if (each.names or each.deducts) and each not in self.repeats]
        ):
            return
        deducted: set[Invoice] = set()
        unnamed = []
        for invoice in naming:
            groups = (by_number.get(("", key), []) for key in invoice.names)
            named = [found for group in groups if (found := self._meant(group, invoice))]
            for other in named:
                if invoice.kind == "credit_note":
                    self._add("credit_note", invoice, other, "credit", invoice.key, other.key, sure=True)
                else:
                    self._down_payment(other, invoice)
                    deducted.add(other)
            if invoice.deducts:
                unnamed.append((invoice, named))
        self._by_amount(own, unnamed, deducted)

    def _same_number(self, group: list[Invoice]) -> None:
        """Each is paired with the oldest like it, so that a new file changes no pair that was decided."""
        group = sorted(group, key=lambda invoice: (invoice.file.document_id, invoice.part))
        first_with: dict[str, Invoice] = {}
        roots, links, turns = {group[0]: group[0]}, [], Counter[int]()
        for invoice in group:
            twin = next((first_with[each] for each in invoice.prints if each in first_with), None)
            if twin and len({twin.currency, invoice.currency} - {""}) > 1:
                twin = None
            for each in invoice.prints:
                first_with.setdefault(each, invoice)
            if invoice in roots:
                continue
            turns[invoice.file.document_id] += 1
            subject = "number", invoice.key, turns[invoice.file.document_id]
            earlier = twin or group[0]
            remark = self._add(
                "repeated" if twin else "same_number", invoice, earlier, *subject, sure=bool(twin)
            )
            roots[invoice] = roots[earlier] if remark.applies else invoice
            links.append((remark, invoice, earlier))
        best: dict[Invoice, Invoice] = {}
        for invoice, root in roots.items():
            best[root] = max(best.get(root, invoice), invoice, key=_precedence)
        self.repeats |= {each: best[root] for each, root in roots.items() if best[root] is not each}
        for remark, invoice, earlier in links:
            counting = best[roots[invoice]] if remark.applies else max(invoice, earlier, key=_precedence)
            remark.invoice, remark.other = earlier if counting is invoice else invoice, counting

    def _meant(self, group: list[Invoice], naming: Invoice) -> Invoice | None:
        """Numbers may begin again each year, so it is the latest before it, unless an amount tells."""
        earlier = [
            each for each in group if each not in self.repeats and each.date <= (naming.date or "9999")
        ]
        deducts = set(map(Decimal, naming.deducts))
        return max(earlier, key=lambda each: (bool(_amounts(each) & deducts), each.date), default=None)

    def _down_payment(self, payment: Invoice, final: Invoice) -> None:
        covered = max(map(Decimal, final.deducts)) >= min(_amounts(payment), default=0) * _NEARLY_ALL
        sure = covered and (payment.uncertain or not final.uncertain)
        remark = self._add("down_payment", payment, final, "down payment", payment.key, final.key, sure=sure)
        remark.columns = frozenset([*final.in_totals, *(() if final.has_deducting_row else final.in_lines)])

    def _by_amount(
        self, own: list[Invoice], finals: list[tuple[Invoice, list[Invoice]]], deducted: set[Invoice]
    ) -> None:
        """Without a number: a down payment of that amount, or all open ones if they add up to it."""
        free = {
            each: _amounts(each)
            for each in own
            if each.in_advance and not (each in deducted or each in self.repeats)
        }
        by_amount = defaultdict(list)
        for payment, amounts in free.items():
            for amount in amounts:
                by_amount[amount].append(payment)
        for final, named in finals:
            wanted, found = set(map(Decimal, final.deducts)).difference(*map(_amounts, named)), []
            for amount in sorted(wanted, reverse=True):
                fitting = (
                    each for each in reversed(by_amount[amount]) if each in free and _may_precede(each, final)
                )
                if amount in wanted and (latest := next(fitting, None)):
                    found.append(latest)
                    wanted -= free.pop(latest)
            if not (named or found) and len(free) < 1000:
                earlier = [
                    each for each in free if free[each] and not each.deducts and _may_precede(each, final)
                ]
                if any(sum(pick(free[each]) for each in earlier) in wanted for pick in (min, max)):
                    found = earlier
            for payment in found:
                free.pop(payment, None)
                self._down_payment(payment, final)

    def _accounts(self, party: str, own: list[Invoice]) -> None:
        """The seller's first invoice with a valid account sets the usual ones. A repeat may bring another."""
        first: Invoice | None = None
        known: dict[str, Remark | None] = {}
        for invoice in own:
            for iban in invoice.ibans:
                if iban in known:
                    if remark := known[iban]:
                        remark.further.append(invoice)
                    continue
                valid, known[iban] = is_valid(iban), None
                first = first or (invoice if valid else None)
                if not valid or (party and first is not invoice):
                    kind: Kind = "changed_iban" if valid else "invalid_iban"
                    subject = digest("account", party, iban)
                    made = self._decisions.get((subject, ()), [])
                    remark = Remark(kind, invoice, first if valid else None, subject, (), made, iban)
                    known[iban] = remark
                    self.remarks.append(remark)

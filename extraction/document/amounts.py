"""Finds the labelled amounts around a document's lines: subtotals, discounts, tax, totals, payments."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise, takewhile

from extraction.document.cells import Source, Span, once_per_source
from extraction.document.spelling import respelled
from extraction.roles import Basis, split_basis
from extraction.vocabulary import keys_of, lexicon
from parsing.values.currencies import CURRENCY, currency_in
from parsing.values.dates import find_dates
from parsing.values.numbers import FoundNumber, find_numbers
from parsing.values.units import is_scale

SUMS = ("subtotal", "total", "grand", "rounded", "due")
COIN = Decimal("0.05")  # what tills round to
_HAS_MONEY = re.compile(rf"\d[.,](?:\d|[-–])|[.,]\d\d|\d ?{CURRENCY}|{CURRENCY} ?\d")
_LABEL_WEIGHTS = {"rounded": 5, "grand": 3, "due": 2, "total": 2, "subtotal": -1}
_WORD = re.compile(r"[^\W\d_]{2,}")
_CURRENCY = re.compile(CURRENCY)
_LABEL_END = re.compile(rf"(?:[\s:=(]|{CURRENCY})+$")
_LONGEST_LABEL = 9
_LONGEST_LINE = 300


@dataclass(frozen=True, slots=True)
class Amount:
    """`kind` is an entry of the vocabulary's section `amounts`."""

    kind: str
    basis: Basis | None
    label: str
    number: FoundNumber
    # True for a sum in the breakdown of the tax, which is seldom the document's.
    in_breakdown: bool = False
    # The one that the amount or its label names.
    currency: str | None = None

    @property
    def value(self) -> Decimal:
        return self.number.value


@lru_cache(maxsize=4096)
def classify(label: str) -> tuple[str | None, Basis | None, int]:
    """What a label calls its amount, and how many of its words that leaves unexplained."""
    words = lexicon("amounts")
    keys, basis = split_basis(keys_of(_CURRENCY.sub(" ", label)))
    keys = [key for key in keys if not key.isdigit() and key not in "%#"]
    hits = list(words.hits(keys))
    found = {hit.name for hit in hits}
    other = len(keys) - sum(hit.stop - hit.first for hit in hits)
    if not found and keys and (ending := words.ending(keys[-1], 6)) and ending[0] in ("adjustment", "vat"):
        found = {ending[0]}
    sums = [kind for kind in ("rounded", "subtotal", "grand", "due", "total") if kind in found]
    for kind in ("ignored", "change", "vat"):
        if kind in found:
            return "included" if kind == "vat" and "included" in found else kind, None, other
    if "rounded" in found:
        return "rounded", basis, other
    # "Amount paid incl. VAT" is a till's total: nobody tenders cash with or without tax.
    if "paid" in found and "due" not in found and not (basis and sums):
        return "paid", None, other
    if "adjustment" in found and not (basis == "gross" and sums):
        return "adjustment", basis, other
    if sums:
        return sums[0], basis, other
    if basis and not other:
        # "inkl. 19 % MwSt." alone is the tax within a total, and "zzgl. 19 % MwSt." the tax on top.
        all_keys = keys_of(label)
        names_tax = "vat" in words.found(all_keys) and not {"net", "gross"} & lexicon("basis").found(all_keys)
        if names_tax and (basis == "gross" or "%" in all_keys or "plus" in words.found(all_keys)):
            return "included" if basis == "gross" else "vat", None, other
        return "total", basis, other
    return None, basis, other


@once_per_source
def money_in(source: Source, start: int, end: int) -> list[FoundNumber]:
    """The numbers of a line that look like amounts of money."""
    text = source.text
    if end - start > _LONGEST_LINE or not _HAS_MONEY.search(text, start, end):
        return []
    dates = find_dates(text, source.convention, start, end)
    return [
        number
        for number in find_numbers(text, source.convention, start, end)
        if not number.percent
        and (number.places == 2 or number.currency)
        and not any(date.start <= number.start < date.end for date in dates)
        and not (number.value == 1000 and is_scale(text, number.start))
    ]


@once_per_source
def _labelled(source: Source, line: int) -> list[tuple[str, list[FoundNumber]]]:
    """Each label of a line with the amounts that follow it. Amounts alone take the label over them."""
    start, end = source.lines[line]
    groups: list[tuple[str, list[FoundNumber]]] = []
    for number in money_in(source, start, end):
        words = source.text[start : number.start]
        if source.doc.doubts:
            words = respelled(words)
        label, count = _nearest_label(words), len(_WORD.findall(_CURRENCY.sub("", words)))
        start = number.end
        if not groups and not count and (above := source.neighbour(number.start, -1)):
            label = "" if money_in(source, *above) else _nearest_label(source.text[slice(*above)])
        if groups and not label and count <= 1:
            groups[-1][1].append(number)
        else:
            groups.append((label, [number]))
    return groups


def _nearest_label(label: str) -> str:
    """Text from another column may stand before a label, so the shortest ending that says something wins."""
    parts = [part for part in re.split(r"\s{2,}|\t|\|", label) if part.strip()]
    for first in reversed(range(len(parts))):
        ending = " ".join(" ".join(parts[first:]).split())
        if classify(ending)[0]:
            return ending
    return ""


def _net_tax_gross(numbers: list[FoundNumber]) -> list[FoundNumber] | None:
    if len(numbers) < 3:
        return None
    tax, net, gross = sorted(numbers[-3:], key=lambda number: abs(number.value))
    return (
        [net, tax, gross]
        if tax.value and net.value + tax.value == gross.value and abs(tax.value) * 3 < abs(net.value)
        else None
    )


def _amounts_of(label: str, numbers: list[FoundNumber], in_breakdown: bool) -> Iterator[Amount]:
    kind, basis, other = classify(label)
    header = _LABEL_END.sub("", label)
    if kind in (None, "vat", "included", *SUMS) and (triple := _net_tax_gross(numbers)):
        if kind in SUMS:
            yield Amount("total", "net", header, triple[0], in_breakdown)
            yield Amount("vat", None, header, triple[1], in_breakdown)
            yield Amount(kind or "total", "gross", header, triple[2], in_breakdown)
        elif kind or in_breakdown:
            yield Amount(kind or "vat", None, header, triple[1], True)
    elif kind and kind != "ignored" and other <= 4 and len(label.split()) <= _LONGEST_LABEL:
        # Beside a tax stands its base, and beside a sum its parts.
        ordered = sorted(numbers, key=lambda number: abs(number.value))
        number = ordered[0] if kind in ("vat", "included") else ordered[-1] if kind in SUMS else numbers[-1]
        yield Amount(kind, basis, header, number, in_breakdown, number.currency or currency_in(label))


def find_amounts(source: Source, rows: Sequence[Span] = (), within: Span | None = None) -> list[Amount]:
    """All labelled amounts in reading order, except those within `rows`, the document's own lines."""
    skipped = {
        line for start, end in rows for line in range(source.line_at(start), source.line_at(end - 1) + 1)
    }
    amounts: list[Amount] = []
    breakdown_until = -1
    first, last = within or (0, len(source.text))
    for line in range(source.line_at(first), min(len(source.lines), source.line_at(last - 1) + 1)):
        start, end = source.lines[line]
        if line in skipped or end <= first:
            continue
        if end - start < 80 and _heads_breakdown(source, start, end):
            breakdown_until = line + 5
        for label, numbers in _labelled(source, line):
            if result := _result_of(source, label, numbers, amounts):
                amounts.append(result)
            else:
                amounts += _amounts_of(label, numbers, line <= breakdown_until)
    return amounts


def _result_of(source: Source, label: str, numbers: list[FoundNumber], before: list[Amount]) -> Amount | None:
    """A sum that its label does not name as one, but that the tax or rounding right above it leads to."""
    steps = list(takewhile(lambda amount: amount.kind in ("vat", "adjustment"), reversed(before[-6:])))
    if len(numbers) != 1 or not 0 < len(steps) < len(before) or before[-len(steps) - 1].kind not in SUMS:
        return None
    number, last, kind = numbers[0], steps[0], classify(label)[0]
    if source.line_at(number.start) - source.line_at(last.number.start) > 2:
        return None
    unrounded = before[-len(steps) - 1].value + sum(step.value for step in steps[1:])
    is_rounded = last.kind == "adjustment" and 0 < abs(number.value - unrounded) < COIN
    if is_rounded and not number.value % COIN and kind in (None, "adjustment", "total"):
        return Amount("rounded", None, _LABEL_END.sub("", label), number)
    if not label and last.kind == "vat" and last.value and number.value == unrounded + last.value:
        return Amount("total", None, "", number)
    return None


@once_per_source
def _heads_breakdown(source: Source, start: int, end: int) -> bool:
    keys = keys_of(source.text[start:end])
    found = lexicon("amounts").found(keys)
    return "breakdown" in found or ("vat" in found and {"net", "gross"} <= lexicon("basis").found(keys))


def line_discounts(source: Source, descriptions: Iterable[Span]) -> list[Amount]:
    """Discounts and charges that are printed under a line's name, and not taken off its amount."""
    found: list[Amount] = []
    for start, end in descriptions:
        for number in money_in(source, start, end):
            if "adjustment" in lexicon("amounts").found(
                keys_of(source.text[max(start, number.start - 40) : number.start])
            ):
                found.append(Amount("adjustment", None, "", number))
    return found


def tax_sums(amounts: Sequence[Amount]) -> set[Decimal]:
    """What the whole tax may be: one printed amount, or the amounts of neighbouring rates together."""
    taxes = [amount.value for amount in amounts if amount.kind in ("vat", "included")][-12:]
    runs = ((first, stop) for first in range(len(taxes)) for stop in range(first + 1, len(taxes) + 1))
    return {sum(taxes[first:stop], Decimal(0)) for first, stop in runs}


def grand_total(amounts: Sequence[Amount]) -> Amount | None:
    """The total with tax, before prepayments. Labels mislead, so the arithmetic around them counts too."""
    changes = [abs(amount.value) for amount in amounts if amount.kind == "change"]
    payments = [abs(amount.value) for amount in amounts if amount.kind == "paid"]
    settled = {paid - change for paid in payments for change in changes or [Decimal(0)]}
    sums = [amount for amount in amounts if amount.kind in SUMS and amount.value]
    # What was handed over, less the change, is the total even under a label such as "Rounding".
    mislabelled = [
        a for a in amounts if a.kind in ("adjustment", "included") and changes and a.value in settled
    ]
    candidates = sums + [amount for amount in mislabelled if amount.value]
    if not candidates:
        return None
    taxes = tax_sums(amounts) - {Decimal(0)}
    taxed = {amount.value + tax for amount in sums for tax in taxes}
    adjusted = {
        third
        for first, second, third in zip(amounts, amounts[1:], amounts[2:], strict=False)
        if first.kind in SUMS
        and second.kind == "adjustment"
        and abs(third.value - first.value) == abs(second.value)
    }
    # More is due than the total with tax, and nothing was charged in between: an earlier balance is in it.
    with_arrears = [
        due
        for total, due in pairwise(amounts)
        if (total.kind, due.kind) in (("total", "due"), ("grand", "due"))
        and total.value in taxed
        and 0 < total.value < due.value - 1
        and due.value not in taxed
    ]
    candidates = _unconverted([amount for amount in candidates if amount not in with_arrears])
    largest = max(abs(amount.value) for amount in candidates)

    def weight(amount: Amount) -> tuple[float, int]:
        is_largest = abs(amount.value) >= largest - COIN
        score = _LABEL_WEIGHTS.get(amount.kind, 0) - 0.5 * classify(amount.label)[2] + 2 * is_largest
        score += 1.5 * (amount.basis == "gross") + 1.5 * (amount.value in taxed)
        # On a till receipt the "net total" is often the one after tax and rounding.
        score -= 6 * (amount.basis == "net" and not is_largest)
        score -= 3 * (amount.in_breakdown and amount.kind == "total")
        score += (5 if changes else 2) * (amount.value in settled) + 2.5 * (
            amount in adjusted and amount.basis != "net"
        )
        return score, amount.number.start

    return max(candidates, key=weight)


def _unconverted(sums: list[Amount]) -> list[Amount]:
    """Without the totals that give an earlier one again in another currency."""
    first = next((one for one in sums if one.kind in ("total", "grand") and one.basis != "net"), None)
    if not first or not (currency := first.currency):
        return sums
    # A bare "$" may be any dollar.
    same = (None, currency, *(["USD"] if currency.endswith("D") else []))
    return [
        one
        for one in sums
        if one.currency in same or one.number.start < first.number.start or _outranks(one, first)
    ]


def _outranks(later: Amount, first: Amount) -> bool:
    """As a "Grand total" in the currency of the bill does the "Total" of foreign expenses."""
    return (first.kind, later.kind) == ("total", "grand") and not classify(later.label)[2]


def net_total(amounts: Sequence[Amount]) -> Amount | None:
    """The total without tax: labelled so, or the sum that the printed tax brings to the grand total."""
    total = grand_total(amounts)
    sums = [amount for amount in amounts if amount.kind in SUMS and amount.basis != "gross"]
    taxes = tax_sums(amounts)
    fitting = [
        amount
        for amount in sums
        if total and any(tax and abs(amount.value + tax - total.value) <= COIN for tax in taxes)
    ]
    labelled = [amount for amount in sums if amount.basis == "net" and amount.kind != "due"]
    both = [amount for amount in fitting if amount in labelled]
    # One rate's share in the breakdown is not the whole.
    labelled = [amount for amount in labelled if not amount.in_breakdown]
    return next(reversed(both or fitting or labelled), None)


def tax_total(amounts: Sequence[Amount]) -> list[Amount]:
    """The printed amounts that make up the whole tax: one if it is printed as a sum, else one per rate."""
    taxes = [amount for amount in amounts if amount.kind in ("vat", "included")][-12:]
    total, net = grand_total(amounts), net_total(amounts)
    if total and net and total is not net:
        for length in range(1, len(taxes) + 1):
            for first in range(len(taxes) - length + 1):
                run = taxes[first : first + length]
                if abs(sum(tax.value for tax in run) + net.value - total.value) <= COIN:
                    return run
    taxes = [tax for tax in taxes if not total or abs(tax.value) < abs(total.value) / 3]
    distinct = list({tax.value: tax for tax in taxes}.values())
    whole = sum(tax.value for tax in distinct)
    return next(([tax] for tax in distinct if tax.value * 2 == whole), distinct)


def shortfall(lines: Sequence[Decimal], amounts: Sequence[Amount], after: int = 0) -> Amount | None:
    """The printed sum that the lines fail to reach; None if they reach one, or if none is printed.

    Sums before the offset `after` cover only some of the lines, and are passed over.
    """
    targets = [amount for amount in amounts if amount.kind in SUMS]
    targets = [amount for amount in targets if amount.number.start >= after] or [
        amount for amount in targets if amount.kind != "subtotal"
    ]
    # Of several subtotals under one label, the earlier ones close a page or a group.
    last = {amount.label: amount for amount in targets if amount.kind == "subtotal"}
    targets = [amount for amount in targets if last.get(amount.label, amount) is amount]
    if not targets:
        return None
    reachable = {sum(lines, Decimal(0))}
    adjustments = [amount for amount in amounts if amount.kind == "adjustment" and amount.value]
    within = sum((amount.value for amount in adjustments if amount.number.start < after), Decimal(0))
    for step in [within, *[amount.value for amount in adjustments if amount.number.start >= after][:6]]:
        reachable |= {value + sign * step for value in reachable for sign in (1, -1)}
    taxes = tax_sums([amount for amount in amounts if amount.kind == "vat"])
    for target in targets:
        added = taxes | {Decimal(0)} if target.basis != "net" and target.kind != "subtotal" else {Decimal(0)}
        gap = min(abs(abs(value) + abs(tax) - abs(target.value)) for value in reachable for tax in added)
        if gap <= tolerance(lines):
            return None
    subtotals = [amount for amount in targets if amount.kind == "subtotal"]
    return subtotals[0] if subtotals else net_total(targets) or grand_total(targets) or targets[-1]


def tolerance(lines: Sequence[Decimal]) -> Decimal:
    """Rounding errors of lines mostly cancel out, so they grow with the root of their number."""
    return Decimal("0.02") + Decimal("0.006") * Decimal(len(lines)).sqrt()

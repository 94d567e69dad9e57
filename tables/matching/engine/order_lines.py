"""Matches invoice lines with the lines of orders or price lists."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

from tables.matching.engine.descriptions import SAME, Descriptions, words
from tables.matching.engine.identifiers import Numbers, identifier, runs_of
from tables.matching.engine.items import CENT, ZERO, Difference, Group, Item, Limits, because, total
from tables.matching.engine.parties import Parties
from tables.matching.engine.pool import Pool
from tables.results.company_names import party_key

# How much more alike than the next a description must be to have no rival.
_LEAD = 0.1
_ARTICLE_LABEL = re.compile(
    r"(?i)\b(?:ihre?|kunden|your|customer)[ -]*(?:art|mat|sach|teile|item|part|ref|sku)[a-z]*"
    r"[ .-]*(?:nr|nummer|no|number|code)?[ .:#]+(\w[\w./-]*)"
)


@dataclass(frozen=True)
class _Choice:
    lines: tuple[Item, ...]
    how: str
    firm: bool


class _Lines:
    """The lines of one order, or of one supplier."""

    def __init__(self) -> None:
        self.items: list[Item] = []

    @cached_property
    def by_article(self) -> dict[str, list[Item]]:
        found = defaultdict(list)
        for item in self.items:
            found[identifier(item.article)].append(item)
        found.pop("", None)
        return found

    def cited_in(self, text: str) -> list[Item]:
        """Those whose article number a description gives after a label, as in "Ihre Art.-Nr. 4711"."""
        label = _ARTICLE_LABEL.search(text)
        return self.by_article.get(identifier(label[1]), []) if label else []

    @cached_property
    def descriptions(self) -> Descriptions:
        return Descriptions(self.items)


def match_order_lines(pool: Pool, limits: Limits) -> None:
    orders: dict[str, _Lines] = defaultdict(_Lines)
    # By supplier: the lines of their orders, and their agreed prices. "" is for an unknown supplier.
    ordered: dict[str, _Lines] = defaultdict(_Lines)
    listed: dict[str, _Lines] = defaultdict(_Lines)
    for line in pool.right:
        if identifier(line.order):
            orders[identifier(line.order)].items.append(line)
        (ordered if identifier(line.order) else listed)[party_key(line.party)].items.append(line)
    numbers = Numbers({line.order for line in pool.right if identifier(line.order)})
    suppliers = Parties((line.party, "") for line in pool.right)
    order_of = {
        (party_key(line.party), identifier(line.number)): line.order for line in pool.left if line.order
    }
    # The supplier of a price list that no invoice is from may have been misread.
    billing = {party for line in pool.left for party in suppliers.by_name(line.party)}
    unclaimed = [_Lines()]
    unclaimed[0].items = [
        line for party in sorted(listed.keys() - billing - {""}) for line in listed[party].items
    ]
    chosen: dict[tuple[Item, ...], list[tuple[Item, _Choice]]] = defaultdict(list)
    for line in pool.left:
        corrected = (
            order_of.get((party_key(line.party), identifier(line.corrects)), "") if line.corrects else ""
        )
        order = line.order or corrected
        parties = [*sorted(suppliers.by_name(line.party)), ""] if line.party else list({*ordered, *listed})
        named = [orders[key] for key in sorted(numbers.named_in(order))] if order else []
        # An invoice that names another order is not held against those that happen to be here.
        loose = [] if order else [ordered[party] for party in parties if party in ordered]
        choice = (
            _choose(pool, line, named, in_order=True)
            or _choose(pool, line, [listed[party] for party in parties if party in listed], in_order=False)
            or _choose(pool, line, loose, in_order=False)
        )
        if not choice and not named and (other := _choose(pool, line, unclaimed, in_order=False)):
            choice = replace(other, firm=False)
        if choice:
            chosen[choice.lines].append((line, choice))
        elif orders:
            code = "not_ordered" if named else "unknown_order" if order else "no_order"
            pool.notes.setdefault(line, because(code, order=order))
    _take(pool, chosen, limits)


def ties_among(ordered: list[Item]) -> Callable[[Item], list[object]]:
    """A line's supplier, and its order."""
    suppliers = Parties((line.party, "") for line in ordered)
    return lambda line: [*(suppliers.by_name(line.party) or [""]), *filter(None, [identifier(line.order)])]


def _choose(pool: Pool, line: Item, among: list[_Lines], *, in_order: bool) -> _Choice | None:
    article = identifier(line.article)
    found = [item for lines in among for item in lines.by_article.get(article, ())]
    found = found or [item for lines in among for item in lines.cited_in(line.text)]
    how, firm = "article", True
    if not found:
        rated = sorted(
            (
                (score, item)
                for lines in among
                for score, item in lines.descriptions.like(line.text)
                if not pool.split(line, item)
            ),
            key=lambda each: -each[0],
        )
        if not rated:
            return None
        found = [item for score, item in rated if score > rated[0][0] - _LEAD]
        how = "description" if rated[0][0] == 1 else "similar_description"
        firm = rated[0][0] >= (SAME if in_order else 1) and not _same_make(line.article, found[0].article)
        firm &= in_order or not found[0].order
    if any(item.currency != line.currency for item in found):
        pool.notes[line] = because("other_currency")
    if not (found := [item for item in found if pool.may_pair(line, item)]):
        return None
    # One order may list the same thing twice, for two dates.
    twins: dict[object, list[Item]] = defaultdict(list)
    for item in found:
        twins[identifier(item.order), item.article, words(item.text), unit_price(item)].append(item)
    rivals = sorted(
        twins.values(),
        key=lambda its: (unit_price(its[0]) != unit_price(line), its[0].quantity != line.quantity),
    )
    return _Choice(tuple(rivals[0]), how, firm and len(rivals) == 1)


def _same_make(one: str, other: str) -> bool:
    """Two numbers of one make name two articles. Buyer and seller each have their own make."""
    first, second = ([run.isdigit() for run in runs_of(number)] for number in (one, other))
    return bool(first) and first == second and abs(len(one) - len(other)) < 3


def _take(pool: Pool, chosen: dict[tuple[Item, ...], list[tuple[Item, _Choice]]], limits: Limits) -> None:
    for lines, choices in chosen.items():
        # After a person's split, two lines may have chosen sets that overlap.
        if right := [line for line in lines if line in pool.right]:
            group = compare([line for line, _choice in choices], right, limits=limits)
            group.reasons[:0] = map(because, dict.fromkeys(choice.how for _line, choice in choices))
            if right[0].order:
                group.reasons.insert(0, because("in_order", order=right[0].order))
            if not all(choice.firm for _line, choice in choices):
                group.status = "suggested"
            pool.take(group)


def unit_price(line: Item) -> Decimal | None:
    """What one unit costs after the line's own discount, and where the price is given for a hundred."""
    if line.amount is None or not line.quantity:
        return line.price and abs(line.price)
    if line.price is not None and abs(abs(line.price * line.quantity) - abs(line.amount)) <= CENT:
        return abs(line.price)
    price = abs(line.amount / line.quantity)
    # The amount was rounded to cents, so further places of the price may mean nothing.
    rounded = round(price, 2)
    return rounded if abs(rounded * abs(line.quantity) - abs(line.amount)) < CENT else round(price, 4)


def compare(billed: list[Item], ordered: list[Item], *, limits: Limits) -> Group:
    group = Group("matched", billed, ordered, [])
    if not (billed and ordered):
        return group
    credits = [line for line in billed if (line.amount or 0) < 0 or (line.quantity or 0) < 0]
    charged = [line for line in billed if line not in credits]
    agreed = [price for line in ordered if (price := unit_price(line)) is not None]
    prices = [price for line in charged if (price := unit_price(line)) is not None]
    quantity = sum((line.quantity or ZERO for line in charged), ZERO)
    # A credit at another price than the billed one corrects the price, and takes nothing back.
    returns = [line for line in credits if unit_price(line) in prices or not prices]
    returned = sum((abs(line.quantity or ZERO) for line in returns), ZERO)
    if agreed and len(returns) < len(credits) and quantity != returned:
        prices = [round(total(billed) / (quantity - returned), 4).normalize() + ZERO]
        group.reasons.append(because("price_corrected"))
    for price in dict.fromkeys(prices) if agreed else ():
        nearest = min(agreed, key=lambda each: abs(each - price))
        _note(group, "price", price, nearest, limits.amount.allows(price, nearest))
    if returned:
        group.reasons.append(because("returned", count=returned))
    wanted = sum((line.quantity or ZERO for line in ordered if line.order), ZERO)
    compared = bool(agreed and prices)
    if wanted and all(line.quantity is not None for line in charged):
        compared = True
        if len(charged) > 1:
            group.reasons.append(because("deliveries", count=Decimal(len(charged))))
        nearest = min(quantity - returned, quantity, key=lambda each: abs(each - wanted))
        _note(group, "quantity", nearest, wanted, limits.quantity.allows(nearest, wanted))
    if not compared and total(billed) and total(ordered):
        _note(
            group,
            "amount",
            total(billed),
            total(ordered),
            limits.amount.allows(total(billed), total(ordered)),
        )
    elif not compared and charged:
        group.status = "differs"
        group.reasons.append(because("no_amount"))
    return group


def _note(group: Group, field: str, billed: Decimal, ordered: Decimal, allowed: bool) -> None:
    if billed != ordered:
        group.differences.append(Difference(field, billed, ordered))
        group.reasons.append(because(f"other_{field}", billed=billed, ordered=ordered))
        if allowed:
            group.reasons.append(because("within_tolerance", amount=abs(billed - ordered)))
        else:
            group.status = "differs"

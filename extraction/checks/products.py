"""Checks that quantity times price gives each row's amount."""

from collections.abc import Iterator
from decimal import Decimal

from extraction.checks.subject import Subject
from extraction.document.cells import decimal_of
from extraction.records import Cell

_CENT = Decimal("0.011")
_MOST_FIGURES = 12
# Without a column of prices, any figure of a row may be one. The search ends when that has failed so often.
_MOST_MISSES = 50


def check_products(subject: Subject) -> list[int]:
    """The records in which it does not."""
    amounts = [series for series in subject.series if series.is_amount]
    quantities, prices = subject.of_role("quantity"), subject.of_role("unit_price")
    held: list[int] = []
    failed, misses = [], 0
    for index, (quantity, price) in enumerate(zip(quantities, prices, strict=True)):
        if price.value is None and misses > _MOST_MISSES + len(held):
            continue
        count, each = decimal_of(quantity), decimal_of(price)
        printed = [one for one in amounts if index in one.filled and one.cells[index].basis == "printed"]
        if count is None or not printed:
            continue
        fitting = [one for one in printed if _fits(subject, index, quantity, price, one.cells[index])]
        if fitting:
            held.append(index)
            factors = [
                one for one in subject.series if one.cells[index].start in (quantity.start, price.start)
            ]
            for series in (*fitting, *factors) if each is not None or count != 1 else factors:
                series.confirmed.add(index)
        elif each is not None:
            failed.append(index)
        else:
            misses += 1
    priced = [index for index in held if decimal_of(prices[index]) is not None]
    if priced and not failed:
        subject.proof("products_agree", subject.span(priced[0]), count=len(priced))
    return failed


def confirm_factors(subject: Subject) -> None:
    """A total that bears out amounts which were worked out also bears out what they were made from."""
    for amounts in subject.series:
        for index in amounts.confirmed & amounts.filled if amounts.is_amount else ():
            places = {start for start, _ in amounts.cells[index].spans}
            for series in subject.series:
                if series is not amounts and any(start in places for start, _ in series.cells[index].spans):
                    series.confirmed.add(index)


def _fits(subject: Subject, index: int, quantity: Cell, price: Cell, amount: Cell) -> bool:
    count, each, whole = (decimal_of(cell) for cell in (quantity, price, amount))
    if count is None or whole is None:
        return False
    if each is not None and _is_near(count * each, whole, count, each):
        return True
    taken = {quantity.start, price.start, amount.start}
    others = [
        figure.value
        for line in subject.printed.lines_in(*subject.span(index))
        for figure in subject.printed.figures(line)
        if figure.number.start not in taken
    ][-_MOST_FIGURES:]
    if each is None:
        return any(_is_near(count * other, whole, count, other) for other in others)
    return not whole or any(_is_near(value, whole, count, each) for value in _adjusted(count, each, others))


def _adjusted(count: Decimal, each: Decimal, others: list[Decimal]) -> Iterator[Decimal]:
    """With a price per hundred, or with a discount, tax or further factor that the row prints."""
    product = abs(count * each)
    yield from (product / per for per in (100, 1000))
    for other in filter(None, map(abs, others)):
        yield from (product * other, product / other)
        for sign in (1, -1):
            yield from (product + sign * other, product + sign * other * abs(count))
            yield product * (100 + sign * other) / 100
        yield product * 100 / (100 + other)
        yield from (
            product * (100 - other) * (100 + sign * abs(rate)) / 10000 for rate in others for sign in (1, -1)
        )


def _is_near(product: Decimal, whole: Decimal, count: Decimal, each: Decimal) -> bool:
    """A printed price may be rounded, by up to half of its last digit."""
    if (gap := abs(abs(product) - abs(whole))) <= _CENT or 200 * gap > abs(whole):
        return gap <= _CENT
    rounding = abs(count) * Decimal(5).scaleb(min(-2, int(each.as_tuple().exponent)) - 1)
    return gap <= rounding

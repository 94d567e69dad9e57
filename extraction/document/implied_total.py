"""Works out the total of a scanned receipt from the amounts around it, where it was misread or missed."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from extraction.document.amounts import COIN, SUMS, Amount
from extraction.document.cells import Source, derived
from extraction.records import Cell
from parsing.values.numbers import as_text

_Sum = tuple[Decimal, list[Amount]]


def implied_total(source: Source, amounts: Sequence[Amount], total: Amount | None) -> Cell | None:
    """None where the printed total stands. It yields only if it is in doubt and no sum bears it out."""
    sums = list(_paid_less_change(amounts))
    if total:
        sums += _built_up(amounts, total)
        if any(value == total.value for value, _ in sums):
            return None
        doubtful = source.doc.is_doubtful(total.number.start, total.number.end)
        sums = [
            one for one in sums if _one_digit_apart(one[0], total.value) and (doubtful or _is_rounded(one))
        ]
    found = next(iter(sums), None)
    if not found:
        return None
    return derived(as_text(found[0]), *(source.number_cell(part.number, part.label) for part in found[1]))


def _paid_less_change(amounts: Sequence[Amount]) -> Iterator[_Sum]:
    payments = [amount for amount in amounts if amount.kind == "paid"]
    changes = [amount for amount in amounts if amount.kind == "change"]
    if len(payments) == len(changes) == 1 and (rest := abs(payments[0].value) - abs(changes[0].value)) > 0:
        yield rest, payments + changes


def _built_up(amounts: Sequence[Amount], total: Amount) -> Iterator[_Sum]:
    """The sum before the total, with the tax and the adjustments that stand between them."""
    parts: list[Amount] = []
    for amount in reversed(amounts[: amounts.index(total)]):
        parts.insert(0, amount)
        if amount.kind in SUMS and len(parts) > 1:
            yield sum((part.value for part in parts), Decimal(0)), parts
        if amount.kind not in ("vat", "adjustment"):
            return


def _is_rounded(found: _Sum) -> bool:
    """An adjustment of a cent or two that leads to a round sum is no chance."""
    value, parts = found
    return not value % COIN and any(
        part.kind == "adjustment" and 0 < abs(part.value) < COIN for part in parts
    )


def _one_digit_apart(one: Decimal, other: Decimal) -> bool:
    first, second = f"{one:.2f}", f"{other:.2f}"
    return len(first) == len(second) and sum(a != b for a, b in zip(first, second, strict=True)) == 1

"""Display texts for a match, shared by its page, the chat, the terminal and exports."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from django.utils.translation import gettext as _

from host.terminal import plain_line
from tables.matching.engine.items import Item, Value
from tables.matching.reasons import in_words
from tables.matching.result import PLACES, Pairing, Result
from tables.matching.rules import SIDES, SideName
from tables.results.locales import Formats

# Of a group with more rows on a side, the others are only counted.
MOST_SHOWN = 30


def value_text(value: Value, formats: Formats, *, places: int = 0) -> str:
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if isinstance(value, Decimal):
        return formats.number(value, places=places)
    return formats.date(value) if isinstance(value, date) else value or ""


def money(amount: Decimal | None, currency: str, formats: Formats) -> str:
    return "" if amount is None else f"{formats.number(amount, places=2)}\u00a0{currency}".strip("\u00a0")


def counts_text(result: Result) -> str:
    counts = result.counts
    text = _(
        "%(matched)s agreeing, %(differs)s differing, %(suggested)s suggested, %(alone)s without counterpart"
    )
    return text % dict(counts.items(), alone=counts["left_only"] + counts["right_only"])


@dataclass(frozen=True)
class ShownRow:
    key: str
    name: str
    details: str
    amount: str
    path: str
    is_copy: bool

    def __str__(self) -> str:
        words = ", ".join(filter(None, (self.name, self.details, self.amount)))
        return f"{words} {_('(copy)')}" if self.is_copy else words


def shown_row(result: Result, side: SideName, item: Item, formats: Formats) -> ShownRow:
    line = result.lines[side][item.key]
    if result.rule.kind == "columns":
        name = " · ".join(
            f"{key:f}" if isinstance(key, Decimal) else value_text(key, formats) for key in item.keys
        )
        details = [value_text(value, formats) for value in item.values if value != item.amount]
    elif result.rule.kind == "payments":
        name, details = item.number or item.text, [item.party, value_text(item.day, formats)]
    else:
        figures = value_text(item.quantity, formats), value_text(item.price, formats, places=2)
        name = " ".join(filter(None, (item.article, item.text)))
        details = [" × ".join(filter(None, figures)), item.number if side == "left" else "", item.order]
    details += [_("uncertain")] if line.uncertain else []
    amount = money(item.amount, item.currency, formats)
    return ShownRow(item.key, name, " · ".join(filter(None, details)), amount, line.path, bool(item.copy_of))


@dataclass(frozen=True)
class ShownPairing:
    pairing: Pairing
    status: str
    reason: str
    left: list[ShownRow]
    right: list[ShownRow]
    more: int


def shown_pairing(result: Result, pairing: Pairing, formats: Formats) -> ShownPairing:
    left, right = ([shown_row(result, s, i, formats) for i in pairing.items(s)[:MOST_SHOWN]] for s in SIDES)
    more = len(pairing.left) + len(pairing.right) - len(left) - len(right)
    reason = in_words(pairing.reasons, formats)
    if result.rule.kind == "columns":
        for one in pairing.differences:
            values = (value_text(value, formats) or "–" for value in (one.left, one.right))
            reason += f" {result.column_of(one)}: {' ≠ '.join(values)}."
    return ShownPairing(pairing, str(PLACES[pairing.place]), reason, left, right, more)


def text_grid(result: Result, pairings: Sequence[Pairing], formats: Formats) -> list[list[str]]:
    """The titles, then a line for each pairing."""
    lines = [[_("Status"), *(side.title for side in result.sides.values()), _("Reason")]]
    for each in (shown_pairing(result, pairing, formats) for pairing in pairings):
        left, right = ("; ".join(map(str, rows)) or "–" for rows in (each.left, each.right))
        lines.append([each.status, left, f"{right} … (+{each.more})" if each.more else right, each.reason])
    return [[plain_line(text) for text in line] for line in lines]


def account_titles() -> list[str]:
    return [*(str(PLACES[place]) for place in ("matched", "differs", "suggested", "left_only")), _("Total")]


def account_grid(result: Result, formats: Formats) -> list[list[str]]:
    """The titles, then each side's sums in each of its currencies. Empty if there are no amounts."""
    lines = [
        [plain_line(result.sides[side].title), *(money(value, currency, formats) for value in parts.values())]
        for currency, side, parts in result.account()
        if any(parts.values())
    ]
    return [[_("Sums"), *account_titles()], *lines] if lines else []


def scope_note() -> str:
    return _("Worked out from the rows that you may read. Rejected rows take no part.")

"""Words the reasons that the matching gives."""

from collections.abc import Iterable
from decimal import Decimal

from django.utils.translation import gettext_lazy as _

from tables.matching.engine.items import Reason
from tables.results.locales import Formats

_WORDS = {
    "decided": _("A person matched these."),
    "with_copy": _("A repeated row counts once."),
    "copy": _("It repeats another row, and counts once."),
    "uncertain_row": _("One of the rows is uncertain."),
    "within_tolerance": _("The difference of %(amount)s is within the tolerance."),
    "no_amount": _("An amount is missing, so they cannot be compared."),
    "other_currency": _("Its counterpart is in another currency."),
    # Payments
    "reference": _("The booking names the invoice number."),
    "reference_and_sum": _("The booking names an invoice, and with the other rows the amounts add up."),
    "part_of_number": _("The booking seems to name a part of the invoice number."),
    "party": _("Party, amount and date fit."),
    "rivals": _("Party, amount and date fit, but other rows fit as well."),
    "other_number": _("The booking names another number."),
    "sum": _("The party fits, and the amounts add up."),
    "repeated": _("A further booking has the same party and amount."),
    "amount_only": _("Only amount and date fit."),
    "outside_period": _("Party and amount fit, but the dates are far apart."),
    "several_invoices": _("It covers %(count)s invoices."),
    "set_off": _("A credit note is set off."),
    "several_bookings": _("Settled by %(count)s bookings."),
    "paid_twice": _("Paid twice: %(amount)s too much."),
    "overpaid": _("%(amount)s too much was paid."),
    "underpaid": _("%(amount)s is still open."),
    "paid_back": _("The payment came back, so %(amount)s is still open."),
    "other_direction": _("The money went the other way."),
    "cash_discount": _("A cash discount of %(percent)s %% (%(amount)s) was taken."),
    "discount_too_late": _("A cash discount of %(percent)s %% (%(amount)s) was taken after its last day."),
    "discount_not_offered": _("%(percent)s %% (%(amount)s) was taken off, which the invoice does not offer."),
    "discount_unknown": _("%(percent)s %% (%(amount)s) was taken off, perhaps as a cash discount."),
    "payments_left_only": _("Open: no booking fits."),
    "payments_right_only": _("No invoice fits."),
    # Order lines
    "order-lines_left_only": _("No ordered line or agreed price fits."),
    "order-lines_right_only": _("Not billed."),
    "in_order": _("Order %(order)s."),
    "article": _("The article number is the same."),
    "description": _("The description is the same."),
    "similar_description": _("The description is similar."),
    "deliveries": _("%(count)s lines are added up."),
    "returned": _("Credited again: %(count)s."),
    "price_corrected": _("A credit note corrects the price."),
    "other_price": _("Price: %(billed)s billed, %(ordered)s agreed."),
    "other_quantity": _("Quantity: %(billed)s billed, %(ordered)s ordered."),
    "other_amount": _("Amount: %(billed)s billed, %(ordered)s ordered."),
    "not_ordered": _("Order %(order)s has no such line."),
    "unknown_order": _("Order %(order)s is not among the orders."),
    "no_order": _("The invoice names no order, and no ordered line fits."),
    # Any columns
    "columns_left_only": _("The other side has no such row."),
    "columns_right_only": _("The other side has no such row."),
    "same_keys": _("The chosen columns are the same."),
    "similar_keys": _("The chosen columns are similar."),
    "other_values": _("The compared values differ."),
    "empty_key": _("A chosen column is empty."),
}


def in_words(reasons: Iterable[Reason], formats: Formats) -> str:
    def shown(reason: Reason, name: str) -> object:
        value = reason.params[name]
        if not isinstance(value, Decimal):
            return value
        is_money = name not in ("count", "percent") and reason.code != "other_quantity"
        return formats.number(value, places=2 if is_money else 0)

    return " ".join(
        str(_WORDS[reason.code]) % {name: shown(reason, name) for name in reason.params} for reason in reasons
    )

"""Words why code left a cell empty."""

from django.utils.translation import gettext as _

from extraction.records import Cell


def reason_text(cell: Cell) -> str:
    if cell.reason is None:
        return ""
    wording = {
        "empty": _("“%(subject)s” is empty."),
        "unreadable": _("“%(subject)s” holds no value that can be calculated with."),
        "currencies": _("The amounts are in different currencies: %(subject)s."),
        "no_currency": _("“%(subject)s” is not the code of a currency."),
        "division_by_zero": _("The formula divides by zero."),
        "not_whole": _("The formula needs a whole number of days, months or places."),
        "out_of_range": _("The result is too large or too small."),
        "not_applicable": _("The formula's condition does not hold."),
        "withdrawn": _("“%(subject)s” was typed here, and no longer fits the column."),
        "no_choice": _("“%(subject)s” was read, which is none of the choices."),
        "several_choices": _("Several choices are printed: %(subject)s."),
        "untied": _("The column was read, but no value could be tied to this row. Look it up."),
        "not_read": _("The column could not be read in this document."),
    }
    return wording.get(cell.reason.code, "%(subject)s") % {"subject": cell.reason.subject}

"""Words why code left a cell empty, and how it worked a deadline out."""

from datetime import date

from django.utils.formats import date_format
from django.utils.translation import gettext as _

from extraction.records import Cell
from tables.formulas.deadlines import OPEN


def _day(text: str) -> str:
    return date_format(date.fromisoformat(text))


def short_reason(cell: Cell) -> str:
    """For a deadline's cell in the grid."""
    code = cell.reason.code if cell.reason else ""
    if not code:
        return ""
    wording = dict.fromkeys(OPEN, _("open: terms unclear")) | {
        "on_event": _("open: depends on an event"),
        "start_on_event": _("open: depends on an event"),
        "ended": _("has ended"),
        "ends_by_itself": _("ends without notice"),
        "endless": _("no fixed end"),
        "any_day": _("on any day"),
    }
    return wording.get(code, "")


def steps_text(cell: Cell) -> list[str]:
    if not cell.steps:
        return []
    wording = {
        "first_term": _("The first term runs from %(start)s to %(day)s."),
        "ends": _("The first term ends on %(day)s."),
        "renewed": _("Renewals since then: %(count)s. The current term ends on %(day)s."),
        "endless": _("The contract runs for an indefinite time."),
        "endless_since": _("Since %(day)s, it has run for an indefinite time."),
        "missed": _("To end it on %(end)s, notice had to arrive by %(day)s. That day has passed."),
        "notice": _("To end it on %(end)s, notice has to arrive by %(day)s."),
        "weekend": _("That day is on a weekend, and is not moved."),
        "as_of": _("Worked out on %(day)s, assuming that nobody has given notice."),
    }
    return [
        wording[step.code]
        % {key: text if key == "count" else _day(text) for key, text in step.params.items()}
        for step in cell.steps
    ]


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
        "on_event": _(
            "This stays open, because it depends on an event: “%(subject)s”. Enter what came of it."
        ),
        "start_on_event": _(
            "This stays open, because the term begins with an event. Enter its day as the start."
        ),
        "unclear_term": _(
            "This stays open, because “%(subject)s” cannot be counted. Correct it to a form such as "
            "“2 years”, “until 2027-12-31” or “3 months to the end of a quarter”."
        ),
        "two_starts": _("This stays open, because the term names another start than the start's column."),
        "terms_differ": _("This stays open, because term, renewal and notice period do not fit together."),
        "ended": _("The contract ended on %(subject)s. No further renewal was read."),
        "ends_by_itself": _("The contract ends on %(subject)s without notice. No further renewal was read."),
        "endless": _("The contract runs for an indefinite time."),
        "any_day": _("Notice can be given on any day, so there is no last day."),
    }
    code, subject = cell.reason.code, cell.reason.subject
    return wording.get(code, "%(subject)s") % {
        "subject": _day(subject) if code in ("ended", "ends_by_itself") else subject
    }

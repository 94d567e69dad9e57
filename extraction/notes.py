"""Words the notes that readers return as codes, in the active language."""

import re
from collections import defaultdict
from decimal import Decimal

from django.utils.formats import number_format
from django.utils.translation import gettext

from extraction.records import Note


def gettext_noop(message: str) -> str:
    """Django's own needs its settings, and a reader quotes these sentences to a model without them."""
    return message


NOTES = {
    "totals_differ": gettext_noop(
        "The lines add up to %(sum)s, but the document prints %(printed)s. Lines may be missing or misread."
    ),
    "total_without_lines": gettext_noop(
        "The document prints a total of %(printed)s, but no lines were recognised."
    ),
    "xml_total_differs": gettext_noop(
        "The e-invoice's XML gives a total of %(xml)s, but the page prints %(printed)s."
    ),
    "xml_unreadable": gettext_noop("The e-invoice's XML could not be read, so only the text was used."),
    "column_not_found": gettext_noop("No value was found for: %(columns)s."),
    "column_guessed": gettext_noop(
        "No header names “%(column)s”, so its values were taken from the likeliest column. Check them."
    ),
    "model_unanswered": gettext_noop(
        "The model gave no usable reply, so this document was read as it would be without a model."
    ),
    "model_too_small": gettext_noop(
        "The model is too small to judge reliably, so this document was read as it would be without a model."
    ),
    "read_by_small_model": gettext_noop(
        "A small model read this document, as the rules could not. Its rows may be wrong or incomplete."
    ),
    "nothing_read": gettext_noop("Neither the rules nor the model found rows here, so some may be missing."),
    "few_columns": gettext_noop("Most columns are empty, so these may not be the rows that were asked for."),
    "section_left_out": gettext_noop(
        "The rows under “%(line)s” (%(count)s) were left out as no longer current. Name them to get them."
    ),
    "section_not_counted": gettext_noop(
        "The rows under “%(line)s” (%(count)s) were left out. The printed totals do not count them either."
    ),
    "net_worked_out": gettext_noop(
        "The document prints amounts with tax. “%(column)s” was worked out from them and the tax rate."
    ),
    "gross_worked_out": gettext_noop(
        "The document prints amounts without tax. “%(column)s” was worked out from them and the tax rate."
    ),
    "unread_pages": gettext_noop("These pages hold no readable text, so rows may be missing: %(pages)s."),
    "hard_to_read": gettext_noop(
        "The scan is hard to read here, so compare these values with the page: %(values)s"
    ),
    "contradicts": gettext_noop("The request says “%(condition)s”, but the document says “%(found)s”."),
    "words_absent": gettext_noop("“%(condition)s” does not occur in the document."),
    "words_occur": gettext_noop("“%(condition)s” occurs in the document."),
    "condition_unconfirmed": gettext_noop(
        "“%(condition)s” could not be confirmed for this document, so its rows are marked uncertain."
    ),
    "unlike_an_invoice": gettext_noop(
        "It may be no invoice: no such title, number, date or total was found. Its row is marked uncertain."
    ),
    "kind_unconfirmed": gettext_noop(
        "No title shows that the document is of the kind that was asked for. Its row is marked uncertain."
    ),
    "list_of_invoices": gettext_noop(
        "This is a list of %(count)s invoices, which would count twice beside the invoices themselves. "
        "To read it, ask for “all rows with” and the names of its columns."
    ),
    "other_kind": gettext_noop("The document is of another kind than was asked for: “%(found)s”."),
    "no_bookings": gettext_noop("Its rows have no dates, and nothing in it speaks of an account."),
    "fewer_rows": gettext_noop(
        "Rows of a table are missing, also after a second try: %(read)s of %(printed)s read. "
        "Check it from page %(page)s on."
    ),
    "condition_absent": gettext_noop("Does not meet “%(condition)s”, by a reading of the whole document."),
    "other_amount": gettext_noop(
        "“%(column)s” is left empty where the document prints only the other of net and gross."
    ),
    "column_differs": gettext_noop("“%(column)s” adds up to %(sum)s, but the document prints %(printed)s."),
    "other_basis": gettext_noop(
        "“%(column)s” does not fit the total of %(printed)s: net and gross seem to be mixed up."
    ),
    "other_total": gettext_noop(
        "“%(column)s” does not fit the printed %(net)s net, %(tax)s tax and %(printed)s in total."
    ),
    "balance_differs": gettext_noop(
        "The rows add up to %(sum)s, which does not lead from the balance of %(opening)s to that of "
        "%(printed)s."
    ),
    "account_without_rows": gettext_noop(
        "No rows were read that lead from the balance of %(opening)s to that of %(printed)s."
    ),
    "running_balance_differs": gettext_noop(
        "The running balance does not follow from the rows at “%(line)s”."
    ),
    "product_differs": gettext_noop("Quantity times price is not the amount in “%(line)s”."),
    "position_missing": gettext_noop("Position %(position)s is not among the rows."),
    "count_differs": gettext_noop("The document gives a count of %(count)s. Rows read: %(read)s."),
    "lines_not_counted": gettext_noop(
        "Lines that look like the rows were left out (%(count)s), first “%(line)s”. "
        "The printed totals do not count them either."
    ),
    "two_in_a_line": gettext_noop(
        "Lines that seem to hold two records gave one row each (%(count)s), first “%(line)s”."
    ),
    "left_over": gettext_noop("Lines that look like the rows were not read (%(count)s), first “%(line)s”."),
    "likely_rows": gettext_noop(
        "Lines that seem to hold what was asked for gave no rows (%(count)s), first “%(line)s”."
    ),
    "column_unread": gettext_noop("The document prints “%(column)s”, but no value was read for it."),
    "odd_values": gettext_noop("“%(column)s” holds values that seem to belong elsewhere: %(values)s."),
    "value_goes_on": gettext_noop("A value of “%(column)s” may go on in the line “%(line)s”."),
    "payment_differs": gettext_noop("“%(column)s” does not fit the printed payment of %(printed)s."),
    "read_twice": gettext_noop("“%(line)s” gave more than one row."),
    "foreign_value": gettext_noop("The row for “%(line)s” has a value that is printed in another row."),
    "sum_as_row": gettext_noop("“%(line)s” was read as a row, but seems to be a total or a balance."),
    "unlike_the_others": gettext_noop(
        "The row for “%(line)s” lacks the printed figure that the other rows have."
    ),
    "unverified": gettext_noop("These values were not found in the document: %(values)s"),
    "other_sender": gettext_noop("The addresses in the document suggest that it comes from “%(found)s”."),
    "other_header": gettext_noop("“%(column)s” was read from under “%(found)s”, which means something else."),
    "year_unlikely": gettext_noop("The year of %(date)s does not fit the dates that the document prints."),
    "day_first_guessed": gettext_noop(
        "The document does not show whether %(date)s begins with the day or the month. Such dates were read "
        "with the day first."
    ),
    "month_first_guessed": gettext_noop(
        "The document does not show whether %(date)s begins with the day or the month. Such dates were read "
        "with the month first."
    ),
    "named_elsewhere": gettext_noop(
        "Another document names this contract and is not linked to it, so these terms may have changed."
    ),
    "named_in": gettext_noop("It is named in: %(paths)s."),
    "named_outside": gettext_noop("It is named in a document that has no row in this table."),
    "pro_forma": gettext_noop(
        "It is a pro forma invoice, which would count twice beside the real one. Its rows are uncertain."
    ),
    "not_booked": gettext_noop(
        "Rows that are uncertain, since no money may have moved (%(count)s): %(values)s."
    ),
    "column_untied": gettext_noop(
        "Rows to which no value of “%(column)s” could be tied: %(count)s. Look them up in the document."
    ),
    "column_not_read": gettext_noop(
        "“%(column)s” could not be read, so it is empty or has its earlier values. %(reason)s"
    ),
    "value_missing": gettext_noop("Rows without a value for “%(column)s”: %(count)s."),
}
PROOFS = {
    "adds_up": gettext_noop("The rows add up to the printed %(printed)s."),
    "adds_up_through": gettext_noop(
        "The rows add up to %(sum)s, and with the printed discounts, charges and tax to the printed "
        "%(printed)s."
    ),
    "column_adds_up": gettext_noop("“%(column)s” adds up to the printed %(printed)s."),
    "groups_add_up": gettext_noop("“%(column)s” adds up to the printed total in each of %(count)s groups."),
    "some_add_up": gettext_noop("Printed subtotals bear out “%(column)s” in %(count)s of %(rows)s rows."),
    "balance_agrees": gettext_noop("The rows lead from the balance of %(opening)s to that of %(printed)s."),
    "running_balance_agrees": gettext_noop("Each running balance follows from the one before it."),
    "products_agree": gettext_noop("Rows in which quantity times price is the amount: %(count)s."),
    "positions_agree": gettext_noop("The positions run from %(first)s to %(last)s without a gap."),
    "count_agrees": gettext_noop("The printed count of %(count)s is the number of rows."),
    "net_plus_tax": gettext_noop("%(net)s net and %(tax)s tax give the total of %(printed)s."),
    "lines_add_up": gettext_noop("The document's lines bear out its total of %(printed)s."),
    "structured_source": gettext_noop("The values come from the file's structured data."),
}
_AMOUNTS = ("sum", "printed", "xml", "opening", "net", "tax")


def word_value(value: str) -> str:
    """A decimal string as the active language writes it; anything else as it is."""
    return (
        number_format(Decimal(value), force_grouping=True)
        if re.fullmatch(r"-?\d+(?:\.\d+)?", value)
        else value
    )


def word_note(note: Note) -> str:
    """Plain text. A stored note outlives the code that wrote it, so an unknown code still says something."""
    wording = NOTES.get(note.code) or PROOFS.get(note.code)
    if wording is None:
        return " ".join([note.code.replace("_", " "), *note.params.values()])
    params = {name: word_value(value) if name in _AMOUNTS else value for name, value in note.params.items()}
    words = gettext(wording) % defaultdict(lambda: "?", params)
    if note.page and note.code not in PROOFS:
        words = gettext("Page %(page)s: %(note)s") % {"page": note.page, "note": words}
    if note.part:
        return gettext("Document %(part)s in the file: %(note)s") % {"part": note.part, "note": words}
    return words

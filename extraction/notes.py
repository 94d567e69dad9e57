"""Words the notes that readers return as codes, in the active language."""

import re
from collections import defaultdict
from decimal import Decimal

from django.utils.formats import number_format
from django.utils.translation import gettext, gettext_noop

from extraction.records import Note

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
    "other_kind": gettext_noop("The document is of another kind than was asked for: “%(found)s”."),
    "fewer_rows": gettext_noop(
        "Rows of a table are missing, also after a second try: %(read)s of %(printed)s read. "
        "Check it from page %(page)s on."
    ),
    "condition_absent": gettext_noop("Does not meet “%(condition)s”, by a reading of the whole document."),
    "other_amount": gettext_noop(
        "“%(column)s” is left empty where the document prints only the other of net and gross."
    ),
}
_AMOUNTS = ("sum", "printed", "xml")


def word_value(value: str) -> str:
    """A decimal string as the active language writes it; anything else as it is."""
    return (
        number_format(Decimal(value), force_grouping=True)
        if re.fullmatch(r"-?\d+(?:\.\d+)?", value)
        else value
    )


def word_note(note: Note) -> str:
    """Plain text. A stored note outlives the code that wrote it, so an unknown code still says something."""
    wording = NOTES.get(note.code)
    if wording is None:
        return " ".join([note.code.replace("_", " "), *note.params.values()])
    params = {name: word_value(value) if name in _AMOUNTS else value for name, value in note.params.items()}
    return gettext(wording) % defaultdict(lambda: "?", params)

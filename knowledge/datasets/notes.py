"""User-facing messages for the loader's notes."""

from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

NOTES = {
    "above_header": gettext_noop(
        "Rows above the header, which are not in the table: %(count)s (%(example)s)."
    ),
    "no_header": gettext_noop("No header was found, so the columns are numbered. An editor can set one."),
    "units_row": gettext_noop("The row of units below the header is not in the table: %(example)s"),
    "empty_rows": gettext_noop("Empty rows, which are not in the table: %(count)s."),
    "repeated_headers": gettext_noop("Repetitions of the header, which are not in the table: %(count)s."),
    "remarks": gettext_noop("Comment and footer rows, which are not in the table: %(count)s (%(example)s)."),
    "totals": gettext_noop("Total rows, which are not in the table: %(count)s (%(example)s)."),
    "statistics": gettext_noop(
        "Rows with an average, a count or the like, which are not in the table: %(count)s (%(example)s)."
    ),
    "kept_statistics": gettext_noop(
        "Rows that are named like an average or a count but do not agree with the rows above, and stay in "
        "the table: %(count)s (%(example)s). Exclude them from a sum if they are no records."
    ),
    "kept_totals": gettext_noop(
        "Rows that are named like totals but are not the sum of the rows above, and stay in the table: "
        "%(count)s (%(example)s). Exclude them from a sum if they are totals."
    ),
    "records_like_totals": gettext_noop(
        "Rows that are the sum of the rows above but are filled in like records, and stay in the table: "
        "%(count)s (%(example)s). Exclude them from a sum if they are totals."
    ),
    "several_tables": gettext_noop(
        "The sheet holds %(count)s tables, one below the other. This is one of them; each has its own name."
    ),
    # Only in what an earlier release has loaded.
    "further_tables": gettext_noop(
        "Further tables or sections that seem to begin after an empty row: %(count)s (%(example)s). "
        "Their rows count as rows of this table. Give each table a sheet of its own."
    ),
    "tables_beside": gettext_noop(
        "Further tables that seem to lie beside the first: %(count)s (from %(example)s). Their columns "
        "count as columns of this table, so a row may join unrelated records. Give each table a sheet of its "
        "own."
    ),
    "short_rows": gettext_noop("Rows with fewer fields than the header, filled up with NULL: %(count)s."),
    "long_rows": gettext_noop(
        "Rows with values beyond the last header: %(count)s (%(example)s). These are in numbered columns. "
        "If a separator lacks its quotes, other values of the row are shifted."
    ),
    "open_quote": gettext_noop("A quotation mark is out of place, so its line was read as one row."),
    "split_amount": gettext_noop(
        "Rows in which an amount's thousands comma lacked its quotes, and was read as a part of it: "
        "%(count)s (%(example)s)."
    ),
    "leading_zeros": gettext_noop("“%(column)s” is text, to keep leading zeros as in %(example)s."),
    "long_ids": gettext_noop("“%(column)s” is text, because %(example)s is an identifier."),
    "rounded": gettext_noop(
        "“%(column)s” stays text: %(example)s looks like a long number that a spreadsheet has rounded. "
        "Export the column as text."
    ),
    "ambiguous_number": gettext_noop(
        "“%(column)s” stays text: the mark in %(example)s may be a decimal or a thousands mark. "
        "An editor can set the type."
    ),
    "ambiguous_date": gettext_noop(
        "“%(column)s” stays text: it is unclear whether day or month comes first, as in %(example)s. "
        "An editor can set the type."
    ),
    "mixed": gettext_noop(
        "“%(column)s” stays text, because some values are not written like its other numbers or dates: "
        "%(count)s, such as “%(example)s”. An editor can set the type."
    ),
    "mixed_units": gettext_noop("“%(column)s” stays text, because it has several units: %(example)s."),
    "currencies": gettext_noop(
        "The rows have several currencies (%(example)s), and none is converted. "
        "Group or filter by “%(column)s” when you add or compare amounts."
    ),
    "unit": gettext_noop("The numbers in “%(column)s” are in %(example)s."),
    "settled": gettext_noop(
        "In “%(column)s”, %(example)s was read the way that the other columns are written."
    ),
    "placeholders": gettext_noop(
        "Placeholders in “%(column)s”, which count as NULL: %(count)s, such as “%(example)s”."
    ),
    "utc": gettext_noop("The times in “%(column)s” were converted to UTC."),
    "unfit": gettext_noop(
        "Values in “%(column)s” that do not fit the type that was set, and count as NULL: %(count)s, "
        "such as “%(example)s”."
    ),
    "header_gone": gettext_noop("The header row that was set does not fit this file, so one was looked for."),
}


def note_message(note: dict[str, Any]) -> str:
    return _(NOTES[note["code"]]) % note

"""Display texts for a table's values and states, shared by pages, terminal and exports."""

from datetime import date
from decimal import Decimal

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext, pgettext

from extraction.plan import Column
from extraction.records import Cell, absent, unverified
from tables.results.locales import Formats
from tables.results.reasons import reason_text, short_reason
from tables.results.remarks.wording import with_decision
from tables.results.sums import Sum, Sums
from tables.results.table import Change, DocumentOutcome, Row, typed


def value_text(cell: Cell, column: Column, formats: Formats, *, grouped: bool = True) -> str:
    value = typed(cell, column)
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if isinstance(value, Decimal):
        money = cell.currency is not None
        # A year or an article number that was printed without groups gets none.
        bare = not (money or cell.additive) and (cell.text or str(value)).strip().isdigit()
        return formats.number(value, grouped=grouped and not bare, places=2 if money else 0)
    if isinstance(value, date):
        return formats.date(value)
    return value or (_("redacted") if cell.redacted else "")


def cell_state(row: Row, column: Column) -> str:
    """The one thing that matters most about a cell, as a code."""
    cell = row.cell(column)
    if (row.corrected or row.added) and row.entered(column):
        return "entered"
    if cell.redacted:
        return "redacted"
    if cell.conflicts or column.name in row.outdated:
        return "conflict"
    if cell.verified and cell.basis == "printed" and cell.value is not None:
        return "printed"
    if unverified(cell):
        return "unverified"
    if absent(cell):
        return "absent"
    return "empty" if typed(cell, column) is None else "derived" if cell.basis == "derived" else "printed"


def state_names() -> dict[str, str]:
    return {
        "printed": _("printed"),
        "derived": _("derived"),
        "empty": pgettext("cell", "empty"),
        "absent": _("not found"),
        "unverified": _("unverified"),
        "redacted": _("redacted"),
        "conflict": _("conflicting"),
        "entered": _("entered by hand"),
    }


def match_text(row: Row) -> str:
    if row.rejected:
        return _("rejected")
    if row.confirmed:
        return _("confirmed")
    return _("uncertain") if row.uncertain else _("yes")


def file_text(document: DocumentOutcome) -> str:
    return f"{document.name} {_('(partly read)')}" if document.partial else document.name


def status_text(document: DocumentOutcome) -> str:
    return {
        "rows": _("Rows found"),
        "no_rows": _("No rows"),
        "skipped": _("Skipped"),
        "failed": _("Could not be read"),
    }[document.status]


def check_text(document: DocumentOutcome) -> str:
    names = {"proved": _("proved"), "read": pgettext("check", "read"), "review": _("to review")}
    return names[document.check]


def method_text(document: DocumentOutcome) -> str:
    return {
        "table": _("printed table, without a model"),
        "fields": _("labelled fields, without a model"),
        "sections": _("sections of the text, without a model"),
        "xml": _("XML of the e-invoice"),
        "model": _("read by the model"),
        "mapped_table": _("printed table, columns mapped by the model"),
    }.get(document.method, document.method)


def signature(change: Change, formats: Formats) -> str:
    at = timezone.localtime(change.at)
    return f"{change.by}, {formats.date(at)} {at:%H:%M %Z}"


def lacks_contract(document: DocumentOutcome, part: int) -> bool:
    """For a part that has a row: an amendment has one only while it is linked to no contract."""
    agreement = document.identity_of(part).agreement
    return bool(agreement and agreement.is_amendment)


def before_amendment(row: Row, column: Column, formats: Formats) -> str:
    cells = [row.original(column), *(each.cell for each in row.amended[column.name])]
    return "" if cells[-2].value == cells[-1].value else value_text(cells[-2], column, formats)


def document_remarks(document: DocumentOutcome, part: int | None = None) -> list[str]:
    """On one of the file's documents, or on the file."""
    remarks = [_("Document %(part)s in the file.") % {"part": part}] if part else []
    if document.copy_of:
        remarks.append(_("Identical to %(path)s; counts once.") % {"path": document.copy_of.path})
    own = (each for at, found in document.remarks.items() if part in (None, at) for each in found)
    remarks += dict.fromkeys(map(with_decision, own))
    if document.identity_of(part or 0).credit_note:
        remarks.append(_("Credit note; counts as negative."))
    return remarks


def row_remarks(row: Row, columns: list[Column], formats: Formats) -> list[str]:
    """The remarks on a row for exports, which lack the page's visual marks."""
    return document_remarks(row.document, row.part) + own_remarks(row, columns, formats)


def own_remarks(row: Row, columns: list[Column], formats: Formats) -> list[str]:
    """Those that its document's other rows need not share."""
    remarks = []
    if lacks_contract(row.document, row.part):
        remarks.append(_("This is an amendment, and it is linked to no contract in this table."))
    if row.amendments:
        remarks.append(_("Amendments: %(paths)s.") % {"paths": ", ".join(one.path for one in row.amendments)})
    if row.confirmed and not row.reopened:
        remarks.append(_("Confirmed by %(who)s.") % {"who": signature(row.confirmed, formats)})
    if row.added:
        remarks.append(_("Added by %(who)s.") % {"who": signature(row.added, formats)})
    is_changed = row.amended or row.corrected or row.outdated or row.reopened
    for column in columns:
        cell = row.cell(column)
        if cell.verified and not (is_changed or cell.reason or cell.conflicts):
            continue
        words = {"column": column.name}
        if short_reason(cell):
            remarks.append(f"{column.name}: {reason_text(cell)}")
        if amended := row.amended.get(column.name):
            words |= {"value": value_text(row.original(column), column, formats) or "–"}
            text = _("%(column)s: amended by %(path)s, originally %(value)s.")
            remarks.append(text % (words | {"path": amended[-1].by.path}))
        if change := row.corrected.get(column.name):
            words |= {"who": signature(change, formats)}
            words |= {"value": value_text(row.original(column), column, formats) or "–"}
            remarks.append(_("%(column)s: corrected by %(who)s, originally %(value)s.") % words)
        elif cell.conflicts:
            words |= {"value": " / ".join(value_text(other, column, formats) for other in cell.conflicts)}
            remarks.append(_("%(column)s: the document also gives %(value)s.") % words)
        if earlier := row.outdated.get(column.name):
            words |= {"value": value_text(earlier, column, formats) or "–"}
            remarks.append(_("%(column)s: corrected to %(value)s in an earlier version of the file.") % words)
        if checked := row.reopened.get(column.name):
            words |= {"value": value_text(checked, column, formats) or "–"}
            remarks.append(_("%(column)s: was %(value)s when the row was checked.") % words)
        if row.is_unverified(column):
            remarks.append(_("%(column)s: not found in the source.") % words)
    return remarks


def changes_text(rows: list[Row]) -> str:
    """The summary counts rows as they were read; this says what people did since."""
    counts = [
        (sum(bool(row.confirmed) for row in rows), _("%(count)s confirmed")),
        (sum(bool(row.rejected) for row in rows), _("%(count)s rejected")),
        (sum(bool(row.corrected) for row in rows), _("%(count)s corrected")),
        (sum(bool(row.added) for row in rows), _("%(count)s added")),
    ]
    listed = ", ".join(words % {"count": count} for count, words in counts if count)
    return _("Rows changed by hand since: %(list)s") % {"list": listed} if listed else ""


def sum_text(total: Sum, value: Decimal, formats: Formats) -> str:
    number = formats.number(value, places=0 if total.currency is None else 2)
    return f"{number} {total.currency}" if total.currency else number


def sum_remarks(sums: Sums) -> list[str]:
    remarks = []
    if sums.copies:
        text = ngettext(
            "%(count)s row from an identical file is left out.",
            "%(count)s rows from identical files are left out.",
            sums.copies,
        )
        remarks.append(text % {"count": sums.copies})
    if sums.elsewhere:
        text = ngettext(
            "%(count)s row of a repeated invoice or a down payment is not added again.",
            "%(count)s rows of repeated invoices or down payments are not added again.",
            sums.elsewhere,
        )
        remarks.append(text % {"count": sums.elsewhere})
    if sums.parts:
        text = ngettext(
            "%(count)s row is part of a row above it and is not added again.",
            "%(count)s rows are part of a row above them and are not added again.",
            sums.parts,
        )
        remarks.append(text % {"count": sums.parts})
    if sums.credit_notes:
        remarks.append(_("Credit notes count as negative."))
    if sums.once_per_document:
        remarks.append(
            _("Counted once per document: %(names)s.") % {"names": ", ".join(sums.once_per_document)}
        )
    if sums.gaps:
        text = ngettext("%(count)s cell holds no number.", "%(count)s cells hold no number.", sums.gaps)
        remarks.append(text % {"count": sums.gaps})
    if sums.unverified:
        text = ngettext(
            "%(count)s unverified value counts as uncertain until it is corrected.",
            "%(count)s unverified values count as uncertain until they are corrected.",
            sums.unverified,
        )
        remarks.append(text % {"count": sums.unverified})
    if sums.conflicting:
        text = ngettext(
            "Includes %(count)s conflicting value.",
            "Includes %(count)s conflicting values.",
            sums.conflicting,
        )
        remarks.append(text % {"count": sums.conflicting})
    return remarks if sums.sums or sums.elsewhere else []

"""The record of human oversight, as JSON and as a workbook."""

import io
import json
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponse
from django.utils.translation import gettext as _

from agents.downloads import XLSX, attachment, for_a_cell
from knowledge.scope import not_available
from tenants.audit import audit
from tenants.models import Member
from workflows.outputs import section_without
from workflows.review import access
from workflows.review.answers import note_of
from workflows.review.decisions import lost_to_starter
from workflows.review.models import RecordEntry, Review
from workflows.review.texts import section_in

FORMS = {
    "json": "application/json",
    "xlsx": XLSX,
}
LONGEST_CELL = 32_000


def with_a_record(member: Member) -> QuerySet[Review]:
    """A tenant admin may export every record, but sees its texts only with normal document permissions."""
    return Review.objects.all() if member.is_admin else access.openable(member)


def record_of(review: Review, *, texts: bool) -> dict[str, Any]:
    entries = list(review.entries.select_related("text", "note"))
    sections = [section_in(entry.text) if texts else None for entry in entries]
    closed = lost_to_starter(review, sections)
    lines = []
    for entry, stored in zip(entries, sections, strict=True):
        section = section_without(stored, closed)
        lines.append(
            {
                "at": entry.at.isoformat(timespec="seconds"),
                "by": entry.by,
                "action": entry.action,
                "answer": entry.number,
                "label": section.label if section else None,
                "text": section.output.text if section else None,
                "note": note_of(entry) if texts else None,
                "model": entry.model,
                "sha256": entry.sha256,
            }
        )
    return {
        "version": 1,
        "review": str(review.pk),
        "run": review.run_id and str(review.run_id),
        "profile": review.profile,
        "started_by": review.started_by,
        "state": review.state,
        "opened_at": review.opened_at.isoformat(timespec="seconds"),
        "closed_at": review.closed_at and review.closed_at.isoformat(timespec="seconds"),
        "entries": lines,
    }


def _workbook(record: dict[str, Any]) -> bytes:
    import xlsxwriter

    columns = {
        "at": (_("Time"), 25),
        "by": (_("Person"), 28),
        "action": (_("Action"), 28),
        "answer": (_("Answer"), 9),
        "label": (_("Heading"), 35),
        "text": (_("Text afterwards"), 80),
        "note": (_("Instruction or reason"), 40),
        "model": (_("Model"), 25),
        "sha256": ("SHA-256", 66),
    }
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        bold, wrapped = book.add_format({"bold": True}), book.add_format({"text_wrap": True, "valign": "top"})
        sheet.write_string(0, 0, f"{_('Record of human oversight')}: {record['profile']}", bold)
        started = _("Started by %(who)s") % {"who": record["started_by"]}
        sheet.write_string(1, 0, f"{started} · {Review.State(record['state']).label} · {record['review']}")
        for at, (title, width) in enumerate(columns.values()):
            sheet.set_column(at, at, width)
            sheet.write_string(3, at, title, bold)
        sheet.freeze_panes(4, 0)
        row = 4
        for entry in record["entries"]:
            values = {**entry, "action": RecordEntry.Action(entry["action"]).label}
            if entry["sha256"] and entry["text"] is None:
                values["text"] = _("(deleted, or not available to you)")
            cells = [str(values[name] or "") for name in columns]
            # What a cell cannot hold goes on in the row below. As a string, nothing becomes a formula.
            for start in range(0, max(map(len, cells)), LONGEST_CELL):
                for at, text in enumerate(cells):
                    sheet.write_string(row, at, for_a_cell(text[start : start + LONGEST_CELL]), wrapped)
                row += 1
    return file.getvalue()


def export_record(*, member: Member, review_id: UUID | str, form: str) -> HttpResponse:
    review = with_a_record(member).select_related("run").filter(pk=review_id).first()
    if review is None or form not in FORMS:
        raise not_available(review_id)
    record = record_of(review, texts=access.openable(member).filter(pk=review.pk).exists())
    data = _workbook(record) if form == "xlsx" else json.dumps(record, ensure_ascii=False, indent=2).encode()
    audit(member, "review.exported", review=str(review.pk), profile=review.profile, format=form)
    return attachment(data, FORMS[form], f"review-{review.opened_at:%Y-%m-%d}-{review.pk.hex[:8]}.{form}")

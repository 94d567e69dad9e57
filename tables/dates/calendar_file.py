"""A date column as an iCalendar file, with an all-day event for each row."""

from itertools import islice
from uuid import NAMESPACE_URL, uuid5

from django.http import HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext as _

from agents.downloads import attachment
from agents.markdown import absolute
from extraction.pipeline.visible_rows import Findings
from tables.dates.entries import date_column, dated_rows
from tables.results.access import audit_details, table_for
from tables.results.reasons import steps_text
from tenants.audit import audit
from tenants.errors import Refusal
from tenants.models import Member

MOST_EVENTS = 5000


def calendar_download(*, actor: Member, findings: Findings, name: str) -> HttpResponse:
    from icalendar import Calendar, Event

    column, table = date_column(findings.plan, name), table_for(findings)
    found = list(islice(dated_rows(findings, column), MOST_EVENTS + 1))
    if len(found) > MOST_EVENTS:
        raise Refusal(
            _("A calendar file can hold %(count)s dates, and this column has more.") % {"count": MOST_EVENTS}
        )
    url, calendar = absolute(reverse("tables:table", args=[table.pk])), Calendar()
    calendar.add("prodid", "-//Auslese//Tables//EN")
    calendar.add("version", "2.0")
    for each in found:
        event, document = Event(), each.row.document
        # The same on the next download, so that a calendar moves the event and adds no second one.
        event.add("uid", str(uuid5(NAMESPACE_URL, f"{url}{document.document_id}/{each.place}/{column.name}")))
        event.add("dtstamp", timezone.now())
        event.add("dtstart", each.day)
        event.add("summary", f"{column.name}: {each.name}")
        lines = [document.path, *steps_text(each.row.cell(column)), url]
        event.add("description", "\n".join(lines))
        event.add("transp", "TRANSPARENT")
        calendar.add_component(event)
    audit(actor, "table.exported", **audit_details(findings), format="ics", rows=len(found))
    stem = slugify(f"{table.title} {column.name}", allow_unicode=True)[:80].strip("-") or "auslese"
    return attachment(calendar.to_ical(), "text/calendar; charset=utf-8", f"{stem}.ics")

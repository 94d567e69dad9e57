"""Refuses a change to a row that has changed since the person saw it."""

from django.utils.translation import gettext as _

from extraction.pipeline.visible_rows import Findings
from tables.results.history import Event, as_events, edits_of
from tables.results.locales import Formats
from tables.results.models import Edit
from tables.results.table import Row, microseconds
from tenants.errors import Conflict, Refusal
from tenants.models import Member


class RowConflict(Conflict):
    """`row` is the row as it is now. `events` are what others did; none if its document was read again."""

    def __init__(self, row: Row, events: list[Event]) -> None:
        what = " ".join(f"{event.by}: {event.sentence}" for event in events[-3:])
        message = _("This row has changed since you loaded it, so nothing was saved. %(what)s")
        super().__init__(message % {"what": what or _("Its document was read again.")})
        self.row, self.events = row, events


def require_unchanged(actor: Member, findings: Findings, row: Row, stamp: str, formats: Formats) -> None:
    """A person's own changes are no conflict, since a page may send several before it hears back."""
    if stamp == row.stamp:
        return
    moment, _dash, values = stamp.partition("-")
    if not (moment.isascii() and moment.isdigit() and len(moment) < 20):
        raise Refusal(_("This is not the stamp of a row."))
    events = [
        event
        for event in as_events(findings.plan, edits_of(findings, row), formats)
        if microseconds(event.at) > int(moment)
        and event.by != actor.user.email
        and event.edit.kind != Edit.Kind.COMMENT
    ]
    if events or values != row.stamp.partition("-")[2]:
        raise RowConflict(row, events)

"""The lines that a person sees while documents are being read."""

import math

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agents.progress import describes
from extraction.facts import facts_of
from extraction.models import Answer, Entry
from jobs.models import Event
from knowledge.models import Document
from knowledge.scope import Scope


def duration(seconds: float) -> str:
    if seconds < 90:
        count = max(1, math.ceil(seconds))
        return ngettext("about %(count)s second", "about %(count)s seconds", count) % {"count": count}
    if seconds < 2 * 3600:
        return _("about %(count)s minutes") % {"count": round(seconds / 60)}
    return _("about %(count)s hours") % {"count": round(seconds / 3600)}


def rows_in_words(count: int) -> str:
    return ngettext("%(count)s row", "%(count)s rows", count) % {"count": count}


def documents_in_words(count: int) -> str:
    return ngettext("%(count)s document", "%(count)s documents", count) % {"count": count}


@describes("extraction_begun")
def _begun(event: Event, document: Document | None, scope: Scope) -> str | None:
    answer = Answer.objects.select_related("extraction").filter(run_id=event.run_id).first()
    if answer is None or answer.extraction is None:
        return None
    time = duration(event.data["seconds"])
    line = _("%(documents)s · Columns: %(columns)s · Expected time: %(time)s") % {
        "documents": documents_in_words(event.data["total"]),
        "columns": ", ".join(column.name for column in answer.extraction.plan.columns),
        "time": time if event.data["measured"] else _("%(time)s (a first guess)") % {"time": time},
    }
    if facts_of(answer).everything:
        return line + " · " + _("This runs in the background, so you can leave the page.")
    return line


@describes("dating_documents")
def _dating(event: Event, document: Document | None, scope: Scope) -> str:
    return _("Reading each document's date to select by year. This is needed only once.")


@describes("extraction_timed")
def _timed(event: Event, document: Document | None, scope: Scope) -> str:
    return _("At the measured speed, the rest takes %(time)s") % {"time": duration(event.data["seconds"])}


@describes("document_extracted")
def _extracted(event: Event, document: Document | None, scope: Scope) -> str | None:
    if document is None:
        return None
    without_rows = {
        Entry.State.NO_ROWS: _("no rows"),
        Entry.State.SKIPPED: _("skipped"),
        Entry.State.FAILED: _("could not be read"),
    }
    outcome = without_rows.get(event.data["state"]) or rows_in_words(event.data["rows"])
    return _("%(done)s of %(total)s · %(name)s: %(outcome)s") % {
        **event.data,
        "name": document.name,
        "outcome": outcome,
    }

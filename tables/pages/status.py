"""How far a table's review has come, and what waits for the viewer."""

from typing import Any

from django.utils.translation import ngettext

from tables.following.status import ReadingStatus
from tables.results.paging import Progress


def status_context(counts: Progress, reading: ReadingStatus) -> dict[str, Any]:
    """For tables/counts.html."""
    mine, new, look = counts.mine, counts.new, counts.look
    waiting = [
        ("mine", "accent", mine, ngettext("%(count)s assigned to you", "%(count)s assigned to you", mine)),
        ("new", "accent", new, ngettext("%(count)s new row", "%(count)s new rows", new)),
        ("look", "warn", look, ngettext("%(count)s needs a look", "%(count)s need a look", look)),
    ]
    return {
        "counts": counts,
        "reading": reading,
        "pending": reading.pending,
        "waiting": [(only, level, text % {"count": count}) for only, level, count, text in waiting if count],
    }

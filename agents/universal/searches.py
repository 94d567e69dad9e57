"""An answer's searches and their chunks, filtered by the viewer's current permissions."""

import json
from dataclasses import dataclass

from django.db.models import QuerySet

from agents.progress import lines_of
from jobs.models import Event, Run
from knowledge.scope import Scope
from knowledge.search.chunks import hits_in
from knowledge.search.hits import Hit
from knowledge.seen_documents import may_read_all_seen
from knowledge.viewer.html import viewer_url


@dataclass(frozen=True)
class FoundPassage:
    hit: Hit

    @property
    def url(self) -> str:
        return viewer_url(self.hit.document_id, [(self.hit.start, self.hit.end)])


@dataclass(frozen=True)
class ShownSearch:
    line: str
    filter: str
    passages: list[FoundPassage]
    # How many of its chunks were deleted or changed, or may not be read by the viewer.
    missing: int


def search_events(run: Run) -> QuerySet[Event]:
    return run.events.filter(kind="tool_call", data__has_keys=["chunks", "sources"]).order_by("number")


def searches_of(run: Run, scope: Scope) -> list[ShownSearch]:
    events = list(search_events(run))
    lines = {line.number: line.text for line in lines_of(events, scope)}
    with_filters = bool(events) and may_read_all_seen(run, scope)
    searches = []
    for event in events:
        # Identical files share their chunks, and the passage belongs to the one that was found.
        found_in = scope.documents().filter(pk__in=event.data["sources"])
        hits = hits_in(found_in, list(dict.fromkeys(event.data["chunks"])))
        used = event.data.get("filter") if with_filters else None
        searches.append(
            ShownSearch(
                lines.get(event.number, ""),
                json.dumps(used, ensure_ascii=False) if used and isinstance(used, dict) else used or "",
                [FoundPassage(hit) for hit in hits],
                len(set(event.data["chunks"])) - len(hits),
            )
        )
    return searches

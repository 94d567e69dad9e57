"""Saved tables with given records, made without reading any file."""

from extraction.models import Entry, Extraction, Row
from extraction.pipeline.outcomes import storable
from extraction.plan import Plan
from extraction.records import Reading
from tables.results.access import open_table
from tables.results.models import Table
from tests.support.factories import document_at, make_collection


def stored_table(member, table, **plan):
    """The findings of a saved table that holds the documents of a `ResultTable`."""
    files = {each.path: f"File {each.content_id}" for each in table.documents}
    collection = make_collection(member, files)
    plan = Plan(**{"unit": "record", "record": "line", "columns": table.columns, **plan})
    extraction = Extraction.objects.create(request=table.request, plan_data=storable(plan))
    for each in table.documents:
        document = document_at(collection, each.path)
        reading = Reading(method="table", identity=each.identity, parts=each.parts, partial=each.partial)
        entry = Entry.objects.create(
            extraction=extraction,
            document=document,
            content=document.content,
            state=each.status,
            reason=each.reason or "",
            partial=each.partial,
            reading_data=None if each.status == "failed" else storable(reading),
            row_count=len(each.records),
        )
        records = enumerate(each.records)
        Row.objects.bulk_create(Row(entry=entry, number=at, record_data=storable(one)) for at, one in records)
    saved = Table.objects.create(title="Lines", owner=member, extraction=extraction, follow=False)
    return open_table(member, saved.pk).findings

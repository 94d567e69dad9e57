"""Saved tables with given records, made without reading any file."""

import random

from extraction.models import Entry, Extraction, Row
from extraction.pipeline.outcomes import storable
from extraction.plan import Column, Plan
from extraction.records import Reading, Record
from tables.results.access import open_table
from tables.results.models import Table
from tests.support.factories import document_at, make_collection
from tests.tables.results.tables import AMOUNT, ITEM, document, money, printed, table_of


def stored_table(member, table, **plan):
    """The findings of a saved table that holds the documents of a `ResultTable`."""
    files = {each.path: f"File {each.content_id}" for each in table.documents}
    collection = make_collection(member, files)
    plan = Plan(**{"unit": "record", "record": "line", "columns": table.columns, **plan})
    extraction = Extraction.objects.create(request=table.request, plan_data=storable(plan))
    for each in table.documents:
        found = document_at(collection, each.path)
        reading = Reading(method="table", identity=each.identity, parts=each.parts, partial=each.partial)
        entry = Entry.objects.create(
            extraction=extraction,
            document=found,
            content=found.content,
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


def _generated(chance, path, content):
    """Its rows depend only on the content."""
    own, records = random.Random(f"{chance} {content}"), []
    total, nested = money(str(own.randint(1, 999))), own.random() < 0.3
    for number in range(own.randint(0, 6)):
        value = own.choice([None, "n/a", *[f"{own.randint(-500, 5000) / 100:.2f}"] * 6])
        amount = money(
            value, own.choice(["EUR", "EUR", "USD"]), verified=own.random() < 0.9, start=number * 10
        )
        cells = {"Item": printed(own.choice("abc")), "Amount": amount, "Total": total}
        record = Record(cells=cells, match=own.choice(["yes", "yes", "uncertain"]), start=number * 10)
        record.part_of = [(0, 10)] if nested and 0 < number < 4 else []
        records.append(record)
    return document(path, *records, content=content, credit_note=own.random() < 0.3)


def mixed_table(member, seed):
    """Copies, credit notes, nested and uncertain rows, gaps, currencies and a total of each document."""
    chance = random.Random(seed)
    files = [_generated(seed, f"{number}.md", chance.randint(1, 9)) for number in range(10)]
    return stored_table(
        member,
        table_of(*files, columns=[ITEM, AMOUNT, Column(name="Total", type="number", per_document=True)]),
    )

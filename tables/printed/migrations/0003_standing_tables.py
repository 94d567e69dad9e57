"""Turns each standing table into a saved table, with what was read for it."""

from collections import defaultdict
from typing import Any

from django.db import migrations
from django.utils import translation

from tenants.isolation import in_tenant

BATCH = 200
# Why a reader of that release skipped a document.
REASONS = {
    "contradicts": "The request says “%(condition)s”, but the document says “%(found)s”.",
    "words_absent": "“%(condition)s” does not occur in the document.",
    "words_occur": "“%(condition)s” occurs in the document.",
    "other_kind": "The document is of another kind than was asked for: “%(found)s”.",
    "condition_absent": "Does not meet “%(condition)s”, by a reading of the whole document.",
}


def _reason(note: dict[str, Any]) -> str:
    wording = translation.gettext(REASONS.get(note["code"], note["code"].replace("_", " ")))
    return wording % defaultdict(lambda: "?", note.get("params", {}))


def _entry_fields(result: Any) -> dict[str, Any]:
    if result.state == "failed":
        return {"state": "failed", "reason": result.reason}
    reading = {name: value for name, value in result.data.items() if name != "records"}
    count = len(result.data.get("records", ()))
    fields = {"reading_data": reading, "row_count": count, "partial": reading.get("partial", False)}
    if skipped := reading.get("skipped"):
        return fields | {"state": "skipped", "reason": _reason(skipped)}
    return fields | {"state": "rows" if count else "no_rows"}


def _convert(apps: Any, definition: Any) -> None:
    entry, row = apps.get_model("extraction", "Entry"), apps.get_model("extraction", "Row")
    own = {"tenant_id": definition.tenant_id}
    extraction = apps.get_model("extraction", "Extraction").objects.create(
        **own, request=definition.name, plan_data=definition.plan_data, collections=[definition.collection_id]
    )
    table = apps.get_model("results", "Table").objects.create(
        **own, title=definition.name, extraction=extraction, collection_id=definition.collection_id
    )
    apps.get_model("following", "Following").objects.create(
        **own, table=table, name=definition.name, settings={"full_read_characters": 0}
    )
    documents = apps.get_model("knowledge", "Document").objects.filter(collection=definition.collection_id)
    pairs = list(documents.order_by("path").values_list("pk", "content_id"))
    for first in range(0, len(pairs), BATCH):
        batch, entries = pairs[first : first + BATCH], []
        finished = definition.results.filter(content__in=[content for _pk, content in batch])
        results = {result.content_id: result for result in finished.exclude(state="waiting")}
        for position, (document, content) in enumerate(batch, first + 1):
            fields = _entry_fields(results[content]) | {"position": position} if content in results else {}
            entries.append(entry(**own, extraction=extraction, document_id=document, content_id=content, **fields))
        entry.objects.bulk_create(entries)
        rows = (
            row(**own, entry=each, number=number, record_data=record)
            for each in entries
            if each.row_count
            for number, record in enumerate(results[each.content_id].data["records"])
        )
        row.objects.bulk_create(rows, batch_size=1000)
    extraction.total = extraction.reached = len(pairs)
    extraction.save()


def convert(apps: Any, schema_editor: Any) -> None:
    definitions = apps.get_model("standing", "Definition").objects.exclude(name="")
    for tenant_id in apps.get_model("tenants", "Tenant").objects.values_list("pk", flat=True):
        with in_tenant(tenant_id):
            for definition in definitions.filter(tenant_id=tenant_id).order_by("pk"):
                with translation.override(definition.plan_data.get("language", "en")):
                    _convert(apps, definition)
                definition.results.all().delete()
                definition.delete()
    # The tables read what was still waiting. These jobs now find nothing to do, and so let their runs end.
    jobs = apps.get_model("jobs", "Job").objects.filter(kind__in=["standing.read", "standing.read_builtin"])
    jobs.filter(state__in=["queued", "running"]).update(kind="standing.copy", queue="cpu", state="queued")


class Migration(migrations.Migration):
    dependencies = [
        ("standing", "0002_content_result"),
        ("following", "0001_initial"),
        ("extraction", "0004_following"),
    ]

    operations = [migrations.RunPython(convert, migrations.RunPython.noop)]

"""A thread's attachments stay for as long as a saved table has them."""

from django.db.models import QuerySet

from extraction.models import Entry
from knowledge.documents import remove_collection, remove_documents
from knowledge.models import Collection, Document


def documents_in_tables(collection: Collection) -> QuerySet[Entry, int]:
    entries = Entry.objects.filter(extraction__thread=None, document__collection=collection)
    return entries.values_list("document_id", flat=True)


def remove_unused_attachments() -> None:
    """Those that outlived their thread, once no table has them or their member has gone."""
    for collection in Collection.objects.filter(listed=False, thread=None):
        used = documents_in_tables(collection)
        if not (used.exists() and collection.user_grants.exists()):
            remove_collection(collection)
        elif (unused := Document.objects.filter(collection=collection).exclude(pk__in=used)).exists():
            remove_documents(unused)

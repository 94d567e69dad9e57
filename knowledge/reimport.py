"""Parses files again that an older version of the parser read."""

from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from jobs.models import Run
from knowledge.documents import content_of, set_content
from knowledge.imports import BATCH, start_reading
from knowledge.models import Collection, Content, Document, SeenDocument
from knowledge.scope import Scope
from knowledge.sharing import lock_collections
from parsing.formats.registry import READER_VERSION


def outdated(collection: Collection, *, used_too: bool = True) -> QuerySet[Document]:
    """Documents from an older parser. One counts as used once an answer or a table has accessed it."""
    documents = Scope.for_system(collection).documents().exclude(content__file="")
    documents = documents.filter(
        content__reader_version__lt=READER_VERSION, content__dataset=False, incoming=None
    )
    if used_too:
        return documents
    used = SeenDocument.objects.filter(document=OuterRef("pk"))
    return documents.exclude(Exists(used), content__state=Content.State.READY)


def reread(*, collection: Collection, used_too: bool = False) -> list[Run]:
    """For the operator. A document keeps its old content until the new parse has succeeded."""
    ids = list(outdated(collection, used_too=used_too).order_by("pk").values_list("pk", flat=True))
    runs = []
    for first in range(0, len(ids), BATCH):
        with transaction.atomic():
            lock_collections(collection.pk)
            batch = outdated(collection).filter(pk__in=ids[first : first + BATCH]).select_related("content")
            documents = list(batch.order_by("pk").select_for_update(no_key=True, of=["self"]))
            for document in documents:
                content = content_of(partial(default_storage.open, str(document.content.file)))
                if content.state != Content.State.FAILED or document.content.state != Content.State.READY:
                    set_content(actor=None, document=document, content=content)
            runs += start_reading(actor=None, collection=collection, documents=documents)
    return runs

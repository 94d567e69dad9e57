"""Gives one document a new file, or has its file read again."""

from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction
from django.utils.translation import gettext as _

from knowledge.archives import is_archive
from knowledge.documents import Opener
from knowledge.imports import import_files
from knowledge.models import Content, Document, Role
from knowledge.sharing import lock_collections, reload, require_role
from parsing.formats.registry import READER_VERSION
from tenants.errors import Refusal
from tenants.models import Member


def _lock(actor: Member, document: Document) -> None:
    lock_collections(document.collection_id)
    reload(document)
    require_role(actor, document, Role.EDITOR)


@transaction.atomic
def replace_file(*, actor: Member, document: Document, opener: Opener) -> None:
    """The document keeps its name and its grants. Updates `document`."""
    _lock(actor, document)
    if is_archive(document.path):
        # Its members would land in a new folder, without the document's restriction.
        raise Refusal(_("A ZIP file becomes a folder. Delete this entry, and upload the file instead."))
    added = import_files(actor=actor, collection=document.collection, files=[(document.path, opener)])
    added.raise_refusal()
    reload(document)


@transaction.atomic
def read_again(*, actor: Member, document: Document) -> None:
    _lock(actor, document)
    content = document.content
    if content.state != Content.State.FAILED or document.incoming_id:
        raise Refusal(_("Only an unreadable file can be read again."))
    if not content.file:
        raise Refusal(_("This file was never stored. Replace it with a new upload."))
    # A file that an older parser failed on gets a new content instead.
    version = content.reader_version if content.dataset else READER_VERSION
    current = Content.objects.filter(pk=content.pk, reader_version=version, state=Content.State.FAILED)
    current.update(state=Content.State.IMPORTING, failure="", failure_detail="")
    replace_file(actor=actor, document=document, opener=partial(default_storage.open, str(content.file)))

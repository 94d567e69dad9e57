"""Deletes folders and collections, but never anything that the actor may not edit."""

from django.db import transaction
from django.utils.translation import gettext as _

from knowledge.documents import remove_collection, remove_documents
from knowledge.models import Collection, Folder, Role
from knowledge.scope import Scope
from knowledge.sharing import all_editable, lock_collections, require_role
from knowledge.source_lock import SHAREPOINT, require_unfollowed, source_kind
from tenants.audit import audit
from tenants.errors import Forbidden, Refusal
from tenants.models import Member


def _require_all_editable(actor: Member, collection: Collection, doomed: Scope, name: str) -> None:
    lock_collections(collection.pk)
    if not all_editable(actor, doomed):
        message = _("Only someone who may edit everything in “%(name)s” can delete it. Nothing was deleted.")
        raise Forbidden(message % {"name": name})


@transaction.atomic
def delete_folder(*, actor: Member, folder: Folder) -> None:
    require_role(actor, folder, Role.EDITOR)
    require_unfollowed(folder.collection_id)
    if not folder.path:
        raise Refusal(_("The top folder goes only with its collection. Delete the collection instead."))
    doomed = Scope.for_system(folder.collection).narrow(folder=folder)
    _require_all_editable(actor, folder.collection, doomed, folder.name)
    audit(actor, "folder.deleted", collection=folder.collection.name, folder=folder.pk)
    remove_documents(doomed.documents())
    doomed.folders().delete()


@transaction.atomic
def delete_collection(*, actor: Member, collection: Collection) -> None:
    require_role(actor, collection, Role.OWNER)
    lock_collections(collection.pk)
    # Nobody may edit a library's documents, and they are only copies.
    if source_kind(collection.pk) != SHAREPOINT:
        _require_all_editable(actor, collection, Scope.for_system(collection), collection.title)
    audit(actor, "collection.deleted", collection=collection.name)
    remove_collection(collection)

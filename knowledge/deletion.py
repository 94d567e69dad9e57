"""Deletes folders and collections, but never anything that is in use and that the actor may not edit."""

from django.db import transaction
from django.utils.translation import gettext as _

from knowledge.access_lists import access_to
from knowledge.documents import remove_collection, remove_documents
from knowledge.models import Collection, Folder, Role, Shareable
from knowledge.scope import Scope
from knowledge.sharing import all_editable, lock_collections, not_editable, require_role
from knowledge.source_lock import SHAREPOINT, require_not_synced, source_kind
from tenants.audit import audit
from tenants.errors import Forbidden, Refusal
from tenants.models import Member


def _in_use(name: str) -> Forbidden:
    message = _("Only someone who may edit everything in “%(name)s” can delete it. Nothing was deleted.")
    return Forbidden(message % {"name": name})


def _is_abandoned(place: Shareable) -> bool:
    """It was shared, but nobody can open it any more, as when its group has been emptied."""
    access = access_to(place)
    return bool(access.grants) and not access.readers


@transaction.atomic
def delete_folder(*, actor: Member, folder: Folder) -> None:
    require_role(actor, folder, Role.EDITOR)
    require_not_synced(folder.collection_id)
    if not folder.path:
        raise Refusal(_("The top folder cannot be deleted on its own. Delete the collection instead."))
    doomed = Scope.for_system(folder.collection).narrow(folder=folder)
    lock_collections(folder.collection_id)
    if not all_editable(actor, doomed):
        raise _in_use(folder.name)
    audit(actor, "folder.deleted", collection=folder.collection.name, folder=folder.pk)
    remove_documents(doomed.documents())
    doomed.folders().delete()


@transaction.atomic
def delete_collection(*, actor: Member, collection: Collection) -> None:
    require_role(actor, collection, Role.OWNER)
    lock_collections(collection.pk)
    # Nobody may edit a library's documents, and they are only copies.
    if source_kind(collection.pk) != SHAREPOINT:
        folders, documents = not_editable(actor, Scope.for_system(collection))
        if not (all(map(_is_abandoned, folders)) and all(map(_is_abandoned, documents))):
            raise _in_use(collection.title)
    audit(actor, "collection.deleted", collection=collection.name)
    remove_collection(collection)

"""Blocks manual changes to a collection that is synced from a source; see `knowledge.sources`."""

from django.conf import settings
from django.utils.translation import gettext as _

from knowledge.models import Collection
from tenants.errors import Refusal

# The kind of source that brings its own permissions.
SHAREPOINT = "sharepoint"
# The kind that only adds documents, and so locks nothing.
IMAP = "imap"


def source_kind(collection_id: int) -> str | None:
    return Collection.objects.filter(pk=collection_id).values_list("source__kind", flat=True).first()


def is_mirror(collection_id: int) -> bool:
    return source_kind(collection_id) not in (None, IMAP)


def require_not_synced(collection_id: int) -> None:
    """The next sync would undo the change, or would never know of it."""
    if is_mirror(collection_id):
        raise Refusal(_("This collection follows a source. Add, move and delete its files there."))


def require_own_permissions(collection_id: int) -> None:
    if source_kind(collection_id) == SHAREPOINT:
        raise Refusal(_("SharePoint decides who reads the files of this collection. Change it there."))


def has_sharepoint() -> bool:
    return bool(settings.GRAPH_URL and settings.GRAPH_LOGIN_URL)

"""Notifies owners when a tenant admin appoints a co-owner."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from knowledge.models import Collection, Folder, Role
from knowledge.permissions import granted
from knowledge.scope import Scope
from tenants.models import AuditEntry, Member

# How long the knowledge pages show a notice of an appointment. The "Access" panel always lists it.
RECENT_FOR = timedelta(days=30)


@dataclass(frozen=True)
class Appointment:
    admin: str
    holder: str
    at: datetime
    collection: Collection
    # None for the collection itself.
    folder: Folder | None

    @property
    def place(self) -> Collection | Folder:
        return self.folder or self.collection

    @property
    def place_name(self) -> str:
        return f"{self.collection.title}/{self.folder.path}" if self.folder else self.collection.title


def appointments_for(member: Member, *, only_recent: bool = False) -> list[Appointment]:
    """Those on what the member owns, latest first."""
    entries = AuditEntry.objects.filter(action="owner.appointed").order_by("-pk")
    found = list(entries.filter(at__gt=timezone.now() - RECENT_FOR) if only_recent else entries)
    if not found:
        return []
    scope = Scope.for_member(member)
    owned = scope.collections().filter(granted(Collection, member, Role.OWNER), listed=True)
    collections = {collection.name: collection for collection in owned}
    own_folders = scope.folders().filter(granted(Folder, member, Role.OWNER)).select_related("collection")
    folders = own_folders.in_bulk({entry.details.get("folder_id", 0) for entry in found})
    appointments = []
    for entry in found:
        details = entry.details
        if folder := folders.get(details.get("folder_id")):
            collection: Collection | None = folder.collection
        else:
            collection = None if "folder" in details else collections.get(details["collection"])
        # A deleted collection's name can be taken again.
        if collection and (folder or collection.created_at <= entry.at):
            appointments.append(Appointment(entry.actor, details["holder"], entry.at, collection, folder))
    return appointments

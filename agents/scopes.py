"""The scope in which an answer works. Every job builds it anew."""

from collections.abc import Iterable
from typing import Any

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from agents.blueprints import require_enabled
from agents.models import EnabledBlueprint, Profile, Thread
from agents.profiles import collection_ids, open_profiles
from agents.run_data import AnswerData
from jobs.models import Run
from knowledge.models import Folder
from knowledge.scope import Scope, not_available
from tenants.errors import Refusal
from tenants.models import Member
from tenants.prepared_queries import prepared


def profile_scope(member: Member, profile: Profile, *, attachments: int | None = None) -> Scope:
    """What the member may read of the profile's knowledge, and of a thread's attachments."""
    return _of_profile(member, profile, collection_ids(profile), [attachments] if attachments else [])


def _of_profile(member: Member, profile: Profile, collections: Iterable[int], own: list[int]) -> Scope:
    return Scope.for_member(member).narrow(
        collections=[*collections, *own], path_filter=profile.settings.get("path_filter", ""), unfiltered=own
    )


@prepared
def _standing(member: Member, profile: Profile, *_deciding_fields: bool) -> QuerySet[Profile, Any]:
    enabled = EnabledBlueprint.objects.filter(name=OuterRef("blueprint"))
    open_profile = open_profiles(member).filter(pk=profile.pk)
    return open_profile.values_list(Exists(enabled), ArraySubquery(collection_ids(profile)))


def scope_of(run: Run) -> Scope:
    """Refuses if the member, the profile or the blueprint has gone since the run began."""
    data = AnswerData.of(run)
    thread = Thread.objects.select_related("member", "profile").filter(pk=data.thread).first()
    profile = thread.profile if thread else None
    standing = (
        thread
        and profile
        and _standing(thread.member, profile, thread.member.is_admin, profile.all_collections)
    )
    if not (thread and profile and standing):
        raise Refusal(_("The profile of this thread is no longer available to you."))
    enabled, collections = standing
    if not enabled:
        require_enabled(profile.blueprint)
    own = [thread.attachments_id] if thread.attachments_id else []
    scope = _of_profile(thread.member, profile, collections, own)
    if (path_filter := data.settings["path_filter"]) != profile.settings.get("path_filter", ""):
        scope = scope.narrow(path_filter=path_filter, unfiltered=own)
    return narrowed(scope, **data.narrowing)


def narrowed(
    scope: Scope,
    *,
    collections: list[int] | None = None,
    folder: int | None = None,
    subfolders: bool = True,
    without: list[int] | None = None,
) -> Scope:
    """Narrows by ids. Refuses if the folder was deleted; a forbidden folder gives an empty scope."""
    scope = scope.narrow(collections=collections).without(without or [])
    if folder is None:
        return scope
    # Not the scope's own list, which under a path filter lacks the folders that hold only subfolders.
    if found := Folder.objects.filter(pk=folder, collection__in=scope.collections()).first():
        return scope.narrow(folder=found, subfolders=subfolders)
    raise not_available(folder)

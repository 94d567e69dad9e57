"""The documents in a table's places, and those of them that it may read."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from agents.blueprints import require_enabled
from agents.path_filters import require_current_filter
from agents.profiles import collection_ids, open_profiles
from agents.scopes import narrowed
from extraction.models import Extraction
from knowledge.models import Collection, Document
from knowledge.paths import pattern_as_regex
from knowledge.scope import Scope
from parsing.values.text_search import fold
from tables.following.models import Following
from tables.results.models import Table
from tenants.errors import NotAvailable, Refusal
from tenants.models import Member


def following_of(**table: object) -> Following:
    """With the present settings and collections of its profile, if that still exists."""
    related = ("table__extraction", "table__owner", "table__collection", "profile")
    following = Following.objects.select_related(*related).get(**table)
    if profile := following.profile:
        following.settings = profile.settings
        chosen = None if profile.all_collections else sorted(collection_ids(profile))
        following.places_data = following.places_data | {"collections": chosen}
    return following


def lock(table_id: int) -> Following:
    """A run's lock is taken before this one, and the locks of documents after it."""
    list(Table.objects.select_for_update(no_key=True).filter(pk=table_id).values_list("pk"))
    return following_of(table_id=table_id)


def extraction_of(following: Following) -> Extraction:
    assert following.table.extraction is not None
    return following.table.extraction


def reading_scope(following: Following) -> Scope:
    """Whose rights the table reads with. Refuses, with words for all of its viewers, if it cannot go on."""
    table, profile = following.table, following.profile
    if table.collection:
        return Scope.for_system(table.collection)
    if table.owner is None or not Member.objects.active().filter(pk=table.owner.pk).exists():
        raise Refusal(_("Its owner is no longer a member. An editor can take the table over."))
    if profile and not open_profiles(table.owner).filter(pk=profile.pk).exists():
        raise Refusal(_("Its owner may no longer use its profile. An editor can take the table over."))
    scope = Scope.for_member(table.owner)
    needed = Collection.objects.filter(pk__in=extraction_of(following).collections)
    if needed.exclude(pk__in=scope.collections().values("pk")).exists():
        raise Refusal(
            _("Its owner can no longer read one of its collections. An editor can take the table over.")
        )
    if profile:
        require_enabled(profile.blueprint)
        require_current_filter(profile)
    return scope


@dataclass(frozen=True)
class Area:
    """A table's places, regardless of anybody's rights."""

    following: Following

    @cached_property
    def scope(self) -> Scope:
        following, places = self.following, self.following.places
        if following.table.collection:
            return Scope.for_system(following.table.collection)
        listed = Q(listed=True) if places.collections is None else Q(pk__in=places.collections)
        collections = Collection.objects.filter(listed | Q(pk__in=places.attachments), datasets=False)
        scope = Scope.for_collections(collections.order_by("pk").values_list("pk", flat=True)).narrow(
            collections=places.named,
            path_filter=following.settings.get("path_filter", ""),
            unfiltered=places.attachments,
        )
        try:
            return narrowed(scope, **places.narrowing)
        except NotAvailable:
            # Its folder was deleted.
            return scope.narrow(collections=[])

    def documents(self) -> QuerySet[Document]:
        """Before `fits`."""
        documents, places = self.scope.documents(), self.following.places
        if places.attachments:
            documents = documents.filter(~Q(collection_id__in=places.attachments) | Q(pk__in=places.attached))
        if picked := places.picked:
            documents = documents.filter(
                Q(collection_id__in=picked.collections)
                | Q(folder__lineage__overlap=picked.folders)
                | Q(pk__in=picked.documents)
            )
        return documents

    @cached_property
    def fits(self) -> Callable[[str, list[int]], bool]:
        """Whether a document with this path and this lineage of folders is in the request's folders."""
        places = self.following.places
        if places.patterns is None:
            return lambda path, lineage: True
        patterns = [re.compile(pattern_as_regex(pattern)) for pattern in places.patterns]
        folders = set(places.folders)
        return lambda path, lineage: (
            not folders.isdisjoint(lineage) or any(pattern.match(fold(path)) for pattern in patterns)
        )

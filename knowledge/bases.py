"""Knowledge bases: named lists of collections, which tenant admins keep."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from knowledge.models import Collection, KnowledgeBase
from knowledge.scope import Scope, not_available
from knowledge.table_suppliers import refresh_supplied_tables
from tenants.audit import audit
from tenants.errors import Refusal
from tenants.models import Member
from tenants.roles import require_admin
from tenants.storable import one_line


def choosable_collections(member: Member, kept: Iterable[Collection] = ()) -> QuerySet[Collection]:
    """The collections that the member may read, plus those that are already selected."""
    readable = Scope.for_member(member).collections().values("pk")
    either = Q(pk__in=readable) | Q(pk__in=[collection.pk for collection in kept])
    return Collection.objects.filter(either, listed=True).order_by("title")


def require_readable(actor: Member | None, collections: Iterable[Collection]) -> None:
    readable = set(choosable_collections(actor).values_list("pk", flat=True)) if actor else None
    for collection in collections:
        if readable is not None and collection.pk not in readable:
            raise not_available(collection.name)


@transaction.atomic
def save_base(
    *, actor: Member, base: KnowledgeBase | None = None, name: str, collections: Iterable[Collection]
) -> KnowledgeBase:
    """The actor must be able to read each collection that is new in it."""
    require_admin(actor)
    name, chosen = one_line(name), set(collections)
    if not 0 < len(name) <= 200:
        raise Refusal(_("A name must have 1 to 200 characters."))
    base = base or KnowledgeBase()
    if KnowledgeBase.objects.filter(name=name).exclude(pk=base.pk).exists():
        raise Refusal(_("The name “%(name)s” is taken.") % {"name": name})
    require_readable(actor, chosen - set(base.collections.all() if base.pk else ()))
    action = "base.changed" if base.pk else "base.created"
    base.name = name
    base.save()
    base.collections.set(chosen)
    audit(actor, action, name=name, collections=sorted(collection.name for collection in chosen))
    refresh_supplied_tables()
    return base


@transaction.atomic
def delete_base(*, actor: Member, base: KnowledgeBase) -> None:
    require_admin(actor)
    audit(actor, "base.deleted", name=base.name)
    base.delete()

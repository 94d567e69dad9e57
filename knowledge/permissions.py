"""A member's grants as SQL conditions, which the database evaluates at the time of each query."""

from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db.models import BooleanField, Exists, F, Func, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.functions import Now

from knowledge.models import GRANTS, Collection, Document, Folder, Role, Shareable
from tenants.models import Member, User

# Of a user's grant. The time is the database's, since compiled conditions are cached.
UNEXPIRED = Q(ends_at=None) | Q(ends_at__gt=Now())


class AnyIsIn(Func):
    """Whether one of a subquery's ids is in an array.

    The ids become the keys of a JSON object, which is built once and searched by bisection. `&&` would
    compare every pair, and `IN` under `unnest` is planned as if the subquery ran for each array.
    """

    template = "((SELECT coalesce(jsonb_object_agg(id, true), '{}') FROM %(expressions)s::text[])"
    arg_joiner = " found(id)) ?| "
    output_field = BooleanField()


class IsAmong(Func):
    """Whether a column is in an `ArraySubquery`, which runs once. `IN` may run it for every row."""

    template = "(%(expressions)s))"
    arg_joiner = " = ANY("
    output_field = BooleanField()


def compiled(rows: QuerySet[Any, Any]) -> RawSQL:
    """Compiles a subquery once. Django would copy and compile it again in every query that uses it."""
    try:
        return RawSQL(*rows.query.sql_with_params())
    except EmptyResultSet:
        return RawSQL("SELECT 0::bigint WHERE false", ())


def granted(model: type[Shareable], member: Member, role: Role = Role.READER) -> Q:
    """Rows on which the member, or one of their groups, has this role or a higher one."""
    user_grants, group_grants = GRANTS[model]
    roles = Q() if role == Role.READER else Q(permission__codename__in=Role.values[Role.values.index(role) :])
    groups = User.groups.through.objects.filter(user_id=member.user_id).values("group_id")
    direct = user_grants.objects.filter(roles, UNEXPIRED, user_id=member.user_id).values("content_object_id")
    through_group = group_grants.objects.filter(roles, group_id__in=groups).values("content_object_id")
    return Q(pk__in=compiled(direct.union(through_group, all=True)))


def readable_collections(member: Member) -> Q:
    still_member = Member.objects.active().filter(pk=member.pk)
    return Q(Exists(still_member), granted(Collection, member), tenant_id=member.tenant_id)


def _confirmed() -> Q:
    """Leaves out the folders or documents of a source whose permissions could not be confirmed in time."""
    return ~Q(
        collection_id__in=compiled(Collection.objects.filter(source__closes_at__lte=Now()).values("pk"))
    )


def locked_folders(member: Member) -> QuerySet[Folder]:
    return Folder.objects.filter(restricted=True).exclude(granted(Folder, member) & _confirmed())


def unlocked_folders(member: Member) -> Q:
    return ~Q(AnyIsIn(compiled(locked_folders(member).values("pk")), F("lineage")))


def unlocked_documents(member: Member) -> Q:
    return Q(restricted=False) | (granted(Document, member) & _confirmed())


def restrictions_on(target: Shareable) -> list[Shareable]:
    """All that a reader of the target needs a grant on, from its collection down."""
    if isinstance(target, Collection):
        return [target]
    lineage = target.lineage[:-1] if isinstance(target, Folder) else target.folder.lineage
    above = Folder.objects.filter(pk__in=lineage, restricted=True).order_by("path")
    return [target.collection, *above, *([target] if target.restricted else [])]


def nearest_restriction(target: Shareable) -> Shareable:
    """What the target takes its roles from: itself or a folder if restricted, else its collection."""
    return target if isinstance(target, Collection) or target.restricted else restrictions_on(target)[-1]


def has_role(member: Member, target: Shareable, role: Role) -> bool:
    """For a target that came from the member's scope."""
    source = nearest_restriction(target)
    model: Any = type(source)
    return bool(model.objects.filter(granted(model, member, role), pk=source.pk).exists())

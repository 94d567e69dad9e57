"""Creates and finds users, members and groups."""

import uuid
from collections.abc import Callable
from itertools import chain, count
from typing import Any

from django.contrib.auth import models as auth
from django.core.exceptions import ValidationError
from django.core.validators import validate_email, validate_slug
from django.db import transaction
from django.db.models import QuerySet
from django.utils.text import slugify
from django.utils.translation import gettext as _

from tenants.audit import audit
from tenants.errors import NotAvailable, Refusal
from tenants.isolation import in_tenant
from tenants.models import Group, Member, Tenant, User

# Hooks for higher-level apps, since joining a group may open documents to a member.
after_joining_group: list[Callable[[], None]] = []


def check_technical_name(name: str) -> None:
    try:
        validate_slug(name if len(name) <= 50 else "")
    except ValidationError:
        message = _("“%(name)s” cannot be a technical name. Use up to 50 letters a–z, digits, - and _.")
        raise Refusal(message % {"name": name}) from None


def free_technical_name(title: str, *, rows: QuerySet[Any], field: str, otherwise: str) -> str:
    """Made from the title, and numbered if one of the rows has it in that field."""
    stem = slugify(title.lower().translate({228: "ae", 246: "oe", 252: "ue", 223: "ss"}))[:44] or otherwise
    taken = set(rows.filter(**{f"{field}__startswith": stem}).values_list(field, flat=True))
    return next(name for name in chain([stem], (f"{stem}-{n}" for n in count(2))) if name not in taken)


def tenant_named(slug: str) -> Tenant:
    if tenant := Tenant.objects.filter(slug=slug).first():
        return tenant
    raise NotAvailable(_("There is no tenant “%(name)s”. Create it with add-tenant.") % {"name": slug})


def checked_address(email: str) -> str:
    email = email.strip().lower()
    try:
        validate_email(email if len(email) <= 254 else "")
    except ValidationError:
        raise Refusal(_("“%(email)s” is not an email address.") % {"email": email}) from None
    return email


def add_user(*, email: str, name: str = "", password: str | None = None, sysadmin: bool = False) -> User:
    """The verified user with this address, created if new. An existing user's name and password stay."""
    email = checked_address(email)
    user = User.objects.filter(email=email, verified=True).first()
    if user is None:
        user = User(email=email, name=name)
        user.set_password(password)
    user.is_superuser |= sysadmin
    user.save()
    return user


@transaction.atomic
def add_member(*, actor: Member | None, tenant: Tenant, user: User, admin: bool = False) -> Member:
    """Adds a member. If the tenant already has one with this address, returns that one unchanged."""
    list(Tenant.objects.select_for_update(no_key=True).filter(pk=tenant.pk))
    member = tenant.members.filter(user__email=user.email).first() or Member(tenant=tenant, user=user)
    member.is_admin |= admin
    member.save()
    with in_tenant(tenant.pk):
        audit(actor, "member.added", member=user.email, admin=member.is_admin)
    return member


def user_for(tenant: Tenant | None, email: str) -> User | None:
    """Resolves an address on the command line: the tenant's member, else the verified user."""
    users = User.objects.filter(email=checked_address(email))
    in_the_tenant = users.filter(memberships__tenant=tenant).first() if tenant else None
    return in_the_tenant or users.filter(verified=True).first()


def member_named(tenant: Tenant, email: str) -> Member:
    if member := tenant.members.filter(user__email=email.strip().lower()).first():
        return member
    raise NotAvailable(_("“%(email)s” is not a member of this tenant.") % {"email": email})


@transaction.atomic
def add_group(*, actor: Member | None, name: str) -> Group:
    if Group.objects.filter(name=name).exists():
        raise Refusal(_("A group “%(name)s” exists already.") % {"name": name})
    audit(actor, "group.added", group=name)
    # `auth.Group` is shared by all tenants, so its name must not reveal the tenant's group name.
    return Group.objects.create(name=name, auth_group=auth.Group.objects.create(name=uuid.uuid4().hex))


@transaction.atomic
def join_group(*, actor: Member | None, group: Group, member: Member) -> None:
    if member.tenant_id != group.tenant_id:
        raise NotAvailable(_("“%(email)s” is not a member of this tenant.") % {"email": member.user.email})
    member.user.groups.add(group.auth_group_id)
    audit(actor, "group.joined", group=group.name, member=member.user.email)
    for hook in after_joining_group:
        hook()

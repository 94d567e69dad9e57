"""Invites people and lets them in. Nothing that an admin sees here depends on accounts outside the tenant."""

from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.core.cache import cache
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.mail import mail
from accounts.models import Invitation
from accounts.tokens import find, issue
from tenants.audit import audit
from tenants.errors import NotAvailable, Refusal
from tenants.isolation import in_tenant
from tenants.models import Group, Member, User
from tenants.people import add_member, checked_address, join_group
from tenants.roles import require_admin

DAYS = 7
MAILS_PER_HOUR = 200


@transaction.atomic
def invite(
    *, actor: Member, email: str, is_admin: bool = False, groups: Iterable[Group] = (), mailed: bool = False
) -> tuple[Invitation, str]:
    """Replaces an earlier invitation of the address. Returns the link too, unless it was mailed."""
    require_admin(actor)
    email = checked_address(email)
    if actor.tenant.members.filter(user__email=email).exists():
        raise Refusal(_("%(email)s is a member already.") % {"email": email})
    Invitation.objects.filter(email=email).delete()
    end = timezone.now() + timedelta(days=DAYS)
    invitation = Invitation(email=email, is_admin=is_admin, mailed=mailed, invited_by=actor, expires_at=end)
    link = settings.PUBLIC_URL + reverse("accounts:invitation", args=[issue(invitation, "invitation")])
    invitation.save()
    invitation.groups.set(groups)
    audit(actor, "invitation.created", member=email, admin=is_admin, mailed=mailed)
    if mailed:
        _send(actor, email, link)
    return invitation, "" if mailed else link


def _send(actor: Member, email: str, link: str) -> None:
    counter = f"invitation-mails:{actor.tenant_id}"
    cache.add(counter, 0, 3600)
    if cache.incr(counter) > MAILS_PER_HOUR:
        message = _("A tenant can mail %(most)s invitations in an hour. Wait, or pass a link on yourself.")
        raise Refusal(message % {"most": MAILS_PER_HOUR})
    facts = {"admin": actor.user.email, "tenant": actor.tenant.name, "days": DAYS}
    text = _("%(admin)s invites you to “%(tenant)s” in Auslese. This link works once, for %(days)s days:")
    mail(to=email, subject=_("Invitation to “%(tenant)s”") % facts, text=f"{text % facts}\n\n{link}\n")


@transaction.atomic
def withdraw_invitation(*, actor: Member, invitation: Invitation) -> None:
    require_admin(actor)
    audit(actor, "invitation.withdrawn", member=invitation.email)
    invitation.delete()


def _gone() -> NotAvailable:
    return NotAvailable(_("This invitation was used already or has expired. Ask for a new one."))


def open_invitation(secret: str) -> Invitation:
    if invitation := find(Invitation.objects.all(), secret):
        return invitation
    raise _gone()


def must_sign_in(invitation: Invitation) -> bool:
    """Whether to ask for a sign-in. Only a mailed link may reveal that the address has an account."""
    return invitation.mailed and User.objects.filter(email=invitation.email, verified=True).exists()


@transaction.atomic
def accept_as(*, invitation: Invitation, user: User) -> Member:
    """For a user who has signed in."""
    if user.email != invitation.email:
        raise Refusal(_("This invitation is for %(email)s. Sign out first.") % {"email": invitation.email})
    tenant = invitation.tenant
    with in_tenant(tenant.pk):
        if not Invitation.objects.select_for_update().filter(pk=invitation.pk).first():
            raise _gone()
        member = add_member(
            actor=Member(tenant=tenant, user=user), tenant=tenant, user=user, admin=invitation.is_admin
        )
        if member.user != user:
            raise Refusal(_("%(email)s is a member already.") % {"email": user.email})
        for group in invitation.groups.all():
            join_group(actor=member, group=group, member=member)
        invitation.delete()
    return member


@transaction.atomic
def accept_with_password(*, invitation: Invitation, password: str) -> Member:
    """Always makes a new account. It is unverified if an admin has seen the link."""
    namesakes = User.objects.filter(email=invitation.email)
    # Accounts that share an address are told apart by password at sign-in, so their passwords must differ.
    if must_sign_in(invitation) or any(user.check_password(password) for user in namesakes):
        raise Refusal(_("You have an account already. Sign in to accept the invitation."))
    user = User(email=invitation.email, verified=invitation.mailed)
    user.set_password(password)
    user.save()
    return accept_as(invitation=invitation, user=user)

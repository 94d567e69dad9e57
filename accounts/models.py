"""API keys, connectors' tokens, invitations, and a tenant's OpenID Connect provider."""

from datetime import timedelta

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from tenants.models import Group, Member, Tenant, TenantModel


class Ticket(TenantModel):
    """Base class of rows that are looked up by a secret token, stored as a hash; see `accounts.tokens`."""

    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class ApiKey(Ticket):
    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    name = models.CharField(_("Name"), max_length=100)
    # The key's last characters, by which its holder can recognise it.
    ending = models.CharField(max_length=4)
    last_used_at = models.DateTimeField(null=True)
    # Of a connector: the digest of its OAuth client's id, and the host or program that the consent went to.
    client = models.CharField(max_length=64, blank=True, db_default="")
    destination = models.CharField(max_length=300, blank=True, db_default="")

    @property
    def lease(self) -> "KeyLease | None":
        return KeyLease.objects.filter(member=self.member_id).first()


class ConnectorToken(Ticket):
    class Kind(models.TextChoices):
        CODE = "code"
        ACCESS = "access"
        REFRESH = "refresh"

    key = models.ForeignKey(ApiKey, models.CASCADE, related_name="tokens")
    kind = models.CharField(max_length=10, choices=Kind)
    spent_at = models.DateTimeField(null=True)
    # Of a code: where it was sent, and the PKCE challenge.
    redirect_uri = models.TextField(blank=True)
    challenge = models.CharField(max_length=43, blank=True)


class Invitation(Ticket):
    email = models.EmailField(_("Email address"))
    is_admin = models.BooleanField(_("Tenant admin"), default=False)
    groups = models.ManyToManyField(Group, through="InvitedGroup", related_name="+")
    invited_by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    # The link went only to the mailbox and no admin saw it, so opening it proves the address.
    mailed = models.BooleanField(_("Sent by mail"), default=False)

    class Meta:
        verbose_name = _("Invitation")
        verbose_name_plural = _("Invitations")
        constraints = [models.UniqueConstraint(fields=["tenant", "email"], name="one_invitation_per_address")]

    def __str__(self) -> str:
        return self.email


class InvitedGroup(TenantModel):
    invitation = models.ForeignKey(Invitation, models.CASCADE)
    group = models.ForeignKey(Group, models.CASCADE)


class SignInProvider(TenantModel):
    name = models.CharField(_("Name"), max_length=100)
    issuer = models.CharField(_("Issuer address"), max_length=500)
    client_id = models.CharField(_("Client ID"), max_length=190)
    encrypted_secret = models.TextField()
    groups_claim = models.CharField(_("Claim with the groups"), max_length=200, blank=True, default="groups")
    admits_everyone = models.BooleanField(_("Everyone at the provider may join"), default=False)
    trusts_addresses = models.BooleanField(
        _("Accept addresses that are not marked as verified"), default=False
    )
    secret_in_header = models.BooleanField(
        _("Send the secret in a header (client_secret_basic)"), default=False, db_default=False
    )
    checks_second_factor = models.BooleanField(
        _("The provider always asks for a second factor"), default=False, db_default=False
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant"], name="one_provider_per_tenant")]


class Identity(TenantModel):
    """Who a member is at the provider. Unlike an address, the subject is never given to someone else."""

    provider = models.ForeignKey(SignInProvider, models.CASCADE, related_name="identities")
    subject = models.CharField(max_length=255)
    member = models.OneToOneField(Member, models.CASCADE, related_name="+")
    encrypted_refresh_token = models.TextField(blank=True, db_default="")
    # Whether the ID token of the last sign-in named a second factor.
    showed_second_factor = models.BooleanField(default=False, db_default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["provider", "subject"], name="one_member_per_subject")]


class KeyLease(models.Model):
    """When a member's keys expire. It has no row-level security, because the sweeper queries all tenants."""

    NOTICE = timedelta(days=7)

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")
    member = models.OneToOneField(Member, models.CASCADE, related_name="+")
    ends_at = models.DateTimeField()
    # None while the member has no key, or knows that theirs are paused.
    check_at = models.DateTimeField(null=True, db_index=True)
    warned = models.BooleanField(default=False)
    # The language of the last sign-in, used for the warning mail.
    language = models.CharField(max_length=10)

    @property
    def ended(self) -> bool:
        return self.ends_at <= timezone.now()

    @property
    def ends_soon(self) -> bool:
        return self.ends_at <= timezone.now() + self.NOTICE


class GroupClaim(TenantModel):
    """Syncs a group with a claim: at sign-in, a user with this value joins and any other leaves."""

    group = models.OneToOneField(Group, models.CASCADE, related_name="claim")
    value = models.CharField(_("Group at the provider"), max_length=300)

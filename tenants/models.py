"""Tenants, people, groups and the audit log, and the base classes of every tenant's table."""

from django.contrib.auth import models as auth
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils.translation import gettext_lazy as _

from tenants.isolation import current_tenant_id

# The slug of the tenant in which `auslese extract` keeps its files. Nobody searches it.
PRIVATE_TENANT = "auslese-extract"


class Tenant(models.Model):
    slug = models.SlugField(_("Technical name"), unique=True)
    name = models.CharField(_("Name"), max_length=200)
    suspended = models.BooleanField(default=False)
    # A worker is removing it. It is suspended as well.
    deleting = models.BooleanField(default=False, db_default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    # The sysadmin's ceilings. None: no limit.
    max_concurrent_calls = models.PositiveIntegerField(_("Concurrent model calls"), null=True, blank=True)
    max_loop_parallelism = models.PositiveIntegerField(_("Loop items at a time"), default=10, db_default=10)
    max_loop_items = models.PositiveIntegerField(_("Items in a loop"), default=500, db_default=500)
    max_storage_mb = models.PositiveIntegerField(_("Storage in MB"), null=True, blank=True)
    max_monthly_tokens = models.PositiveBigIntegerField(_("Tokens per month"), null=True, blank=True)
    # The tenant admin's own limit on tokens per month.
    token_budget = models.PositiveBigIntegerField(null=True, blank=True)
    demands_second_factor = models.BooleanField(default=False, db_default=False)

    class Meta:
        verbose_name = _("Tenant")
        verbose_name_plural = _("Tenants")

    def __str__(self) -> str:
        return self.name

    @property
    def closure(self) -> str:
        """The reason why the tenant is unusable (suspended or being deleted), if it is."""
        if self.deleting:
            return _("The tenant “%(name)s” is being deleted.") % {"name": self.name}
        message = _("The tenant “%(name)s” is suspended. A sysadmin can resume it.")
        return message % {"name": self.name} if self.suspended else ""


class TenantModel(models.Model):
    """A table under row-level security. New rows belong to the current tenant."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, default=current_tenant_id, related_name="+")

    class Meta:
        abstract = True


class BulkTenantModel(TenantModel):
    """For a table that fills and empties at once, and whose rows are only found through a parent.

    It has no index of tenants. While PostgreSQL takes the table for empty, it would look up each row by that.
    """

    tenant = models.ForeignKey(
        Tenant, models.CASCADE, default=current_tenant_id, related_name="+", db_index=False
    )

    class Meta:
        abstract = True


class PlatformOrTenantModel(models.Model):
    """Rows without a tenant are the platform's: every tenant reads them, and none can write them."""

    tenants_read_platform_rows = True

    tenant = models.ForeignKey(
        Tenant, models.CASCADE, default=current_tenant_id, null=True, blank=True, related_name="+"
    )

    class Meta:
        abstract = True


class User(AbstractBaseUser, auth.PermissionsMixin):
    """A person. `is_superuser` marks a sysadmin, which gives no right to any document."""

    email = models.EmailField(db_index=True)
    # False if the address was confirmed only by one tenant: through a link that its admin saw, or by its
    # identity provider. Such an account does not reserve the address, and gets nothing granted to that
    # address.
    verified = models.BooleanField(default=True, db_default=True)
    name = models.CharField(max_length=200, blank=True)
    is_active = models.BooleanField(default=True)
    created_at = models.DateTimeField(auto_now_add=True)

    USERNAME_FIELD = EMAIL_FIELD = "email"
    objects = BaseUserManager["User"]()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["email"], condition=models.Q(verified=True), name="one_verified_user_per_address"
            )
        ]

    def __str__(self) -> str:
        return self.name or self.email

    def get_full_name(self) -> str:
        """What the admin shows above the address."""
        return self.name


class MemberQuerySet(models.QuerySet["Member"]):
    def active(self) -> "MemberQuerySet":
        return self.filter(user__is_active=True, tenant__suspended=False)


class Member(models.Model):
    """A user in one tenant. No row-level security, since it is read to decide which tenant to enter."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    is_admin = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = MemberQuerySet.as_manager()

    class Meta:
        verbose_name = _("Member")
        verbose_name_plural = _("Members")
        constraints = [models.UniqueConstraint(fields=["tenant", "user"], name="one_membership")]

    def __str__(self) -> str:
        return str(self.user)


class Group(TenantModel):
    """A tenant's named group. The linked `auth.Group` holds the users and django-guardian's grants."""

    name = models.CharField(max_length=150)
    auth_group = models.OneToOneField(auth.Group, models.CASCADE, related_name="tenant_group")

    class Meta:
        verbose_name = _("Group")
        verbose_name_plural = _("Groups")
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="one_group_per_name")]

    def __str__(self) -> str:
        return self.name


class AuditEntry(PlatformOrTenantModel):
    """Append-only: a trigger rejects every update and deletion, except deletion of the tenant."""

    tenants_read_platform_rows = False

    # The database deletes them (see the migration), since nobody else may.
    tenant = models.ForeignKey(
        Tenant, models.DO_NOTHING, default=current_tenant_id, null=True, db_constraint=False, related_name="+"
    )
    at = models.DateTimeField(auto_now_add=True)
    # An email address instead of a foreign key, so entries outlive the user. Empty for management commands.
    actor = models.CharField(max_length=254, blank=True)
    action = models.CharField(max_length=60)
    details = models.JSONField(default=dict)

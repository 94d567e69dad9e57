"""Sources, what is known of their items, and the roots and mail servers that a sysadmin allows."""

from datetime import UTC, datetime, timedelta

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from jobs.models import Run
from knowledge.models import Collection, Document
from knowledge.source_lock import IMAP, SHAREPOINT
from tenants.models import Tenant, TenantModel

DAY = timedelta(days=1)
NEVER = datetime.max.replace(tzinfo=UTC)


class Root(models.Model):
    """A server folder that one tenant may sync from. No row-level security: the sysadmin lists all."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+", verbose_name=_("Tenant"))
    path = models.TextField(_("Folder"), unique=True)
    admins_only = models.BooleanField(_("Only for tenant admins"), default=True)

    class Meta:
        verbose_name = _("Server folder")
        verbose_name_plural = _("Server folders")

    def __str__(self) -> str:
        return self.path


class MailServer(models.Model):
    """An IMAP server that one tenant may sync from. No row-level security: the sysadmin lists all."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+", verbose_name=_("Tenant"))
    # Host and port.
    address = models.TextField(_("IMAP server"))
    starttls = models.BooleanField(_("Uses STARTTLS"), default=False)
    # Certificates as PEM, trusted instead of the system's.
    authority = models.TextField(blank=True)

    class Meta:
        verbose_name = _("Mail server")
        verbose_name_plural = _("Mail servers")
        constraints = [
            models.UniqueConstraint(fields=["tenant", "address"], name="one_mail_server_per_address")
        ]

    def __str__(self) -> str:
        return self.address


class Source(TenantModel):
    class Kind(models.TextChoices):
        FOLDER = "folder", _("Server folder")
        LIBRARY = SHAREPOINT, _("SharePoint library")
        MAIL = IMAP, _("Mail folder")

    collection = models.OneToOneField(Collection, models.CASCADE, related_name="source")
    kind = models.CharField(max_length=20, choices=Kind)
    # A folder's real path, a site's address, or imap://HOST:PORT.
    location = models.TextField()
    # 0: only on request.
    interval_minutes = models.PositiveIntegerField()

    # SharePoint. No library's name means the site's default one.
    library = models.TextField(blank=True)
    directory_id = models.CharField(max_length=253, blank=True)
    client_id = models.CharField(max_length=100, blank=True)
    encrypted_credential = models.TextField(blank=True)
    drive_id = models.TextField(blank=True)
    # As Graph names it. Only this address is asked for site groups, never the one that was typed.
    site_url = models.TextField(blank=True)

    # IMAP. The password is the credential.
    mail_user = models.TextField(blank=True, db_default="")
    mail_folder = models.TextField(blank=True, db_default="")
    mail_since = models.DateField(null=True)

    # Where the listing goes on: Graph's next page or delta link, or IMAP's "UIDVALIDITY:UID".
    cursor = models.TextField(blank=True)

    # Incremented with each listing. Rows record the round in which they were last handled, instead of a time.
    round = models.PositiveIntegerField(default=0)
    # The round in which the current full listing began, if one is unfinished.
    listing_all_since = models.PositiveIntegerField(null=True)

    # SharePoint only. After this time its documents are unreadable until a sync confirms the permissions.
    closes_at = models.DateTimeField(null=True)
    # Whether the latest sync only confirms the permissions, and fetches nothing.
    only_permissions = models.BooleanField(default=False, db_default=False)
    # A server folder's restrictions whose files have lately vanished; see `restrictions`.
    lost_restrictions = models.JSONField(default=list, db_default=[])

    # The latest sync, which may still be running, and the result of the last one that ended.
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    ended_at = models.DateTimeField(null=True)
    succeeded_at = models.DateTimeField(null=True)
    counts = models.JSONField(default=dict)
    # An error code and its detail; `problems` has the messages.
    problem = models.CharField(max_length=30, blank=True)
    problem_detail = models.TextField(blank=True)

    @property
    def has_permissions(self) -> bool:
        return self.kind == SHAREPOINT

    @property
    def is_mail(self) -> bool:
        return self.kind == IMAP

    @property
    def place(self) -> str:
        """What it follows, for people to read."""
        if self.is_mail:
            return f"{self.mail_user} · {self.mail_folder} · {self.location.removeprefix('imap://')}"
        return self.location

    @property
    def is_closed(self) -> bool:
        return self.closes_at is not None and self.closes_at <= timezone.now()

    @property
    def confirmation_interval(self) -> timedelta:
        """The longest time between two syncs that confirm a library's permissions."""
        return min(timedelta(minutes=self.interval_minutes) or DAY, DAY)


class NextSync(models.Model):
    """When a source is next due. No row-level security, because the sweeper queries all tenants."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")
    source = models.OneToOneField(Source, models.CASCADE, related_name="+")
    # None: only on request.
    at = models.DateTimeField(null=True, db_index=True)
    # When a library's permissions are confirmed, unless a sync comes first.
    permissions_at = models.DateTimeField(null=True, db_index=True)


class Audience(TenantModel):
    """A list of permissions, which the many items that have it share."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="audiences", db_index=False)
    digest = models.CharField(max_length=64)
    # Pairs of a principal's key and the time at which its permission ends, or "".
    permissions = models.JSONField()
    # The members who may read, and why there are none if a permission could not be resolved.
    members = ArrayField(models.BigIntegerField(), default=list)
    problem = models.CharField(max_length=30, blank=True)
    # By the member's id, the time at which their last permission expires. Most have none.
    ends = models.JSONField(default=dict, db_default={})

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "digest"], name="one_audience_per_list")]

    def readers(self) -> dict[int, datetime]:
        """Each member with the time until which they may read."""
        ends = {int(member): datetime.fromisoformat(end) for member, end in self.ends.items()}
        return {member: ends.get(member, NEVER) for member in self.members}


class Principal(TenantModel):
    """A person or group that a permission names, with the addresses that it stands for."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="principals", db_index=False)
    key = models.TextField()
    addresses = ArrayField(models.TextField(), default=list)
    problem = models.CharField(max_length=30, blank=True)
    asked_in = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "key"], name="one_principal_per_key")]


class Item(TenantModel):
    """A file or folder of a source. Its key stays when it moves. The top folder has no parent.

    Of a mail folder, only the mails that could not be taken are items, with their UID as the key.
    """

    source = models.ForeignKey(Source, models.CASCADE, related_name="items", db_index=False)
    key = models.TextField()
    parent_key = models.TextField(blank=True)
    name = models.TextField(blank=True)
    is_folder = models.BooleanField(default=False)
    size = models.BigIntegerField(default=0)
    version = models.TextField(blank=True)
    metadata = models.JSONField(default=dict)
    # Source-specific data to locate and recognise the item.
    marks = models.JSONField(default=dict)
    listed_in = models.PositiveIntegerField(default=0)
    gone = models.BooleanField(default=False)

    # Its place in the collection, if it has one, and the version that is stored there.
    path = models.TextField(null=True)  # noqa: DJ001 - the top folder's path is empty
    stored_version = models.TextField(blank=True)
    fetched_in = models.PositiveIntegerField(default=0)
    problem = models.CharField(max_length=30, blank=True)
    # Restrictions to apply to its next version, for its "added" or "changed" documents; see `restrictions`.
    suspicion = models.JSONField(default=dict, db_default={})

    # None: its permissions are not known, so nobody reads it.
    audience = models.ForeignKey(Audience, models.SET_NULL, null=True, related_name="items")
    # None: the permissions must be fetched.
    asked_at = models.DateTimeField(null=True)
    asked_in = models.PositiveIntegerField(default=0)
    # Whether its documents' grants are those of its audience.
    granted = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "key"], name="one_item_per_key")]
        indexes = [models.Index(fields=["source", "parent_key"], name="item_children")]


class Copy(TenantModel):
    """A document that came from an item. A ZIP file gives several."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="copies")
    document = models.OneToOneField(Document, models.CASCADE, related_name="source_copy")
    # It was restricted as a possible copy of a restricted file, and its owner has not decided yet.
    in_doubt = models.BooleanField(default=False, db_default=False)


class TakenMail(TenantModel):
    """It outlives the document and the source, so that a mail which was deleted here does not come back."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "digest"], name="each_mail_once")]

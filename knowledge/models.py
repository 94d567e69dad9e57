"""Collections, folders, documents, their contents, and the grants on them.

Query documents only through `knowledge.scope.Scope`.
"""

from typing import Any, ClassVar

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import Left
from django.db.models.lookups import Regex
from django.utils.translation import gettext_lazy, pgettext_lazy
from guardian.models import GroupObjectPermissionBase, UserObjectPermissionBase

from jobs.models import Run
from tenants.models import Group, Member, TenantModel


class Role(models.TextChoices):
    """Each role includes the ones above it. The values are the codenames of guardian's permissions."""

    READER = "reader", pgettext_lazy("role", "Reader")
    EDITOR = "editor", pgettext_lazy("role", "Editor")
    OWNER = "owner", pgettext_lazy("role", "Owner")


ROLE_PERMISSIONS: list[Any] = [(role, role.title()) for role in Role.values]


class Collection(TenantModel):
    # The technical name, which never changes.
    name = models.SlugField(db_index=False)
    title = models.CharField(max_length=200)
    # False for the attachments of a thread.
    listed = models.BooleanField(default=True)
    # Its files become tables for SQL, and no text to search. This never changes.
    datasets = models.BooleanField(default=False, db_default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        permissions = ROLE_PERMISSIONS
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="one_collection_per_name")]

    def __str__(self) -> str:
        return self.title


class KnowledgeBase(TenantModel):
    """A named list of collections. It grants nothing."""

    name = models.CharField(max_length=200)
    collections = models.ManyToManyField(Collection, through="KnowledgeBaseEntry", related_name="bases")

    class Meta:
        verbose_name = gettext_lazy("Knowledge base")
        verbose_name_plural = gettext_lazy("Knowledge bases")

    def __str__(self) -> str:
        return self.name


class KnowledgeBaseEntry(TenantModel):
    base = models.ForeignKey(KnowledgeBase, models.CASCADE)
    collection = models.ForeignKey(Collection, models.CASCADE)


class Folder(TenantModel):
    """A collection's root folder has the empty path."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+")
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    path = models.TextField(db_collation="C")
    # The ids from the root down to this folder, so that rights need no recursion.
    lineage = ArrayField(models.BigIntegerField(), default=list)
    restricted = models.BooleanField(default=False)

    class Meta:
        permissions = ROLE_PERMISSIONS
        constraints = [models.UniqueConstraint(fields=["collection", "path"], name="one_folder_per_path")]
        # Indexed because every permission check lists the restricted folders.
        indexes = [
            models.Index(fields=["tenant"], condition=models.Q(restricted=True), name="folder_restricted")
        ]

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class Content(TenantModel):
    """A file and the outcome of reading it. Once read it never changes, and identical files share it."""

    class State(models.TextChoices):
        IMPORTING = "importing"
        READY = "ready"
        FAILED = "failed"

    sha256 = models.CharField(max_length=64)
    reader_version = models.PositiveIntegerField()
    # A dataset's file has no parsed form and no reader version, and belongs to one document.
    dataset = models.BooleanField(default=False, db_default=False)
    # Empty if the file was refused for its size.
    file = models.FileField(max_length=200, blank=True)
    size = models.BigIntegerField()
    state = models.CharField(max_length=10, choices=State, default=State.IMPORTING)
    # An error code and its detail; `knowledge.failures` has the messages.
    failure = models.CharField(max_length=30, blank=True)
    failure_detail = models.TextField(blank=True)
    media_type = models.CharField(max_length=120, blank=True)
    pages = models.PositiveIntegerField(default=0)
    characters = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "sha256", "reader_version"],
                condition=models.Q(dataset=False),
                name="one_content_per_hash",
            )
        ]

    def first_holder(self) -> "Document | None":
        """A document that uses or awaits this content. Its name is used when parsing the file."""
        return self.documents.first() or self.incoming_documents.first()


# Texts whose opening speaks of a contract and of a change. Each request for a table of contracts needs them.
MAY_AMEND = models.Q(
    Regex(Left("folded_text", 4000), r"vertrag|vereinbarung|agreement|contract|\mlease"),
    Regex(
        Left("folded_text", 4000),
        "nachtrag|aender|ergaenz|verlaenger|anpass|kuendig|zusatz|erhoeh"
        "|amend|addend|modif|chang|exten|variation|supplement|terminat|notice|increas|side letter",
    ),
)


class ParsedForm(TenantModel):
    """The heavy part of a content, kept apart so that lists never load it."""

    content = models.OneToOneField(Content, models.CASCADE, related_name="parsed")
    packed = models.BinaryField()
    # The text as `parsing.values.text_search.fold` gives it, for finding exact terms.
    folded_text = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["tenant", "content"], condition=MAY_AMEND, name="may_amend")]


class Document(TenantModel):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+", db_index=False)
    folder = models.ForeignKey(Folder, models.CASCADE, related_name="+")
    path = models.TextField(db_collation="C")
    content = models.ForeignKey(Content, models.RESTRICT, related_name="documents")
    # A replacement that is still being read. It becomes `content` in one step.
    incoming = models.ForeignKey(Content, models.RESTRICT, null=True, related_name="incoming_documents")
    # Why the latest replacement could not be read, as in `Content`. The earlier content then stays.
    replacement_failure = models.CharField(max_length=30, blank=True, db_default="")
    replacement_failure_detail = models.TextField(blank=True, db_default="")
    restricted = models.BooleanField(default=False)
    changed_at = models.DateTimeField(auto_now=True)

    class Meta:
        permissions = ROLE_PERMISSIONS
        constraints = [models.UniqueConstraint(fields=["collection", "path"], name="one_document_per_path")]

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class SeenDocument(TenantModel):
    """A document whose name or text a run has accessed. Once deleted, it counts as unreadable to everyone."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="seen_documents", db_index=False)
    document = models.ForeignKey(Document, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "document"], name="seen_once")]


class UserGrant(UserObjectPermissionBase, TenantModel):
    # The database restricts a grant to the tenant's members, and deletes it with the membership.
    tenant_links: ClassVar[dict[str, Any]] = {"user_id": (Member, "user_id")}
    # Set for a source's permission that expires.
    ends_at = models.DateTimeField(null=True)

    class Meta(UserObjectPermissionBase.Meta):
        abstract = True


class GroupGrant(GroupObjectPermissionBase, TenantModel):
    tenant_links: ClassVar[dict[str, Any]] = {"group_id": (Group, "auth_group_id")}

    class Meta(GroupObjectPermissionBase.Meta):
        abstract = True


class CollectionUserGrant(UserGrant):
    content_object = models.ForeignKey(Collection, models.CASCADE, related_name="user_grants")


class CollectionGroupGrant(GroupGrant):
    content_object = models.ForeignKey(Collection, models.CASCADE, related_name="group_grants")


class FolderUserGrant(UserGrant):
    content_object = models.ForeignKey(Folder, models.CASCADE, related_name="user_grants")


class FolderGroupGrant(GroupGrant):
    content_object = models.ForeignKey(Folder, models.CASCADE, related_name="group_grants")


class DocumentUserGrant(UserGrant):
    content_object = models.ForeignKey(Document, models.CASCADE, related_name="user_grants")


class DocumentGroupGrant(GroupGrant):
    content_object = models.ForeignKey(Document, models.CASCADE, related_name="group_grants")


Shareable = Collection | Folder | Document
GRANTS: dict[type[Shareable], tuple[Any, Any]] = {
    Collection: (CollectionUserGrant, CollectionGroupGrant),
    Folder: (FolderUserGrant, FolderGroupGrant),
    Document: (DocumentUserGrant, DocumentGroupGrant),
}

"""The search index. All of it hangs on contents, so that moving or sharing a document changes nothing."""

from django.db import models

from knowledge.models import Content
from tenants.isolation import current_tenant_id
from tenants.models import Tenant, TenantModel

# A chunk's id is its content's id, followed by this many bits for its number within the content.
NUMBER_BITS = 20


def first_chunk_id(content_id: int) -> int:
    return content_id << NUMBER_BITS


class IndexedContent(TenantModel):
    """A content that has been cut into chunks."""

    content = models.OneToOneField(Content, models.CASCADE, primary_key=True, related_name="indexed")
    # The version of the rules for chunks and terms that it was indexed by.
    version = models.PositiveSmallIntegerField()
    # "de", "en", or empty if the text does not tell.
    language = models.CharField(max_length=2, blank=True)
    chunks = models.PositiveIntegerField()
    # How many of the chunks have their postings, and the words in those.
    posted = models.PositiveIntegerField(default=0)
    words = models.PositiveIntegerField(default=0)


class Chunk(TenantModel):
    id = models.BigIntegerField(primary_key=True)
    content = models.ForeignKey(Content, models.CASCADE, related_name="+")
    page = models.PositiveIntegerField()
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    heading = models.TextField(blank=True)
    text = models.TextField()


class Posting(TenantModel):
    """Where a term occurs in a run of one content's chunks; `knowledge.search.postings` has the format.

    Checking foreign keys would cost more than writing these rows. Their writer locks the content instead.
    The migration adds `entries` to the primary key's index, so that a search never visits the table.
    """

    pk = models.CompositePrimaryKey("tenant", "term", "first_chunk")
    tenant = models.ForeignKey(
        Tenant,
        models.CASCADE,
        default=current_tenant_id,
        related_name="+",
        db_index=False,
        db_constraint=False,
    )
    content = models.ForeignKey(Content, models.CASCADE, related_name="+", db_constraint=False)
    first_chunk = models.BigIntegerField()
    term = models.TextField(db_collation="C")
    entries = models.BinaryField()

"""The search index. It refers to contents, not documents, so moving or sharing one changes nothing."""

from typing import Any

from django.db import models
from pgvector.django import HalfVectorField

from jobs.models import Run
from knowledge.models import Collection, Content
from providers.models import Endpoint
from tenants.isolation import current_tenant_id
from tenants.models import Tenant, TenantModel

# A chunk's id is its content's id, followed by this many bits for its number within the content.
NUMBER_BITS = 20


def first_chunk_id(content_id: int) -> int:
    return content_id << NUMBER_BITS


def _tenant_without_constraint() -> Any:
    return models.ForeignKey(
        Tenant,
        models.CASCADE,
        default=current_tenant_id,
        related_name="+",
        db_index=False,
        db_constraint=False,
    )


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
    """Where a term occurs in consecutive chunks of a content; `knowledge.search.postings` has the format.

    Checking foreign keys would cost more than writing these rows. Their writer locks the content instead.
    The migration adds `entries` to the primary key's index, so that a search never visits the table.
    """

    pk = models.CompositePrimaryKey("tenant", "term", "first_chunk")
    tenant = _tenant_without_constraint()
    content = models.ForeignKey(Content, models.CASCADE, related_name="+", db_constraint=False)
    first_chunk = models.BigIntegerField()
    term = models.TextField(db_collation="C")
    entries = models.BinaryField()


class Space(TenantModel):
    """The vectors of one embedding model. Collections with the same model share them."""

    key = models.TextField()
    dimensions = models.PositiveIntegerField()
    # Incremented when vectors of an existing content are deleted, to invalidate cached sketches.
    generation = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["tenant", "key", "dimensions"], name="one_space_per_model")
        ]


class Window(TenantModel):
    """The vector of a passage within a chunk. Like `Posting`, it has no foreign key constraints."""

    pk = models.CompositePrimaryKey("space", "chunk", "number")
    tenant = _tenant_without_constraint()
    space = models.ForeignKey(Space, models.CASCADE, related_name="+", db_index=False, db_constraint=False)
    content = models.ForeignKey(Content, models.CASCADE, related_name="+", db_constraint=False)
    chunk = models.BigIntegerField()
    number = models.PositiveSmallIntegerField()
    vector = HalfVectorField()


class Sketch(TenantModel):
    """The signs of the vectors of consecutive chunks, one bit each, for a quick first ranking."""

    space = models.ForeignKey(Space, models.CASCADE, related_name="+", db_index=False)
    content = models.ForeignKey(Content, models.CASCADE, related_name="+")
    # How many of the content's chunks are embedded up to and including these, and whether those are all.
    reached = models.PositiveIntegerField()
    complete = models.BooleanField()
    packed = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["space", "content", "reached"], name="embedded_once")]


def _endpoint() -> Any:
    """The platform deletes its endpoints without seeing tenants' rows, so the link may dangle."""
    return models.ForeignKey(
        Endpoint, models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False
    )


class CollectionIndex(TenantModel):
    """A collection's embedding model, and how far the background work has got."""

    collection = models.OneToOneField(Collection, models.CASCADE, primary_key=True, related_name="+")
    # The owner's choice. None: the local model.
    endpoint = _endpoint()
    filling = models.ForeignKey(Space, models.SET_NULL, null=True, related_name="+")
    # The last vector space that covered the whole collection, and its model. Used until the next is complete.
    filled = models.ForeignKey(Space, models.SET_NULL, null=True, related_name="+")
    filled_by = _endpoint()
    # The latest run of each kind.
    indexing = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    embedding = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")

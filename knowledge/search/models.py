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


class Segment(TenantModel):
    """A copy of many term lists, arranged so that a search reads only its own terms. It never changes.

    When one of its lists is deleted or leaves it, a trigger drops it in the same commit, so that no deleted
    word stays behind. Its other lists are then searched one by one until they are merged again.
    """

    class State(models.TextChoices):
        FULL = "full"
        # The next merge replaces it with a larger one.
        PARTIAL = "partial"
        # Empty, and kept while lists point to it.
        DROPPED = "dropped"

    state = models.CharField(max_length=7, choices=State)
    # `knowledge.search.segments` has the format.
    lists = models.BinaryField()
    words = models.BinaryField()


class Postings(TenantModel):
    """Terms and the chunks that hold them; `knowledge.search.postings` has the format."""

    terms = models.TextField()
    sizes = models.BinaryField()
    entries = models.BinaryField()

    class Meta:
        abstract = True


class TermList(Postings):
    """The postings of consecutive chunks of a content."""

    first_chunk = models.BigIntegerField(primary_key=True)
    tenant = _tenant_without_constraint()
    content = models.ForeignKey(Content, models.CASCADE, related_name="+")
    segment = models.ForeignKey(
        Segment, models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False
    )
    chunks = models.PositiveSmallIntegerField()
    words = models.BinaryField()

    class Meta:
        indexes = [models.Index(fields=["tenant", "segment"], name="term_lists_by_segment")]


class SegmentBlock(Postings):
    """A segment's postings of the terms with one beginning; see `knowledge.search.segments.head_of`."""

    pk = models.CompositePrimaryKey("segment", "head")
    tenant = _tenant_without_constraint()
    segment = models.ForeignKey(
        Segment, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    head = models.BigIntegerField()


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
    """The vector of a passage within a chunk.

    Checking foreign keys would cost more than writing these rows. Their writer locks the content instead.
    """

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

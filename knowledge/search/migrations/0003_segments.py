from typing import Any

import django.db.models.deletion
import tenants.isolation
from django.db import migrations, models

OLD_ENTRY = [("chunk", "<i8"), ("words", "<u2"), ("count", "u1")]
NEW_ENTRY = [("place", "<u2"), ("count", "u1")]
OLD_CHUNKS_PER_ROW = 200
POSTINGS = """
SELECT first_chunk, string_agg(term || ' ', ''), string_agg(int2send((length(entries) / 11)::int2), ''),
    string_agg(entries, '')
FROM search_posting WHERE content_id = %s GROUP BY 1
"""
# It runs at the commit, when every other lock has been taken, and for one transaction of a tenant at a time.
# So deletions cannot deadlock over segments. It acts as the owner, since the tenant may have changed by then.
DROP_SEGMENT = """
CREATE FUNCTION search_drop_segment() RETURNS trigger LANGUAGE plpgsql
SECURITY DEFINER SET search_path = public, pg_temp AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtextextended('auslese.segments', OLD.tenant_id));
    UPDATE search_segment SET state = 'dropped', lists = '', words = ''
    WHERE id = OLD.segment_id AND tenant_id = OLD.tenant_id AND state <> 'dropped';
    IF FOUND THEN
        DELETE FROM search_segmentblock WHERE segment_id = OLD.segment_id;
    END IF;
    RETURN NULL;
END $$;
CREATE CONSTRAINT TRIGGER drop_segment AFTER DELETE OR UPDATE OF segment_id ON search_termlist
DEFERRABLE INITIALLY DEFERRED FOR EACH ROW WHEN (OLD.segment_id IS NOT NULL)
EXECUTE FUNCTION search_drop_segment();
"""
# Compression would cost more time than it saves space. Most blocks stay in their row.
STORAGE = """
ALTER TABLE search_termlist
    ALTER terms SET STORAGE EXTERNAL, ALTER sizes SET STORAGE EXTERNAL, ALTER entries SET STORAGE EXTERNAL;
ALTER TABLE search_segmentblock SET (toast_tuple_target = 8160),
    ALTER terms SET STORAGE EXTERNAL, ALTER sizes SET STORAGE EXTERNAL, ALTER entries SET STORAGE EXTERNAL;
"""


def term_list(
    first_chunk: int, chunks: int, terms: str = "", sizes: bytes = b"", entries: bytes = b""
) -> dict[str, Any]:
    import numpy as np

    old = np.frombuffer(entries, OLD_ENTRY)
    new, words = np.empty(len(old), NEW_ENTRY), np.zeros(chunks, "<u2")
    new["place"], new["count"] = old["chunk"] - first_chunk, old["count"]
    words[new["place"]] = old["words"]
    return {
        "first_chunk": first_chunk,
        "chunks": chunks,
        "words": words.tobytes(),
        "terms": terms,
        "sizes": np.frombuffer(sizes, ">u2").astype("<u2").tobytes(),
        "entries": new.tobytes(),
    }


def convert_postings(apps: Any, schema_editor: Any) -> None:
    lists = apps.get_model("search", "TermList")
    indexed = apps.get_model("search", "IndexedContent").objects.filter(posted__gt=0).order_by("pk")
    with schema_editor.connection.cursor() as cursor:
        for tenant_id, content_id, posted in indexed.values_list("tenant_id", "content_id", "posted").iterator():
            cursor.execute(POSTINGS, [content_id])
            stored = {first_chunk: columns for first_chunk, *columns in cursor.fetchall()}
            for start in range(0, posted, OLD_CHUNKS_PER_ROW):
                first_chunk, chunks = (content_id << 20) + start, min(OLD_CHUNKS_PER_ROW, posted - start)
                row = term_list(first_chunk, chunks, *stored.get(first_chunk, ()))
                lists.objects.create(tenant_id=tenant_id, content_id=content_id, **row)


def tenant(**options: Any) -> Any:
    return models.ForeignKey(
        default=tenants.isolation.current_tenant_id,
        on_delete=django.db.models.deletion.CASCADE,
        related_name="+",
        to="tenants.tenant",
        **options,
    )


def segment(**options: Any) -> Any:
    return models.ForeignKey(
        db_constraint=False,
        db_index=False,
        on_delete=django.db.models.deletion.DO_NOTHING,
        related_name="+",
        to="search.segment",
        **options,
    )


class Migration(migrations.Migration):
    dependencies = [("search", "0002_vectors")]

    operations = [
        migrations.CreateModel(
            name="Segment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("state", models.CharField(choices=[("full", "Full"), ("partial", "Partial"), ("dropped", "Dropped")], max_length=7)),
                ("lists", models.BinaryField()),
                ("words", models.BinaryField()),
                ("tenant", tenant()),
            ],
            options={"abstract": False},
        ),
        migrations.CreateModel(
            name="SegmentBlock",
            fields=[
                ("pk", models.CompositePrimaryKey("segment", "head", blank=True, editable=False, primary_key=True, serialize=False)),
                ("segment", segment()),
                ("tenant", tenant(db_constraint=False, db_index=False)),
                ("head", models.BigIntegerField()),
                ("terms", models.TextField()),
                ("sizes", models.BinaryField()),
                ("entries", models.BinaryField()),
            ],
            options={"abstract": False},
        ),
        migrations.CreateModel(
            name="TermList",
            fields=[
                ("first_chunk", models.BigIntegerField(primary_key=True, serialize=False)),
                ("content", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="knowledge.content")),
                ("segment", segment(null=True)),
                ("tenant", tenant(db_constraint=False, db_index=False)),
                ("chunks", models.PositiveSmallIntegerField()),
                ("words", models.BinaryField()),
                ("terms", models.TextField()),
                ("sizes", models.BinaryField()),
                ("entries", models.BinaryField()),
            ],
            options={"indexes": [models.Index(fields=["tenant", "segment"], name="term_lists_by_segment")]},
        ),
        migrations.RunSQL([STORAGE, DROP_SEGMENT]),
        migrations.RunPython(convert_postings),
        migrations.DeleteModel(name="Posting"),
    ]

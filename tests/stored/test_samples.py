"""samples/ holds invented data as a release stored it. When a form changes, add a sample and replace none."""

import json
import struct
from collections import defaultdict
from contextlib import contextmanager
from datetime import date
from decimal import Decimal
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from django.apps import apps
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from extraction.plan import Plan
from extraction.records import Reading
from jobs.models import Job, Run
from knowledge.datasets.models import Batch, Load
from knowledge.datasets.query_runner import run_query
from knowledge.scope import Scope
from knowledge.search import sketches
from knowledge.search.models import Chunk, IndexedContent, TermList
from knowledge.search.postings import postings_of
from knowledge.search.scope_search import search
from knowledge.search.terms import count_terms
from knowledge.storage import store_file
from ops.backup import archive
from providers.keys import decrypt_key
from tables.following.checks import check_soon
from tables.following.status import status_of
from tables.results.access import open_table, tables_for
from tests.support.factories import document_at, drain, make_collection
from workflows.definition import Definition
from workflows.outputs import Output, OutputSource

SAMPLES = Path(__file__).with_name("samples")


def sample(name):
    return json.loads((SAMPLES / name).read_text(encoding="utf-8"))


def without_new_keys(opened, stored):
    """A later release may add keys, but must keep each stored one with its value."""
    if isinstance(stored, dict):
        return {key: without_new_keys(opened[key], value) for key, value in stored.items()}
    if isinstance(stored, list):
        return [without_new_keys(*pair) for pair in zip(opened, stored, strict=True)]
    return opened


@pytest.mark.parametrize(
    ("name", "form"), [("definition-1.json", Definition), ("plan-1.json", Plan), ("reading-1.json", Reading)]
)
def test_a_stored_workflow_plan_or_reading_keeps_every_value(name, form):
    stored = sample(name)
    assert without_new_keys(form.model_validate(stored).model_dump(), stored) == stored


def test_a_stored_output_of_a_loop_keeps_its_sections_and_sources():
    output = Output.load(sample("output-1.json"))
    answered, failed = output.sections
    assert (answered.label, answered.output.text) == ("Frist", "Drei Monate [1].")
    assert (answered.output.data, failed.error) == ({"months": 3}, "No model")
    assert output.sources == answered.output.sources == [OutputSource(4, 5, page=2, start=10, end=40)]
    assert output.documents == output.copied == [4]


def test_a_stored_dataset_answers_with_the_rows_of_its_file_and_those_sent_by_rest(member):
    collection = make_collection(member, {"sales.csv": "a;b\n1;2\n"}, datasets=True)
    stored = sample("dataset-1.json")
    with (SAMPLES / "dataset-1.parquet").open("rb") as file:
        Load.objects.update(file=store_file(file), **stored["load"])
    Batch.objects.create(sheet=Load.objects.get().sheet, **stored["batch"])

    found = run_query(Scope.for_member(member), collection, "FROM sales ORDER BY Tag")

    assert found.columns == ["Kunde", "Tag", "Betrag", "Menge", "Bezahlt"]
    assert found.rows == [
        ["Müller", date(2025, 3, 4), Decimal("1000.10"), 2, True],
        ["Bolt", date(2025, 12, 31), None, 3, False],
        ["Acme", date(2026, 1, 2), Decimal("0.20"), 1, True],
    ]


@contextmanager
def before_standing_tables_were_saved_tables():
    """Gives the models of that time, and migrates on leaving. The test's rollback undoes both."""
    role = connection.settings_dict["ROLE"]
    connection.settings_dict["ROLE"] = None
    try:
        connection.cursor().execute("RESET ROLE; SET CONSTRAINTS ALL IMMEDIATE")
        yield MigrationExecutor(connection).migrate([("standing", "0002_content_result")]).apps
        executor = MigrationExecutor(connection)
        executor.migrate(executor.loader.graph.leaf_nodes("standing"))
    finally:
        connection.settings_dict["ROLE"] = role
    connection.cursor().execute("SET CONSTRAINTS ALL DEFERRED")


def test_stored_standing_and_printed_tables_answer_with_their_rows(member, model_server):
    text = "Not what the sample was read from."
    collection = make_collection(member, {"a.md": text, "copy.md": text, "failed.md": "Another text."})
    content, failed = (document_at(collection, path).content_id for path in ("a.md", "failed.md"))
    with before_standing_tables_were_saved_tables() as earlier:
        for stored in sample("harvests-1.json"):
            table = earlier.get_model("standing", "Definition").objects.create(
                collection_id=collection.pk, name=stored["name"], plan_data=stored["plan"]
            )
            table.results.create(content_id=content, state="done", **stored["harvest"])
            table.results.create(content_id=failed, state="failed", reason="Too long.")
        run = Run.objects.create(kind="standing")
        Job.objects.create(
            tenant=run.tenant, run=run, kind="standing.read", queue="model", args={"harvest": 0}
        )
    check_soon()
    drain()

    for name in ("lines", "description_quantity_amount"):
        found = run_query(
            Scope.for_member(member), collection, f"SELECT Description, Amount, currency FROM {name}"
        )
        assert found.rows == [["Chair", Decimal(240), "EUR"], ["Lamp", Decimal("19.5"), "EUR"]]
        assert ("failed.md (Too long)" in found.notes[0], "copy.md" in found.notes[1]) == (True, True)
    opened = open_table(member, tables_for(member).get(title="lines").pk)
    assert (opened.role, status_of(opened.findings).pending, model_server.requests) == ("editor", 0, [])
    assert Run.objects.get(pk=run.pk).state == "done"


def stored_form(one):
    packed = {name: bytes(getattr(one, name)).hex() for name in ("words", "sizes", "entries")}
    return {"first_chunk": one.first_chunk, "chunks": one.chunks, "terms": one.terms, **packed}


def test_words_get_the_terms_and_entries_that_a_stored_index_has():
    chunk = Chunk(pk=5 << 20, heading="", text="Müllers Kündigungsfristen für RE-2025-0042")
    [made], _words = postings_of([chunk], "de")
    assert stored_form(made) == sample("postings-2.json")
    assert sorted(made.terms.split()) == sample("postings-1.json")["terms"].split()


def test_postings_with_a_row_for_each_term_are_migrated_to_the_same_hits(member):
    """Also of a long document, whose second row of chunks has no terms."""
    parts = [f"# Teil\nMüllers Frist{'en' * (n % 2)} {'Nummer ' * (n % 7)}{n}" for n in range(450)]
    parts[200:400] = ["# und\ndie das"] * 200
    make_collection(member, {"long.md": "\n".join(parts), "short.md": "Die Kündigungsfrist für die Nummer 7"})

    def hits():
        queries = "Frist Nummer 7", "Müller 449"
        return [search(Scope.for_member(member), one, mode="keyword", limit=500).hits for one in queries]

    before, rows = hits(), defaultdict(bytes)
    for chunk in Chunk.objects.order_by("pk"):
        counts, words = count_terms(chunk.text, IndexedContent.objects.get(pk=chunk.content_id).language)
        first = chunk.pk - chunk.pk % (1 << 20) % 200
        for term, count in counts.items():
            rows[chunk.content_id, first, term] += struct.pack("<qHB", chunk.pk, words, count)
    TermList.objects.all().delete()
    with connection.cursor() as cursor:
        cursor.execute(
            "CREATE TEMP TABLE search_posting (content_id int8, first_chunk int8, term text, entries bytea)"
        )
        cursor.executemany(
            "INSERT INTO search_posting VALUES (%s, %s, %s, %s)", [(*key, rows[key]) for key in rows]
        )
    migration = import_module("knowledge.search.migrations.0003_segments")
    migration.convert_postings(apps, connection.schema_editor())
    assert [len(found) for found in before] == [251, 250]
    assert hits() == before


def test_a_stored_sketch_has_its_content_and_the_signs_of_its_vector():
    stored = bytes.fromhex("0100500000000000a000000000000000")
    assert sketches.Sketches.unpack([stored], 3).contents.tolist() == [5]
    assert sketches.pack([(5 << 20) + 1], np.array([[0.6, -0.6, 0.5]], dtype=np.float32)) == stored


def test_a_stored_key_can_be_decrypted(settings):
    settings.SECRET_KEY = "invented"
    assert decrypt_key(sample("encrypted-key-1.json"), "https://models.example/v1") == "an invented key"


def test_a_stored_backup_archive_passes_its_checksum_and_gives_its_members():
    path = SAMPLES / "backup-1.tar.gz"
    assert archive.verified(path).secrets == {"django": b"invented"}
    assert {name: source.read() for name, source in archive.members(path)}["files/1/a"] == b"A letter"

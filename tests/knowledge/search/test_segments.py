import random
import threading

import pytest
from django.db import connection, transaction

from jobs.models import Run
from knowledge.documents import delete_document
from knowledge.imports import import_files
from knowledge.search import keyword_index, merging, occurrences, segment_writing
from knowledge.search.backfill import catch_up_everywhere
from knowledge.search.models import Segment, SegmentBlock, TermList
from tenants.isolation import in_tenant
from tests.guards.traces import tables_holding
from tests.knowledge.search.test_keywords import EXPECTED, FILES, keywords, paths
from tests.support.factories import as_files, document_at, drain, make_collection, make_member, make_tenant

COMPOUNDS = [
    "Frist",
    "Kündigungsfrist",
    "Kündigung",
    "Grabmal",
    "Mal",
    "Mietvertragsanlage",
    "Miete",
    "Vertrag",
]
WORDS = [*COMPOUNDS, "a", "7", "70", "7001", "70012", "Ωμέγα", "契約書", "ab-c"]
SHELF = {f"{n}.txt": f"Wombat number{n}x" for n in range(8)}


@pytest.fixture
def small(monkeypatch):
    def limit(fewest=2, most=4):
        monkeypatch.setattr(merging, "FEWEST_CHUNKS", fewest)
        monkeypatch.setattr(merging, "MOST_CHUNKS", most)

    return limit


def commit():
    """Runs the deferred triggers, as a commit would."""
    connection.check_constraints()


def states():
    commit()
    return list(Segment.objects.order_by("pk").values_list("state", flat=True))


def test_merging_changes_no_hit_or_score_whoever_searches(tenant, member, small, monkeypatch):
    chance, stranger = random.Random(1), make_member(tenant)

    def text(parts):
        return "\n".join(
            f"# Teil\n{' '.join(chance.choices(WORDS, k=chance.randint(1, 9)))}" for _ in range(parts)
        )

    monkeypatch.setattr("knowledge.read_job.AT_ONCE_CHARACTERS", 600)
    monkeypatch.setattr(keyword_index, "CHUNKS_PER_JOB", 9)
    monkeypatch.setattr(occurrences, "CHUNKS_PER_QUERY", 10)
    for owner in member, stranger, member:
        make_collection(owner, {f"{n}.md": text(n) for n in (1, 2, 5, 30)} | {"none.txt": "die und das"})
    queries = [*WORDS, "Mietvertrag", "Anlage 7", '"Miete" Frist', "giraffe"]

    def hits():
        return [keywords(one, query, limit=100) for one in (member, stranger) for query in queries]

    before = hits()
    assert [bool(found) for found in before].count(False) == 2
    small(fewest=12, most=20)
    catch_up_everywhere()
    drain()
    assert states().count("full") >= 5
    assert hits() == before


def test_an_import_merges_and_a_partial_segment_grows(member, small):
    small(fewest=2, most=5)
    collection = make_collection(member, dict(list(FILES.items())[:2]))
    assert states() == ["partial"]
    import_files(actor=member, collection=collection, files=as_files(FILES))
    drain()
    assert states() == ["dropped", "partial"]
    assert not TermList.objects.exclude(segment=Segment.objects.last()).exists()
    assert {query: paths(member, query) for query in EXPECTED} == EXPECTED


def test_a_deleted_word_leaves_its_segment_at_once_and_the_others_are_still_found(member, small):
    small()
    collection = make_collection(member, SHELF)
    assert "search_segmentblock" in tables_holding("number3x")
    delete_document(actor=member, document=document_at(collection, "3.txt"))
    assert states() == ["dropped", "partial"]
    assert tables_holding("number3x") == []
    left = sorted(set(SHELF) - {"3.txt"})
    assert sorted(paths(member, "Wombat")) == left
    # That search has started a merge.
    drain()
    assert "full" in states()
    assert (sorted(paths(member, "Wombat")), tables_holding("number3x")) == (left, [])


def test_a_segment_that_is_dropped_during_a_search_costs_no_hit(member, small, monkeypatch):
    small()
    collection, blocks = make_collection(member, SHELF), occurrences._blocks

    def delete_first(*arguments):
        monkeypatch.setattr(occurrences, "_blocks", blocks)
        delete_document(actor=member, document=document_at(collection, "3.txt"))
        commit()
        return blocks(*arguments)

    monkeypatch.setattr(occurrences, "_blocks", delete_first)
    assert sorted(paths(member, "Wombat")) == sorted(set(SHELF) - {"3.txt"})


def test_a_document_that_is_deleted_during_a_merge_gets_into_no_segment(member, small, monkeypatch):
    collection, merged = make_collection(member, SHELF), segment_writing.merged

    def then_delete(first_chunks):
        new = merged(first_chunks)
        delete_document(actor=member, document=document_at(collection, "3.txt"))
        return new

    small(most=8)
    monkeypatch.setattr(segment_writing, "merged", then_delete)
    merging.merge_if_due()
    merging.merge_if_due()
    drain()
    assert Run.objects.get(kind=merging.MERGE).state == "done"
    assert (states(), tables_holding("number3x")) == ([], [])


@pytest.mark.django_db(transaction=True)
def test_deletions_that_meet_two_segments_in_opposite_order_both_commit(small):
    small()
    tenant, halfway, errors = make_tenant(), threading.Barrier(2, timeout=20), []

    def delete(first_chunks):
        try:
            with transaction.atomic():
                for first_chunk in first_chunks:
                    with in_tenant(tenant.pk):
                        TermList.objects.filter(pk=first_chunk).delete()
                    halfway.wait()
                # The commit comes outside the tenant.
                assert not Segment.objects.exists()
        except Exception as error:
            errors.append(error)
        finally:
            connection.close()

    with in_tenant(tenant.pk):
        make_collection(make_member(tenant), SHELF)
        ids = list(TermList.objects.order_by("segment", "pk").values_list("pk", flat=True))
        threads = [
            threading.Thread(target=delete, args=[own]) for own in ((ids[0], ids[7]), (ids[6], ids[1]))
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert (errors, states(), SegmentBlock.objects.count()) == ([], ["dropped", "dropped"], 0)

import pytest

from agents.threads import delete_thread
from jobs.models import Job, Run
from knowledge.documents import delete_document
from knowledge.imports import import_files
from knowledge.moves import move
from knowledge.scope import Scope
from knowledge.search import embedding_job, similarity, sketch_cache
from knowledge.search.backfill import catch_up_everywhere
from knowledge.search.embedder_choice import choose_embedder, progress_of
from knowledge.search.models import Chunk, IndexedContent, Sketch, Space, TermList, Window
from knowledge.search.scope_search import search
from knowledge.sharing import grant, restrict
from providers.client import Client
from providers.models import Endpoint
from providers.types import Refused, Unavailable
from tenants.errors import Forbidden, Refusal
from tenants.isolation import in_tenant
from tests.support.asking import Chat
from tests.support.embedding import FakeEmbedder, use_embedder, vectors_from
from tests.support.factories import (
    as_files,
    document_at,
    drain,
    folder_at,
    make_collection,
    make_member,
    make_tenant,
    step,
)
from tests.support.model_server import ModelServer

FILES = {"a.txt": "Die Frist endet im Mai", "b.txt": "Die Miete steigt im Juni", "c.txt": "Der Hund bellt"}


@pytest.fixture
def local(monkeypatch):
    return use_embedder(monkeypatch, FakeEmbedder(synonyms={"deadline": "frist"}))


@pytest.fixture
def remote(monkeypatch, tenant, model_server):
    """An endpoint that knows another synonym than the local model. It raises `fault` for `poison`."""
    fake = FakeEmbedder(dimensions=100, synonyms={"rent": "miete"})
    fake.fault = fake.poison = None

    def embeddings(client, texts, step):
        if fake.fault and any(fake.poison in text for text in texts):
            raise fake.fault
        return fake.embed(texts)

    monkeypatch.setattr(Client, "embeddings", embeddings)
    with in_tenant(None):
        fake.endpoint = Endpoint.objects.create(
            kind="embedding", name="E", base_url=model_server.url, model="e"
        )
    return fake


def find(member, query, **options):
    return search(Scope.for_member(member), query, **options)


def first(member, query, **options):
    found = find(member, query, **options)
    return found.hits[0].path if found.hits else None, found.mode, found.notice


def progress(member, collection):
    found = progress_of(Scope.for_member(member), collection)
    return found.state, found.embedded_chunks, found.chunks


def test_meaning_and_keywords_both_count_and_a_phrase_or_filter_binds(member, local):
    collection = make_collection(member, FILES)
    assert first(member, "deadline", mode="similarity") == ("a.txt", "similarity", "")
    assert first(member, "deadline") == ("a.txt", "hybrid", "")
    assert first(member, "Hunde") == ("c.txt", "hybrid", "")
    assert [hit.path for hit in find(member, 'deadline "im Juni"').hits] == ["b.txt"]
    assert [hit.path for hit in find(member, "deadline", filter={"name": "c.txt"}).hits] == ["c.txt"]
    for path in FILES:
        delete_document(actor=member, document=document_at(collection, path))
    assert [model.objects.count() for model in (Window, Sketch)] == [0, 0]
    assert find(member, "deadline").hits == []


def test_without_a_model_search_says_so_and_later_catches_up(member, monkeypatch):
    collection = make_collection(member, FILES)
    notice = "No embedding model is set up. This search used keywords only."
    assert first(member, "Frist", mode="similarity") == ("a.txt", "keyword", notice)
    assert progress(member, collection) == ("off", 0, 3)
    for model in (Chunk, TermList, IndexedContent):
        model.objects.all().delete()
    assert "3 documents are still being indexed" in find(member, "Frist").notice
    use_embedder(monkeypatch)
    catch_up_everywhere()
    drain()
    assert first(member, "Frist") == ("a.txt", "hybrid", "")


def test_a_reader_of_a_thousandth_gets_all_hits_through_a_narrow_sieve(tenant, member, local, monkeypatch):
    for name, value in {"NEAREST_WINDOWS": 1, "EXACT_CHUNKS": 1}.items():
        monkeypatch.setattr(similarity, name, value)
    monkeypatch.setattr(sketch_cache, "RECENT_WINDOWS", 100)
    monkeypatch.setattr(embedding_job, "LOCAL_CHUNKS", 1200)
    files = {
        "locked/all.md": "".join(f"# Frist\nw{n}\n" for n in range(2000)),
        "a.md": "# A\nHund\n# B\nKatze",
    }
    collection, reader = make_collection(member, files), make_member(tenant)
    restrict(actor=member, target=folder_at(collection, "locked"))
    grant(actor=member, target=collection, holder=reader, role="reader")
    assert find(member, "deadline w1777", mode="similarity", limit=2).hits[0].text.endswith("w1777")
    for mode in ("hybrid", "similarity"):
        assert [hit.path for hit in find(reader, "Frist", mode=mode, limit=2).hits] == ["a.md", "a.md"]
    assert progress(reader, collection) == ("done", 2, 2)
    with pytest.raises(Forbidden):
        choose_embedder(actor=reader, collection=collection, endpoint_id=None)
    stranger = make_member(make_tenant())
    with in_tenant(stranger.tenant_id):
        assert find(stranger, "Frist").hits == []


def test_search_goes_on_while_a_collection_is_embedded_again(member, local, remote, monkeypatch):
    monkeypatch.setattr(embedding_job, "REMOTE_CHUNKS", 1)
    collection, other = make_collection(member, FILES), make_collection(member, {"d.txt": "Die Katze"})
    choose_embedder(actor=member, collection=collection, endpoint_id=remote.endpoint.pk)
    step()
    assert progress(member, collection) == ("running", 1, 3)
    assert first(member, "deadline") == ("a.txt", "hybrid", "")
    drain()
    assert first(member, "rent") == ("b.txt", "hybrid", "")
    assert first(member, "Katze", mode="similarity")[0] == "d.txt"
    assert Window.objects.filter(space=Space.objects.get(key="fake")).count() == 1
    move(actor=member, target=document_at(collection, "a.txt"), into=folder_at(other, ""))
    assert "Not all documents have been embedded" in find(member, "deadline").notice
    drain()
    assert first(member, "deadline") == ("a.txt", "hybrid", "")
    remote.fault, remote.poison = Unavailable("garbled"), ""
    path, mode, notice = first(member, "Miete")
    assert (path, mode) == ("b.txt", "hybrid")
    assert "only be found by keywords" in notice
    with pytest.raises(Refusal, match="no such embedding model"):
        choose_embedder(actor=member, collection=collection, endpoint_id=10**30)


def test_a_refused_document_holds_up_no_other_and_is_tried_again(member, remote):
    collection = make_collection(member, FILES)
    remote.fault, remote.poison = Refused("refused"), "Frist"
    choose_embedder(actor=member, collection=collection, endpoint_id=remote.endpoint.pk)
    drain()
    assert progress(member, collection) == ("failed", 2, 3)
    assert first(member, "Frist")[0] == "a.txt"
    assert not step()
    remote.fault = None
    choose_embedder(actor=member, collection=collection, endpoint_id=remote.endpoint.pk)
    drain()
    assert progress(member, collection) == ("done", 3, 3)


def test_an_owner_chooses_an_endpoint_by_rest_and_sees_the_progress(member, client):
    fake = FakeEmbedder(synonyms={"rent": "miete"})
    url = f"/api/collections/{make_collection(member, FILES).name}/embedding/"
    client.force_login(member.user)
    with ModelServer(respond=vectors_from(fake)) as server:
        with in_tenant(None):
            endpoint = Endpoint.objects.create(kind="embedding", name="E", base_url=server.url, model="e")
        assert client.patch(url, {}, content_type="application/json").json()["endpoint"] is None
        shown = client.patch(url, {"endpoint": endpoint.pk}, content_type="application/json").json()
        assert (shown["endpoint"], shown["state"], shown["embedded_chunks"]) == (endpoint.pk, "running", 0)
        assert [choice["id"] for choice in shown["choices"]] == [endpoint.pk]
        drain()
        assert first(member, "rent") == ("b.txt", "hybrid", "")
    assert "Embedded chunks: 3 of 3" in client.get(url.replace("/api/", "/knowledge/")).text
    with in_tenant(None):
        endpoint.delete()
    assert first(member, "Miete")[:2] == ("b.txt", "keyword")


def test_embedding_waits_while_files_are_to_be_read(member, local):
    collection = make_collection(member)
    import_files(actor=member, collection=collection, files=as_files({"first.txt": "Frist"}))
    while not Run.objects.filter(kind=embedding_job.EMBEDDING).exists():
        step()
    import_files(actor=member, collection=collection, files=as_files(FILES))
    while Job.objects.filter(kind="knowledge.read", state="queued").exists():
        assert local.calls == []
        step()
    drain()
    assert progress(member, collection) == ("done", 4, 4)


def test_attachments_are_found_by_their_owner_alone_and_go_with_the_thread(tenant, member, local):
    chat = Chat.of(member)
    chat.ask(files=as_files(FILES))
    assert first(member, "deadline") == ("a.txt", "hybrid", "")
    assert find(make_member(tenant), "Frist").hits == []
    chat.thread.refresh_from_db()
    delete_thread(thread=chat.thread)
    assert [model.objects.count() for model in (Chunk, TermList, Window, Sketch)] == [0, 0, 0, 0]


def test_a_hybrid_search_keeps_to_a_quoted_phrase_or_says_that_it_occurs_nowhere(member, local):
    make_collection(member, FILES)
    quoted, plain = (search(Scope.for_member(member), query) for query in ('"Was ist das"', "Was ist das?"))
    assert (len(quoted.hits), len(plain.hits), plain.notice) == (3, 3, "")
    assert "No passage holds the quoted words exactly. These are the closest" in quoted.notice
    held = search(Scope.for_member(member), '"im Mai"')
    assert ([hit.path for hit in held.hits], held.notice) == (["a.txt"], "")

import unicodedata

import pytest

from knowledge.documents import delete_document
from knowledge.imports import import_files
from knowledge.moves import move
from knowledge.scope import Scope
from knowledge.search import keyword_index
from knowledge.search.chunks import chunk_count, chunks_of, chunks_with_ids
from knowledge.search.models import Chunk, IndexedContent, TermList
from knowledge.search.scope_search import search
from ops.private_tenant import private_tenant
from tenants.errors import NotAvailable, Refusal
from tests.support.factories import as_files, document_at, drain, folder_at, make_collection, make_member

FILES = {
    "miete.txt": "Die Kündigungsfrist für die Wohnung von Frau Müller ist in der Mietvertragsanlage genannt.",
    "frist.txt": "Herr Mueller hat eine Frist von drei Wochen, und die Schlussrechnung ist offen.",
    "a.txt": "Invoice RE-2025-0042 was paid by the companies that are terminating their leases in war.",
    "b.txt": "Invoice RE-2025-0043 is open. It lists 0042 items for IT, and the leases paid.",
}
EXPECTED = {
    "Frist": ["frist.txt", "miete.txt"],
    "Fristen": ["frist.txt", "miete.txt"],
    "Kündigung": ["miete.txt"],
    "Vertrag": ["miete.txt"],
    "Rechnung": ["frist.txt"],
    "Wohnungen": ["miete.txt"],
    "company": ["a.txt"],
    "termination": ["a.txt"],
    "RE-2025-0042": ["a.txt", "b.txt"],
    "re20250043": ["b.txt", "a.txt"],
    '"RE-2025-0042"': ["a.txt"],
    '"leases paid"': ["b.txt"],
    "„frau mueller“ Wochen": ["miete.txt"],
    '"Wochen drei"': [],
    '"by the"': ["a.txt"],
    "IT": ["b.txt"],
    "cold war": ["a.txt"],
    "giraffe": [],
    "%_\\ ' \x00 (": [],
}


def keywords(member, query, **options):
    return search(Scope.for_member(member), query, mode="keyword", **options).hits


def paths(member, query, **options):
    return [hit.path for hit in keywords(member, query, **options)]


def test_words_are_found_by_stem_part_spelling_and_phrase(member):
    make_collection(member, FILES)
    assert {query: paths(member, query) for query in EXPECTED} == EXPECTED
    for name in ("Müller", "Mueller", "MÜLLER", unicodedata.normalize("NFD", "Müller")):
        assert sorted(paths(member, name)) == ["frist.txt", "miete.txt"]
    assert sorted(paths(member, "2025")) == ["a.txt", "b.txt"]
    [hit] = keywords(member, 'Frist "Frau Mueller"')
    assert [hit.text[start:end] for start, end in hit.highlights] == ["Kündigungsfrist", "Frau Müller"]


def test_a_compound_finds_both_its_parts_but_ranks_itself_higher(member):
    texts = [
        "Die Kündigungsfrist ist kurz.",
        "Die Frist für die Kündigung.",
        "Die Frist.",
        "Miete im Vertrag",
    ]
    make_collection(member, {f"{n}.txt": text for n, text in enumerate(texts)})
    whole, parts = keywords(member, "Kündigungsfristen")
    assert (whole.path, parts.path) == ("0.txt", "1.txt")
    assert [parts.text[start:end] for start, end in parts.highlights] == ["Frist", "Kündigung"]
    assert paths(member, "Mietvertrag") == ["3.txt"]


def test_a_search_says_what_it_left_out_and_why_it_found_nothing(tenant, member):
    pasted = " ".join(f"Größe{'n' * (n % 5)} über" for n in range(140))
    collection, scope = (
        make_collection(member, {**FILES, "long.txt": pasted[:1400]}),
        Scope.for_member(member),
    )
    make_collection(make_member(tenant), {"theirs.pdf": b"%PDF-1.4 broken too"})
    assert search(scope, "Frist", mode="keyword").notice == ""
    assert paths(member, f'"{pasted[:1300].rpartition(" ")[0]}"') == ["long.txt"]
    assert "No passage holds the quoted" in search(scope, f'Frist "{pasted}"').notice
    assert "matches the filter" in search(scope, "Frist", filter={"type": "odt"}).notice
    with pytest.raises(Refusal, match=r"“tpye”\. Keys include: type"):
        search(scope, "Frist", filter={"tpye": "txt"})
    import_files(actor=member, collection=collection, files=as_files({"bad.pdf": b"%PDF-1.4 broken"}))
    assert "still being imported: 1." in search(scope, "Frist").notice
    drain()
    assert "could not be read: 1." in search(scope, "Frist").notice


def test_scores_and_counts_do_not_depend_on_what_the_member_cannot_read(tenant, member):
    make_collection(member, {f"{n}.txt": f"Frist Nummer {n} " + "Wort " * n for n in range(4)})
    before = keywords(member, "Frist Wort", limit=3)
    stranger = make_member(tenant)
    make_collection(stranger, {"x.md": "\n".join(f"# Frist {n}\nFrist Wort Wortfrist" for n in range(300))})
    assert len(before) == 3
    assert keywords(member, "Frist Wort", limit=3) == before
    hidden = keywords(stranger, "Frist")[0]
    assert chunks_with_ids(Scope.for_member(member), [hidden.chunk_id, -1, 10**30]) == []
    with pytest.raises(NotAvailable):
        chunks_of(Scope.for_member(member), Scope.for_member(stranger).document(hidden.document_id))


def test_the_index_follows_copies_replacements_moves_and_deletions(member):
    first = make_collection(member, {"a.txt": "Wombat", "b.txt": "Wombat"})
    [hit] = keywords(member, "Wombat")
    assert (hit.path, [path for _, path in hit.copies]) == ("a.txt", ["b.txt"])
    import_files(actor=member, collection=first, files=as_files({"a.txt": "Quokka"}))
    assert paths(member, "Wombat") == ["a.txt"]
    drain()
    assert (paths(member, "Wombat"), paths(member, "Quokka")) == (["b.txt"], ["a.txt"])
    second = make_collection(member)
    move(actor=member, target=document_at(first, "b.txt"), into=folder_at(second, ""), name="c.txt")
    assert [(hit.collection_id, hit.path) for hit in keywords(member, "Wombat")] == [(second.pk, "c.txt")]
    delete_document(actor=member, document=document_at(first, "a.txt"))
    delete_document(actor=member, document=document_at(second, "c.txt"))
    assert [model.objects.count() for model in (Chunk, TermList, IndexedContent)] == [0, 0, 0]


def test_a_long_document_is_indexed_in_steps_and_read_in_order(member, monkeypatch):
    monkeypatch.setattr(keyword_index, "AT_ONCE_CHARACTERS", 100)
    monkeypatch.setattr(keyword_index, "CHUNKS_PER_JOB", 230)
    text = "\n".join(f"# Teil {n}\nEine Frist" for n in range(500))
    document = document_at(make_collection(member, {"long.md": text}), "long.md")
    scope = Scope.for_member(member)
    assert chunk_count(scope, document) == len(paths(member, "Frist", limit=600)) == 500
    assert [hit.heading for hit in chunks_of(scope, document, offset=498)] == ["Teil 498", "Teil 499"]


@pytest.mark.parametrize(
    "wrong",
    [{"mode": "fuzzy"}, {"query": " "}, {"query": "a" * 2001}, {"limit": 0}, {"filter": {"$xor": []}}],
)
def test_a_wrong_request_is_refused(member, wrong):
    with pytest.raises(Refusal):
        search(Scope.for_member(member), **{"query": "Frist", **wrong})


def test_the_files_of_the_extract_command_are_not_indexed(db):
    with private_tenant() as member:
        collection = make_collection(member, FILES)
        assert document_at(collection, "a.txt").content.state == "ready"
        assert not Chunk.objects.exists()

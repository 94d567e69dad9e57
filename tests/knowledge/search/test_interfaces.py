import io
import json

import pytest
from django.core.management import call_command
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

from knowledge.metadata.edits import set_user_metadata
from knowledge.search.pages_snippets import LENGTH, snippet
from knowledge.sharing import grant, restrict
from tests.support.browser import browsing
from tests.support.factories import document_at, make_collection, make_member
from tests.support.web import served, session_cookie, signed_in

FILES = {
    "lease.md": "# Mietvertrag\n\nDie Kündigungsfrist <b>beträgt</b> drei Monate.",
    "supply.md": "# Liefervertrag\n\nDie Frist endet im März.",
}


@pytest.fixture
def papers(member):
    collection = make_collection(member, FILES, name="papers")
    set_user_metadata(actor=member, document=document_at(collection, "lease.md"), values={"Rent": "1.200,50"})
    return collection


def test_rest_gives_hits_with_highlights_metadata_and_a_link_to_the_passage(member, papers):
    client, filter = signed_in(member), {"rent": {"$gt": 999}}
    assert len(client.get("/api/search/", {"q": "Frist"}).json()["results"]) == 2
    found = client.get(
        "/api/search/", {"q": "Frist", "collection": "papers", "filter": json.dumps(filter)}
    ).json()
    [hit] = found["results"]
    assert (found["mode"], bool(found["notice"])) == ("keyword", True)
    assert (hit["collection"], hit["path"], hit["metadata"]["Rent"]) == ("papers", "lease.md", "1.200,50")
    assert ["frist" in hit["text"][start:end].lower() for start, end in hit["highlights"]] == [True]
    assert "<mark" in client.get(hit["url"]).text

    def post(**body):
        return client.post("/api/search/", {"q": "Frist", **body}, content_type="application/json")

    assert post(collection="papers", filter=filter).json() == post(filter=json.dumps(filter)).json() == found
    for wrong, named in [
        ({"filter": {"rent": {"$over": 1}}}, "filter.rent.$over"),
        ({"filter": []}, "Expected an object"),
        ({"filters": filter}, "filters"),
        ({"mode": "fuzzy"}, "fuzzy"),
        ({"limit": 0}, "1"),
    ]:
        assert (post(**wrong).status_code, named in post(**wrong).text) == (400, True), wrong


def test_the_command_searches_as_the_operator_or_as_a_member(tenant, papers):
    reader = make_member(tenant)
    grant(actor=None, target=papers, holder=reader, role="reader")
    restrict(actor=None, target=document_at(papers, "lease.md"))

    def run(*more):
        out = io.StringIO()
        call_command(
            "search",
            "Frist",
            *more,
            tenant=tenant.slug,
            collection="papers",
            stdout=out,
            stderr=io.StringIO(),
        )
        return out.getvalue()

    assert "lease.md, page 1" in run()
    assert [
        hit["path"] for hit in json.loads(run("--format=json", "--user", reader.user.email))["results"]
    ] == ["supply.md"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, 300), st.integers(0, 300))
def test_a_snippet_is_a_short_stretch_of_the_text_with_its_highlight(before, after):
    text = "word " * before + "Frist" + " more" * after
    pieces = snippet(text, [(5 * before, 5 * before + 5)] * 2)
    shown = "".join(piece for piece, _ in pieces).strip("… ")
    assert [piece for piece, marked in pieces if marked] == ["Frist"]
    assert f" {shown} " in f" {text} "
    assert len(shown) <= LENGTH


@pytest.mark.django_db(transaction=True)
def test_a_member_searches_filters_and_opens_the_passage(member, papers):
    cookie = session_cookie(signed_in(member))
    with served() as url, browsing(url) as page:
        page.context.add_cookies([cookie | {"url": url}])
        page.goto("/knowledge/")
        page.get_by_role("link", name="Search", exact=True).click()
        expect(page.get_by_text("Find a passage")).to_be_visible()
        page.wait_for_load_state()
        page.fill("[name=q]", "Frist")
        page.press("[name=q]", "Enter")
        expect(page.locator(".hit mark")).to_have_count(2)
        expect(page.locator("#hits .notice.warn")).to_be_visible()

        page.click("[data-add-condition]")
        expect(page.locator("#keys [value=Rent]")).to_have_count(1)
        page.fill("[name=key]", "rent")
        page.select_option("[name=test]", "gt")
        for value, shown in [
            ("31.02.2025", "Condition 1:"),
            ("1.300", "No passage found"),
            ("999", "1 passage"),
        ]:
            page.fill("[name=value]", value)
            page.press("[name=value]", "Enter")
            expect(page.locator("#hits")).to_contain_text(shown)
        page.reload()
        expect(page.locator("[name=value]")).to_have_value("999")
        page.get_by_text("<b>beträgt</b>").click()
        expect(page.locator("#panel mark").last).to_contain_text("drei Monate")

import pytest

from jobs.work import RetryLater
from tenants.errors import Refusal
from tests.support.searxng import running_searxng
from workflows.editor.searxng import MOST_BYTES, WebHit, search_web, web_search_is_set


@pytest.fixture
def server(tenant):
    with running_searxng() as server:
        yield server


def test_a_search_is_one_request_and_the_query_stays_text(server):
    hits = search_web("!! Küche &format=rss\n!g :fr <3 a!b", limit=2, language="de")
    assert hits == [WebHit(f"Page {n}", f"{server.url}/page/{n}", f"Snippet {n}") for n in (1, 2)]
    query = "Küche &format=rss g fr 3 a!b"
    assert server.requests == [{"path": "/search", "q": query, "format": "json", "language": "de"}]


def test_results_without_a_web_link_and_repeated_ones_are_left_out(server):
    url = f"{server.url}/page/1"
    server.results = [{"url": "javascript:x"}, "text", {"url": url, "content": "a\x00" * 2000}, {"url": url}]
    assert search_web("a", limit=5) == [WebHit(url, url, "a" * 999 + "…")]


def test_json_switched_off_names_the_setting(server):
    server.formats = ["html"]
    with pytest.raises(Refusal, match=r"add “json” to search\.formats"):
        search_web("a", limit=5)


def test_failed_engines_are_not_taken_for_nothing_found(server):
    server.results = []
    assert search_web("a", limit=5) == []
    server.unresponsive = [["a", "timeout"]]
    with pytest.raises(RetryLater, match="did not answer"):
        search_web("a", limit=5)


def test_each_bad_reply_gets_its_reason_and_no_redirect_is_followed(server):
    cases = [
        (200, b"<html>", Refusal, "as SearXNG does"),
        (200, b"[]", Refusal, "as SearXNG does"),
        (302, b"", Refusal, "as SearXNG does"),
        (200, b" " * (MOST_BYTES + 1), Refusal, "larger than 2 MB"),
        (429, b"", RetryLater, "limiter"),
        (503, b"", RetryLater, "503"),
    ]
    for status, body, kind, words in cases:
        server.instead = status, body
        with pytest.raises(kind, match=words):
            search_web("a", limit=5)
    assert [request["path"] for request in server.requests] == ["/search"] * len(cases)


def test_the_sysadmin_sets_tests_and_removes_the_address(server, as_sysadmin):
    for bad in (server.url.replace("http", "ftp"), server.url.replace("//", "//me@"), f"{server.url}/?q=a"):
        assert "Write the address like" in as_sysadmin.submit("platform:web_search", address=bad)["__all__"]
    assert not as_sysadmin.submit("platform:web_search", address=f"{server.url}/search/", test="")
    assert "The web search answers. Results: 10." in as_sysadmin.read("platform:web_search")
    assert as_sysadmin.api("get", "platform/web-search/") == {"address": server.url}
    assert as_sysadmin.api("post", "platform/web-search/test/")["works"]
    as_sysadmin.api("patch", "platform/web-search/", address="")
    assert not web_search_is_set()
    with pytest.raises(Refusal, match="No web search is set up"):
        search_web("a", limit=5)

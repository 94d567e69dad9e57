import pytest
from playwright.sync_api import expect

from agents.profiles import add_profile
from tests.support.assistant import APPRENTICES, MANAGERS, QUESTION, citing, finish, verdicts
from tests.support.browser import ask, browsing, wait_for_answer
from tests.support.factories import drain
from tests.support.model_server import calls
from tests.support.web import aside, served, session_cookie, signed_in

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_citation_opens_its_passage_and_the_fold_shows_the_verdicts(member, rules, model_server):
    settings = {"agentic_search": True, "conversation_viewer": True}
    add_profile(actor=None, slug="ask", template="document-answers", all_collections=True, settings=settings)
    judged = {"hr/managers.md": ("suitable", MANAGERS), "hr/apprentices.md": ("excluded", APPRENTICES)}
    # These two run in threads here, since the test commits.
    searches = calls(("search_meaning", {"query": "leave"}), ("search_words", {"query": "managers"}))
    model_server.queue(searches, finish(*judged), verdicts(judged), citing("hr/managers.md"))
    cookie = session_cookie(signed_in(member))
    with served() as url, browsing(url) as page:
        page.context.add_cookies([{**cookie, "url": url}])
        page.goto("/")
        expect(page.get_by_text("admins can read your messages")).to_be_visible()
        turn = ask(page, QUESTION)
        aside(drain)
        wait_for_answer(page)
        turn.locator(".prose").get_by_role("link", name="1").click()
        expect(page.locator("#panel mark", has_text=MANAGERS)).to_be_visible()
        turn.get_by_text("How this answer was found").click()
        expect(turn.locator("li", has_text="Excluded").locator("blockquote")).to_have_text(APPRENTICES)

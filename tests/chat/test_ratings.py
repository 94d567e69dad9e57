"""Thumbs, comments and handed-in threads, and what an admin learns of them."""

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from agents.threads import delete_thread
from knowledge.models import Role
from knowledge.sharing import grant
from tests.guards.traces import tables_holding
from tests.support.admins import Visitor
from tests.support.assistant import QUESTION, RULES, Assistant, citing
from tests.support.browser import browsing, wait_for_answer
from tests.support.factories import drain, make_collection, make_member
from tests.support.web import aside, served, session_cookie, signed_in


@pytest.fixture
def rules(member):
    return make_collection(member, RULES)


@pytest.fixture
def admin(tenant):
    return make_member(tenant, admin=True)


def rate(member, answered, status=200, **body):
    return Visitor(member.user).api("post", f"answers/{answered.run.pk}/rating/", status, **body)


def opened(admin, chat):
    return signed_in(admin).get(reverse("admin:conversation", args=[chat.thread.pk]))


def test_an_admin_sees_counts_but_no_comment_and_no_thread(member, admin, rules):
    grant(actor=None, target=rules, holder=admin, role=Role.READER)
    chat, visitor = Assistant.of(member), Visitor(admin.user)
    first, second, _unrated = chat.ask(), chat.ask(), chat.ask()
    rate(member, first, thumb="up", comment="wombatpeak")
    assert rate(member, first, thumb="down") == {"thumb": "down", "comment": "wombatpeak", "handed_in": False}
    rate(member, second, thumb="up")
    (counts,) = (one for one in visitor.api("get", "admin/ratings/")["results"] if one["answers"])
    assert [counts[name] for name in ("answers", "up", "down", "handed_in")] == [3, 1, 1, 0]
    pages = visitor.read("admin:ratings") + visitor.read("admin:conversations")
    assert [text for text in ("wombatpeak", member.user.email) if text in pages] == []
    assert opened(admin, chat).status_code == 404
    delete_thread(thread=chat.thread)
    assert tables_holding("wombatpeak") == []


def test_a_thread_is_handed_in_up_to_its_answer_and_keeps_to_the_documents_rights(member, admin, rules):
    chat = Assistant.of(member)
    _first, second, third = chat.ask(), chat.ask("And apprentices?"), chat.ask("Leave at numbatcreek?")
    rate(member, second, thumb="down", comment="<b>25 is wrong", handed_in=True)
    rate(member, third, thumb="down", comment="numbatcreek")
    assert not any(text in opened(admin, chat).text for text in (QUESTION, "25 is wrong"))
    grant(actor=None, target=rules, holder=admin, role=Role.READER)
    page = opened(admin, chat).text
    assert [text in page for text in (QUESTION, "&lt;b&gt;25 is wrong", "numbatcreek")] == [True, True, False]
    assert [one.turns for one in signed_in(admin).get(reverse("admin:conversations")).context["page"]] == [2]
    rate(member, second, thumb="down", handed_in=False)
    assert opened(admin, chat).status_code == 404


def test_the_viewer_shows_comments_and_bad_ratings_are_refused(member, admin, rules):
    grant(actor=None, target=rules, holder=admin, role=Role.READER)
    chat = Assistant.of(member, conversation_viewer=True)
    answered = chat.send()
    rate(member, answered, 400, thumb="up")
    drain()
    for body in ({"thumb": None}, {"thumb": "left"}, {"thumb": "up", "comment": "x" * 2001}):
        rate(member, answered, 400, **body)
    rate(member, answered, thumb="up", comment="wombatpeak")
    assert "wombatpeak" in opened(admin, chat).text
    Visitor(member.user).api("delete", f"answers/{answered.run.pk}/rating/", 204)
    assert "wombatpeak" not in opened(admin, chat).text


@pytest.mark.django_db(transaction=True)
def test_an_answer_is_copied_asked_again_and_handed_in(member, admin, rules, model_server):
    grant(actor=None, target=rules, holder=admin, role=Role.READER)
    chat = Assistant.of(member)
    model_server.respond = lambda request: (
        citing("hr/managers.md")(request) if "Passages:" in request.text else QUESTION
    )
    chat.ask()
    cookies = [session_cookie(signed_in(one)) for one in (member, admin)]
    with served() as url, browsing(url, permissions=["clipboard-read", "clipboard-write"]) as page:
        page.context.add_cookies([{**cookies[0], "url": url}])
        page.goto(f"/threads/{chat.thread.pk}/")
        page.get_by_role("button", name="Copy answer").click()
        expect(page.get_by_text("The answer was copied.")).to_be_visible()
        assert page.evaluate("navigator.clipboard.readText()") == "32 days [1].\n\n[1] hr/managers.md"
        page.get_by_role("button", name="Ask again").click()
        turn = page.locator(".turn").nth(1)
        expect(turn.locator(".request")).to_have_text(QUESTION)
        expect(turn.get_by_label("Bad answer")).to_be_hidden()
        aside(drain)
        wait_for_answer(page)
        turn.locator(".prose a").click()
        expect(page.locator("#panel mark")).to_have_text("Managers get 32 days of leave.")
        turn.get_by_label("Bad answer").click()
        turn.get_by_label("What was good or wrong?").fill("It is 30 now.")
        turn.get_by_label("Hand in").check()
        turn.get_by_role("button", name="Save").click()
        expect(turn.get_by_text("Handed in")).to_be_visible()
        page.context.add_cookies([{**cookies[1], "url": url}])
        page.goto(reverse("admin:ratings"))
        page.get_by_role("link", name="1", exact=True).click()
        page.locator("td.when a").click()
        expect(page.get_by_text("It is 30 now.")).to_be_visible()

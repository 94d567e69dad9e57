"""A quarter's matches in a real browser."""

import pytest
from playwright.sync_api import expect

from jobs.worker_pool import worker_pool
from tests.support.asking import Chat
from tests.support.browser import ask, browsing, wait_for_answer
from tests.support.web import served, session_cookie, signed_in

pytestmark = pytest.mark.django_db(transaction=True)


def pairing(page, text):
    return page.locator(".pairings tbody tr", has_text=text)


def test_an_accountant_matches_a_quarter_from_the_chat_and_decides(member, quarter):
    thread, cookie = Chat.of(member).thread, session_cookie(signed_in(member))
    with (
        worker_pool({"cpu": 2, "model": 1}, private=True),
        served() as url,
        browsing(url, locale="de-DE") as page,
    ):
        page.context.add_cookies([{**cookie, "url": url}])
        page.goto(f"/threads/{thread.pk}/")
        ask(page, "Gleiche die Rechnungen mit dem Kontoauszug ab")
        wait_for_answer(page)
        expect(pairing(page, "RE-2026-1041")).to_contain_text("4.047,19 zu viel")
        page.get_by_role("link", name="Abgleich öffnen").click()

        expect(pairing(page, "S-344")).to_contain_text("7.616,00")
        pairing(page, "RE-2026-1188").get_by_role("button", name="Quellen").click()
        expect(page.locator(".match-sources .viewer")).to_have_count(2)
        page.locator(".match-sources").get_by_role("button", name="GS-2026-077").click()
        expect(page.locator(".match-sources .viewer-bar").first).to_contain_text("stahlhandel_gs77.pdf")
        expect(page.locator(".viewer-page.loaded")).to_be_visible()
        page.keyboard.press("Escape")

        pairing(page, "88213").get_by_role("checkbox").check()
        page.get_by_label("Zeilen durchsuchen").fill("miete")
        expect(page.locator(".pairings tbody tr")).to_have_count(2)
        pairing(page, "Miete").get_by_role("checkbox").check()
        page.get_by_role("button", name="Angehakte Zeilen zuordnen").click()
        expect(pairing(page, "Miete")).to_contain_text(member.user.email)
        pairing(page, "Miete").get_by_role("button", name="Rückgängig").click()
        expect(pairing(page, "Miete")).to_contain_text("Keine Rechnung passt")
        page.get_by_label("Zeilen durchsuchen").fill("")
        pairing(page, "A-310").get_by_role("button", name="Trennen").click()
        expect(pairing(page, "A-310")).to_have_count(2)

        page.goto("/tables/matches/new/")
        page.get_by_label("Rechnungspositionen mit Bestellungen").check()
        page.locator("[name=left]").select_option(label=f"{quarter.title} / rechnungen")
        page.locator("[name=right]").select_option(label=f"{quarter.title} / bestellungen")
        page.get_by_role("button", name="Abgleichen").click()
        expect(pairing(page, "67,90")).to_have_attribute("data-place", "differs")
        expect(pairing(page, "Quadratrohr")).to_have_attribute("data-place", "differs")
        page.get_by_role("button", name="Regel bearbeiten").click()
        page.locator("[name=amount-percent]").fill("8,7")
        page.get_by_role("button", name="Speichern").click()
        expect(pairing(page, "67,90")).to_have_attribute("data-place", "matched")

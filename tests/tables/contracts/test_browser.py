"""A contract's steps, an amended cell's two sources, its link and a reminder, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import browsing
from tests.support.factories import make_collection
from tests.support.web import served, session_cookie, signed_in
from tests.tables.contracts.conftest import NIMBUS


@pytest.mark.django_db(transaction=True)
def test_a_reviewer_follows_a_deadline_to_its_sources_and_changes_the_link(member, table, settings):
    settings.EMAIL_HOST, cookie = "127.0.0.1", session_cookie(signed_in(member))
    with served() as url, browsing(url) as page:
        page.context.add_cookies([{**cookie, "url": url}])
        page.goto(f"/tables/{table.pk}/")
        panel, rows = page.locator("#panel"), page.locator(".sheet tbody tr[data-row]")
        nimbus = rows.filter(has_text=NIMBUS)
        expect(rows).to_have_count(4)
        expect(nimbus.locator("s")).to_contain_text(["3 months", "EUR 250,000", "no"])
        nimbus.get_by_text("9/30/2027").click()
        expect(panel.locator(".evidence-steps")).to_contain_text("The current term ends on March 31, 2027.")
        panel.get_by_role("button", name="6 months before").click()
        expect(panel.locator(".is-viewed")).to_contain_text("is replaced by")
        panel.get_by_role("button", name=NIMBUS).click()
        expect(panel.locator(".is-viewed")).to_contain_text("at least three months")

        panel.get_by_text("Amendments (1)").click()
        panel.locator("[name=contract]").select_option("")
        panel.get_by_role("button", name="Change link").click()
        expect(rows).to_have_count(5)
        expect(nimbus).to_contain_text("12/31/2027")

        page.get_by_role("button", name="Menu of the column Last day for notice").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="Download as calendar").click()
        assert "DTSTART;VALUE=DATE:20270114" in download.value.path().read_text()
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Menu of the column Last day for notice").click()
        page.get_by_role("button", name="Remind by mail").click()
        panel.get_by_role("button", name="Save").click()
        expect(panel).to_contain_text("The reminder is on, 30 days ahead.")


@pytest.mark.django_db(transaction=True)
def test_the_panel_names_a_letter_that_may_change_the_contract(member, table):
    text = (
        "Dear Ms Brandt,\n\nNimbus Cloud Ltd and Brandt Metallbau GmbH agree on a longer notice period for "
        "the Master Services Agreement dated 15 March 2023."
    )
    make_collection(member, {"letter.txt": text}, name="mail")
    cookie = session_cookie(signed_in(member))
    with served() as url, browsing(url) as page:
        page.context.add_cookies([{**cookie, "url": url}])
        page.goto(f"/tables/{table.pk}/")
        nimbus = page.locator(".sheet tbody tr[data-row]").filter(has_text=NIMBUS)
        expect(nimbus).to_contain_text("uncertain")
        nimbus.get_by_text("9/30/2027").click()
        expect(page.locator("#panel .evidence-naming").get_by_role("link")).to_have_text("letter.txt")

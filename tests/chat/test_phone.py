"""The pages at a phone's width, in a real browser."""

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from tenants.audit import audit
from tests.support.browser import browsing
from tests.support.factories import make_member
from tests.support.web import served, session_cookie
from tests.tables.results.test_pages import FILES, Chat

WIDTH = 360


def fits(locator):
    box = locator.bounding_box()
    return box["x"] >= 0 and box["x"] + box["width"] <= WIDTH


@pytest.mark.django_db(transaction=True)
def test_on_a_phone_menus_and_the_audit_log_fit_and_back_closes_the_source(tenant, client):
    admin = make_member(tenant, admin=True)
    files = {"a.md": FILES["a.md"], "z.md": "# Notice\n\nThe office is closed on Friday."}
    chat = Chat(admin, client, files, files_per_answer=1).ask().ask("continue").ask("continue")
    audit(admin, "invitation.created", member="someone.with.a.very.long.address@a-long-company.example.com")
    cookie, thread = session_cookie(client), reverse("chat:thread", args=[chat.thread.pk])
    with served() as url, browsing(url, locale="de-DE", viewport={"width": WIDTH, "height": 740}) as page:
        page.context.add_cookies([{**cookie, "url": url}])
        page.goto("/admin/audit/")
        cells = page.locator(".audit tbody td").all()
        assert cells
        assert all(fits(cell) for cell in cells)

        page.goto(thread)
        for place in ("tools", "offers"):
            page.locator(f".sheet-{place} .menu summary:visible").last.click()
            assert fits(page.locator(".menu[open] .menu-items"))
            page.keyboard.press("Escape")

        panel, cell = page.locator("#panel"), page.locator(".sheet tbody td").first
        for close in (page.go_back, page.locator("[data-close-panel]").click, page.reload):
            cell.click()
            expect(panel).to_contain_text("a.md")
            close()
            expect(panel).to_be_hidden()
            page.wait_for_function("() => !history.state?.panel")
            assert page.url == url + thread
        page.go_back()
        expect(page.locator(".audit")).to_be_visible()

        # The search page keeps its own history, and must not lose its place.
        page.goto(reverse("search:page"))
        page.fill("main [name=q]", "Cable")
        page.keyboard.press("Enter")
        page.locator("[data-passage]").first.click()
        expect(panel).to_be_visible()
        page.evaluate("() => { window.samePage = true }")
        page.go_back()
        expect(panel).to_be_hidden()
        assert page.evaluate("() => window.samePage")

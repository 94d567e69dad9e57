"""The table in a real browser, against the real processes."""

import re
from decimal import Decimal

from playwright.sync_api import expect

from ops.demo.samples import generate_invoice
from tests.support.browser import ask, browsing, sign_in, wait_for_answer
from tests.support.stack import Stack

EMAIL, PASSWORD = "someone@example.com", "a password for tests"
SET_UP = """
from agents.blueprints import enable_blueprint
from agents.profiles import add_profile
from knowledge.imports import import_files
from knowledge.sharing import create_collection
from tenants.isolation import in_tenant
from tenants.people import add_member, add_user
from administration.tenants import add_tenant

tenant = add_tenant(slug="acme")
with in_tenant(tenant.pk):
    member = add_member(actor=None, tenant=tenant, user=add_user(email={email!r}, password={password!r}))
    collection = create_collection(actor=member, title="Belege", name="belege")
    import_files(actor=member, collection=collection, files=[("2025/r.pdf", lambda: open({path!r}, "rb"))])
    enable_blueprint(actor=None, name="knowledge-extraction")
    add_profile(actor=None, slug="tables", template="document-tables", collections=[collection])
"""


def german(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


def test_a_user_sorts_filters_checks_corrects_and_exports_a_table(tmp_path):
    sample = generate_invoice(lines=60, layout="grid")
    amounts = [Decimal(row["amount"]) for row in sample.rows]
    with Stack(tmp_path / "home") as stack:
        stack.python(SET_UP.format(email=EMAIL, password=PASSWORD, path=str(sample.write(tmp_path))))
        stack.serve()
        clipboard = ["clipboard-read", "clipboard-write"]
        # The 400 is that of the refused "12.5".
        with browsing(stack.url, locale="de-DE", permissions=clipboard, expected="status of 400") as page:
            sign_in(page, EMAIL, PASSWORD)
            page.goto("/knowledge/")
            page.goto("/")
            ask(page, "Alle Rechnungspositionen mit Bezeichnung, Menge und Betrag")
            wait_for_answer(page)
            rows, total, panel = (
                page.locator(".sheet tbody tr"),
                page.locator("[data-sum]").last,
                page.locator("#panel"),
            )
            expect(rows).to_have_count(60)
            expect(total).to_contain_text(german(sum(amounts)))

            rows.last.locator("td").nth(2).click()
            expect(panel).to_contain_text(f"Seite {sample.rows[-1]['page']} von")
            expect(panel.locator(".viewer-page.loaded .viewer-mark")).to_be_in_viewport()

            page.keyboard.press("F2")
            page.fill(".sheet-editor input", "12.5")
            page.keyboard.press("Enter")
            expect(page.locator(".sheet-editor")).to_contain_text("ist keine Zahl")
            page.fill(".sheet-editor input", "987.654,32")
            page.keyboard.press("Enter")
            expect(total).to_contain_text(german(sum(amounts[:-1]) + Decimal("987654.32")))
            expect(panel).to_contain_text(f"Korrigiert von {EMAIL}")

            for order in ("ascending", "descending"):
                page.click("[data-sort='2']")
                expect(page.locator(f"[aria-sort={order}]")).to_be_visible()
            expect(rows.first).to_contain_text("987.654,32")
            panel.get_by_text("Rückgängig").click()
            expect(rows.first).to_contain_text(german(max(amounts)))

            page.click("[data-new-row]")
            page.fill("[name=value-0]", "=Fracht")
            page.fill("[name=value-2]", "7,50")
            page.keyboard.press("Enter")
            expect(panel).to_contain_text(f"Hinzugefügt von {EMAIL}")
            page.keyboard.press("Control+C")
            assert page.evaluate("() => navigator.clipboard.readText()") == "'=Fracht"

            page.fill(".sheet [name=q]", "=fracht")
            expect(rows).to_have_count(1)
            expect(total).to_have_text(re.compile("^7,50 "))
            page.click("[data-copy]")
            expect(page.locator("#toasts")).to_contain_text("Zeilen: 1")
            assert "\n'=Fracht\t\t7,50\t" in page.evaluate("() => navigator.clipboard.readText()")

            page.click(".sheet summary[title=Herunterladen]")
            with page.expect_download() as download:
                page.get_by_role("link", name="CSV").click()
            lines = download.value.path().read_text("utf-8-sig").splitlines()
            titles = ["Bezeichnung", "Menge", "Menge (gezählt)", "Betrag", "Betrag (gezählt)"]
            assert (len(lines), lines[0].split(";")[:5]) == (62, titles)

"""From a template to a table with columns of one's own, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import browsing
from tests.support.factories import drain, make_collection
from tests.support.web import aside, served, session_cookie, signed_in
from tests.tables.columns.test_templates import QUARTER


@pytest.mark.django_db(transaction=True)
def test_an_editor_makes_a_table_from_a_template_tries_and_adds_columns_and_saves_them(member):
    paths = [*QUARTER.glob("rechnungen/2026-10/*"), *QUARTER.glob("bank/*")]
    make_collection(member, {str(path.relative_to(QUARTER)): path.read_bytes() for path in paths})
    cookie = session_cookie(signed_in(member))
    with served() as url, browsing(url, expected="400") as page:
        page.context.add_cookies([{**cookie, "url": url}])
        panel, sheet = page.locator("#panel"), page.locator(".sheet")

        def press(name, within=panel):
            within.get_by_role("button", name=name, exact=True).click()

        page.goto("/tables/")
        page.get_by_role("link", name="New table").click()
        page.get_by_role("link", name="Invoice lines").click()
        page.get_by_text("Only some folders").click()
        page.get_by_label("rechnungen", exact=True).check()
        expect(page.locator("[name=collection]")).not_to_be_checked()
        page.fill("[name='10-name']", "Tax")
        page.select_option("[name='10-kind']", "formula")
        page.fill("[name='10-formula']", "Net amount * VAT rate")
        press("Create table", page)
        expect(page.get_by_role("alert")).to_contain_text("Write [VAT rate]%")
        page.fill("[name='10-formula']", "Net amount * VAT rate%")
        press("Create table", page)
        expect(sheet).to_be_visible()
        aside(drain)
        expect(sheet).to_contain_text("1,683.39")

        sheet.locator("tbody").get_by_text("58.90").click()
        expect(panel).to_contain_text("= 310.00 EUR * 19%")
        press("310.00 EUR")
        expect(panel.locator("h2").first).to_have_text("Net amount")

        press("Column", page)
        panel.get_by_label("Name", exact=True).fill("Goods")
        panel.get_by_label("Type").select_option("choice")
        panel.get_by_label("Choices").fill("Toner\nKaffee\nStahlblech")
        panel.get_by_label("Position").select_option("2")
        press("Try on five rows")
        expect(panel).to_contain_text("Being read")
        aside(drain)
        expect(panel.locator(".trial td b")).to_have_text(["–", "Toner", "Stahlblech", "–", "–"])
        press("Save")
        expect(panel).to_contain_text("The column is being read")
        aside(drain)
        expect(sheet.locator("tbody").get_by_text("Kaffee", exact=True)).to_be_visible()

        press("Menu of the column Goods", sheet)
        expect(sheet.locator(".column-about:visible")).to_contain_text("Toner, Kaffee, Stahlblech")
        press("Edit column", sheet)
        press("Remove")
        press("Remove", page.locator("#confirm"))
        expect(sheet.locator("thead")).not_to_contain_text("Goods")

        press("Menu of the column Tax", sheet)
        press("Edit column", sheet)
        panel.locator("[name=formula]").fill("7% * ")
        press("Net amount")
        press("Try on five rows")
        expect(panel.locator(".differs").first).to_contain_text("7% * 90.00 EUR")

        page.get_by_label("Actions for this table").click()
        press("Save as template", page)
        panel.get_by_label("Title").fill("Lines with tax")
        press("Save")
        panel.get_by_role("link", name="New table").click()
        expect(page.locator("[name='10-formula']")).to_have_value("[Net amount] * [VAT rate]%")
        press("Remove the template Lines with tax", page)
        press("Remove", page.locator("#confirm"))
        expect(page.locator(".template-cards li")).to_have_count(5)

import pytest
from playwright.sync_api import expect

from tests.support.asking import invoice
from tests.support.grid import Team, row

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_chart_beside_the_table_follows_a_colleagues_rejection(member):
    files = {f"{month}.md": invoice(*["Cable"] * month, date=f"2025-0{month}-05") for month in (1, 2, 3)}
    with Team(member, files).browsers("owner", "reader") as (anna, ben):
        ben.get_by_role("button", name="Ask", exact=True).click()
        ben.get_by_role("button", name="Sum per month").click()
        expect(ben.locator(".chart-lines circle")).to_have_count(3)
        ben.get_by_label("Question or SQL").fill("sum per vendor")
        ben.keyboard.press("Enter")
        expect(ben.locator(".chart-bars .number")).to_have_text("60.00")
        row(anna, 0).get_by_role("checkbox").click()
        anna.locator(".sheet-selected").get_by_role("button", name="Reject").click()
        anna.locator("dialog[open] .primary").click()
        expect(ben.locator(".chart-bars .number")).to_have_text("50.00")
        with ben.expect_download() as download:
            ben.locator(".ask-answer").get_by_role("button", name="CSV").click()
        assert download.value.path().read_text().splitlines()[1] == "Acme GmbH,EUR,50.00"

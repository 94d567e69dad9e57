import pytest
from django.urls import reverse
from playwright.sync_api import expect

from tests.support.asking import Chat
from tests.support.grid import Team
from tests.tables.remarks.test_remarks import invoice_files

pytestmark = pytest.mark.django_db(transaction=True)


def test_remarks_are_decided_beside_a_saved_table_and_in_the_chat(member):
    team = Team(member, invoice_files(), "List all invoices with seller, number, date and net amount")
    chat = Chat.of(member)
    chat.ask("Find duplicates")
    with team.browsers("owner", "reader") as (anna, ben):
        for page in (anna, ben):
            expect(page.locator("[data-sum]")).to_have_text("19,521.00 EUR")
            page.get_by_role("button", name="4 open remarks").click()
        anna.locator("[data-remark=repeated]").get_by_role("button", name="Dismiss").click()
        expect(ben.locator("[data-sum]")).to_have_text("22,922.00 EUR")
        expect(ben.locator("[data-remark=repeated]")).to_contain_text("Both count.")
        expect(ben.locator(".remarks button")).to_have_count(0)
        anna.get_by_role("button", name="Reopen").last.click()
        expect(anna.locator("[data-sum]")).to_have_text("19,521.00 EUR")
        ben.get_by_role("button", name="History").click()
        expect(ben.locator(".table-history li")).to_contain_text(["Reopened the remark", "Count both"])

        anna.goto(reverse("chat:thread", args=[chat.thread.pk]))
        anna.locator("[data-remark=down_payment]").get_by_role("button", name="Dismiss").click()
        expect(anna.locator("[data-remark=down_payment]")).to_contain_text("Dismissed by")
        expect(anna.locator("[data-sum]").last).to_have_text("29,160.79 EUR")

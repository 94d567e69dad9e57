"""Two people with one cell's panel open, in a real browser."""

from playwright.sync_api import expect

from ops.demo.samples import generate_invoice
from tests.support.browser import ask, browsing, sign_in, wait_for_answer
from tests.support.stack import Stack
from tests.tables.results.test_browser import EMAIL, PASSWORD, SET_UP

OTHER = "other@example.com"
CORRECTS_FIRST = """
from agents.models import Message
from extraction.pipeline.visible_rows import findings_of
from knowledge.models import Collection, Role
from knowledge.scope import Scope
from knowledge.sharing import set_role
from tables.results.access import open_table
from tables.results.edit_actions import correct_cell
from tables.results.loader import table_of
from tables.results.locales import browser_formats
from tables.saving import save_answer
from tenants.isolation import in_tenant
from tenants.models import Member
from tenants.people import add_member, add_user

owner = Member.objects.get()
with in_tenant(owner.tenant_id):
    other = add_member(actor=None, tenant=owner.tenant, user=add_user(email={email!r}, password={password!r}))
    set_role(Collection.objects.get(name="belege"), other, Role.READER)
    findings = findings_of(Message.objects.get().run_id, Scope.for_member(owner), so_far=True)
    table = save_answer(actor=owner, findings=findings, title="Lines")
    table.grants.create(member=other, role="reviewer")
    findings = open_table(other, table.pk).findings
    cell = dict(row=table_of(findings).rows[0], column=findings.plan.columns[0])
    correct_cell(actor=other, findings=findings, **cell, text="Their words", formats=browser_formats())
"""


def test_a_reviewer_chooses_between_two_values_checks_comments_and_sees_the_history(tmp_path):
    sample = generate_invoice(lines=5, layout="grid")
    with Stack(tmp_path / "home") as stack:
        stack.python(SET_UP.format(email=EMAIL, password=PASSWORD, path=str(sample.write(tmp_path))))
        stack.serve()
        with browsing(stack.url) as page:
            sign_in(page, EMAIL, PASSWORD)
            ask(page, "List every line item with description, quantity and amount")
            wait_for_answer(page)
            page.locator(".sheet tbody .value").first.click()
            panel = page.locator("#panel")

            def press(name):
                panel.get_by_role("button", name=name, exact=True).click()

            def correct(text):
                press("Correct")
                page.fill("#cell-value", text)

            panel.get_by_text("How this layout was read").click()
            expect(panel.locator(".fold[open] dd").last).to_be_in_viewport()

            correct("My words")
            stack.python(CORRECTS_FIRST.format(email=OTHER, password=PASSWORD))
            press("Save")
            expect(panel.get_by_role("alert")).to_contain_text(
                f"{OTHER}: Corrected “description” to Their words"
            )
            press("Save my value: My words")
            expect(panel.locator(".evidence-value")).to_contain_text("My words")

            page.fill("#row-reason", "As ordered")
            press("Mark as checked")
            expect(panel.locator("[data-row-state]")).to_have_text("checked")
            expect(panel).to_contain_text("As ordered")
            panel.get_by_text("Comments").click()
            page.fill("[name=comment]", "Is <b>this</b> right?")
            press("Add comment")
            expect(panel.locator("[data-comments] li")).to_contain_text("Is <b>this</b> right?")

            correct("Last words")
            press("Save")
            expect(panel.locator(".evidence-reopened tr").last).to_have_text("descriptionMy wordsLast words")
            panel.locator("[data-history] summary").click()
            expect(panel.locator("[data-history] li")).to_have_count(6)

            page.goto("/tables/1/")
            page.get_by_role("button", name="History").click()
            expect(panel.locator("li")).to_have_count(5)

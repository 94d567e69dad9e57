"""The demo's two workflows in a browser, with each job run when the test chooses."""

import re

import pytest
from playwright.sync_api import expect

from ops.demo.tenant import USER
from ops.demo.workflows import SAMPLES, add_workflows
from tests.support.browser import ask, browsing, drop, wait_for_answer
from tests.support.factories import drain, make_member, step
from tests.support.model_server import unauthorized
from tests.support.web import aside, served, session_cookie, signed_in
from tests.support.workflows import item_in, quoting

pytestmark = pytest.mark.django_db(transaction=True)
CANTEENS = ["Harbour Works", "Head Office", "Research Campus", "Werk Süd"]


def scripted(request):
    if request.schema_name:
        return {"questions": [{"question": one} for one in re.findall(r"^\d\. .*", request.text, re.M)]}
    return f"About “{item_in(request)}”: {quoting(request).lstrip('# ')}"


def test_both_templates_run_in_the_demo_from_a_message_to_their_report(tenant, model_server):
    client = signed_in(make_member(tenant, email=USER.email))
    add_workflows(tenant)
    drain()
    model_server.respond = scripted
    with served() as url, browsing(url) as page:
        page.context.add_cookies([{**session_cookie(client), "url": url}])
        answer_for_each_canteen(page, model_server)
        answer_the_questionnaire(page)


def answer_for_each_canteen(page, model_server):
    page.goto("/?profile=canteens")
    turn = ask(page, "What is vegetarian on Friday?")
    items = turn.locator(".workflow-items > li")
    expect(items.locator(".badge")).to_have_text(["Running"] * 3 + ["Not started"])
    aside(step)
    items.first.locator("summary").click()
    expect(items.first).to_contain_text("About “Harbour Works”")
    model_server.queue(unauthorized())
    aside(step)
    expect(items.locator(".badge")).to_have_text(["Done", "Failed", "Running", "Running"])
    expect(items.first.get_by_role("link", name="Harbour Works/menu.md")).to_be_visible()
    aside(drain)
    wait_for_answer(page)
    report = turn.locator("[data-outcome]")
    expect(report).to_contain_text("No answer:")

    items.get_by_role("button", name="Retry").click()
    expect(items.locator(".badge")).to_have_text(["Done", "Running", "Done", "Done"])
    aside(drain)
    expect(report).to_contain_text("About “Head Office”")
    expect(report.locator("h2")).to_have_text(CANTEENS)
    report.locator("a.citation").last.click()
    expect(page.locator("#panel-body")).to_contain_text("Kaiserschmarrn")


def answer_the_questionnaire(page):
    page.goto("/?profile=questionnaire")
    drop(page, SAMPLES / "questionnaires" / "supplier-questionnaire.md")
    expect(page.locator("[data-attached] li")).to_have_count(1)
    turn = ask(page, "Please answer this.")
    aside(drain)
    expect(turn.locator(".workflow-items .badge")).to_have_text(["Done"] * 7)
    expect(turn.get_by_role("link", name="Open the review")).to_be_visible()
    page.locator("[data-stop]").click()
    expect(page.locator("#confirm")).to_contain_text("Its review ends")
    page.keyboard.press("Escape")
    turn.get_by_role("link", name="Open the review").click()
    type_before_the_field_has_come(page)
    page.get_by_role("button", name="Confirm and continue").click()
    expect(turn).to_be_visible()
    aside(drain)
    wait_for_answer(page)
    headings = turn.locator("[data-outcome] h2")
    expect(headings).to_have_count(7)
    expect(headings.last).to_have_text("7. Do you have cyber insurance?")
    with page.expect_download() as download:
        turn.get_by_role("link", name=re.compile("DOCX|Word")).click()
    assert download.value.suggested_filename.endswith(".docx")


def type_before_the_field_has_come(page):
    held = []
    page.route("**/*?form=*", lambda route: held.append(route))
    page.wait_for_load_state()
    cards = page.locator(".review-answer")
    with page.expect_request("**/*?form=edit"):
        cards.first.locator('[data-key="e"]').click()
    page.keyboard.type("jx")
    expect(cards.first.locator('[data-key="e"]')).to_be_focused()
    [route] = held
    route.continue_()
    page.unroute("**/*?form=*")
    cards.first.locator("[data-cancel]").click()
    expect(cards.locator("textarea")).to_have_count(0)

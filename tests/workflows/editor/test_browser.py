"""Building and trying a workflow with a loop, in a browser that fails on any policy breach."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import browsing
from tests.support.factories import drain, make_collection
from tests.support.web import aside, served, session_cookie


@pytest.mark.django_db(transaction=True)
def test_an_admin_builds_a_loop_tries_it_and_saves_it(admin, as_admin, editor, model_server):
    make_collection(admin, {"North/menu.md": "Lentil soup", "South/menu.md": "Plum cake"})
    model_server.respond = lambda request: "Soup today" if "Lentil" in request.text else "Cake today"
    cookie = session_cookie(as_admin)

    with served() as url, browsing(url, expected="ERR_INTERNET_DISCONNECTED") as page:

        def button(name):
            return page.get_by_role("button", name=name)

        page.context.add_cookies([{**cookie, "url": url}])
        page.goto(editor.url)
        button("Loop Repeats").click()
        page.get_by_label("Parallelism").fill("11")
        expect(page.get_by_text("“Parallelism” can be at most 10")).to_be_visible()
        page.get_by_label("Parallelism").fill("2")
        button("AI step A model").click()
        page.get_by_label("Prompt").fill("What is served in ")
        button("The folder's name").click()
        page.keyboard.type("?")
        page.get_by_text("Add a step").click()
        button("Report Assembles").click()
        button("Move “Report” up").press("Enter")
        expect(button("Move “Report” up")).to_be_disabled()
        expect(button("Move “Report” up")).to_be_focused()
        button("Move “Report” down").press("Enter")
        expect(button("Move “Report” down")).to_be_disabled()

        with page.expect_event("dialog") as warning:
            page.evaluate("setTimeout(() => location.reload())")
        assert warning.value.type == "beforeunload"
        warning.value.dismiss()

        button("Try").click()
        page.get_by_role("textbox", name="Message").fill("What is on today?")
        button("Start the run").click()
        with page.expect_popup() as opened:
            page.get_by_role("link", name="Watch it in a new tab").click()
        aside(drain)
        expect(opened.value.locator(".turn")).to_contain_text("Soup today")
        expect(opened.value.locator(".turn")).to_contain_text("Cake today")
        opened.value.close()
        button("Close").click()

        page.context.set_offline(True)
        page.get_by_role("textbox", name="Heading").fill("Menus")
        button("Save").click()
        expect(page.get_by_text("What you entered is still here")).to_be_visible()
        page.context.set_offline(False)
        button("Save").click()
        expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
        expect(page.get_by_text("Unsaved changes")).to_be_hidden()

    loop, report = editor.stored().steps
    assert (loop.parallelism, loop.steps[0].prompt, report.heading) == (
        2,
        "What is served in {{item}}?",
        "Menus",
    )

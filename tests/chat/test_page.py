"""The chat's scripts, in a browser, with each job run when the test chooses."""

import pytest
from playwright.sync_api import expect

from jobs.events import emit
from jobs.models import Event
from jobs.runs import locked
from tests.support.browser import ask, browsing, drop, wait_for_answer
from tests.support.factories import drain, step
from tests.support.web import aside, session_cookie

pytestmark = pytest.mark.django_db(transaction=True)
KEEP_SOCKETS = """
window.WebSocket = class extends WebSocket {
  constructor(url) { super(url); window.latestSocket = this; }
}
"""


@pytest.fixture
def page(url, client, profile):
    with browsing(url) as page:
        page.context.add_cookies([{**session_cookie(client), "url": url}])
        page.add_init_script(KEEP_SOCKETS)
        page.goto("/")
        yield page


def test_an_answer_is_followed_across_a_dropped_socket_and_a_reload_then_continued_and_stopped(page):
    turn = ask(page, "**look** <img src=x>")
    steps = turn.locator(".steps li")
    aside(step)
    expect(steps).to_have_text(["a.txt"])
    page.evaluate("latestSocket.close()")
    aside(step)
    expect(steps).to_have_text(["a.txt", "b.txt"])
    page.reload()
    expect(steps).to_have_text(["a.txt", "b.txt"])
    aside(drain)
    wait_for_answer(page)
    expect(steps).to_have_text(["a.txt", "b.txt", "c.txt"])
    expect(steps.first).to_be_hidden()
    expect(turn.locator(".prose")).to_have_text("You asked: look <img src=x>")

    turn.get_by_role("button", name="3 seen").dblclick()
    expect(page.locator(".request")).to_have_text(["**look** <img src=x>", "continue"])
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_text("This answer was stopped")).to_be_visible()

    page.get_by_label("Actions for this thread").click()
    page.get_by_role("button", name="Rename").click()
    page.keyboard.type("Cables\n")
    expect(page.locator("#thread-list a")).to_have_text(["Cables"])
    page.get_by_label("Actions for this thread").click()
    page.get_by_role("button", name="Delete").click()
    page.locator("#confirm").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("Your threads will appear here.")).to_be_visible()


def test_a_long_list_of_steps_keeps_its_end_while_it_grows_and_is_whole_afterwards(page):
    turn = ask(page, "look")
    steps = turn.locator(".steps li")
    aside(step)
    expect(steps).to_have_text(["a.txt"])

    def repeat_the_first_step():
        first = Event.objects.filter(data__has_key="document").latest("pk")
        with locked(first.run_id) as run:
            for _ in range(300):
                emit(run, first.kind, **first.data)

    aside(repeat_the_first_step)
    expect(steps).to_have_count(300)
    aside(drain)
    wait_for_answer(page)
    turn.locator(".steps summary").click()
    expect(steps).to_have_count(303)


def test_a_message_is_composed_from_an_example_a_completion_and_a_dropped_folder(page, tmp_path):
    for path in ("notes/2025/one.txt", "notes/two.txt", "notes/.hidden"):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text("The same text.")
    box = page.get_by_role("textbox", name="Message")
    page.get_by_role("button", name="Look at everything").click()
    page.keyboard.type(" in #PA\n")
    expect(box).to_have_value("Look at everything in #papers ")

    drop(page, tmp_path / "notes")
    expect(page.locator("[data-attached] li")).to_have_count(2)
    page.get_by_label("Remove notes/two.txt").click()
    box.press("Enter")
    expect(page.locator(".request .chips li")).to_have_text(["notes/2025/one.txt"])
    aside(drain)
    expect(page.get_by_role("button", name="4 seen")).to_be_visible()

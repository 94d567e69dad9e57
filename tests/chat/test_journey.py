"""The main job from end to end: a browser, the real server and workers, and a slow scripted model."""

import re
import threading
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.support.asking import BILLED_LINES, invoices, scripted
from tests.support.browser import ask, browsing, sign_in, wait_for_answer
from tests.support.model_server import ModelServer
from tests.support.stack import Stack

SET_UP = """
from agents.blueprints import enable_blueprint
from agents.profiles import add_profile
from tenants.isolation import in_tenant
from tenants.people import add_member, add_user
from administration.tenants import add_tenant

tenant = add_tenant(slug="acme")
add_member(actor=None, tenant=tenant, user=add_user(email="user@example.com", password="a long password"))
with in_tenant(tenant.pk):
    enable_blueprint(actor=None, name="knowledge-extraction")
    add_profile(actor=None, slug="tables", template="document-tables", all_collections=True)
"""
FINISHED = re.compile(r"of 6 · 0\d\.md: 2 rows")


@pytest.mark.slow
def test_a_user_uploads_asks_reloads_in_mid_run_and_gets_the_whole_table(tmp_path):
    folder = tmp_path / "invoices"
    folder.mkdir()
    for name, text in invoices(6, rows=2).items():
        (folder / name).write_text(text)
    reply, go_on = scripted(), threading.Event()

    def slow_for_the_last_three(request):
        if request.text.startswith("You read a document") and re.search("Part [456]a", request.text):
            go_on.wait(150)
        return reply(request)

    with ExitStack() as running:
        model = running.enter_context(ModelServer(respond=slow_for_the_last_three))
        environment = {"AUSLESE_MODEL": "scripted", "OPENAI_BASE_URL": model.url}
        stack = running.enter_context(Stack(tmp_path / "home", env=environment))
        running.callback(go_on.set)
        stack.python(SET_UP)
        page = running.enter_context(browsing(stack.serve().url))

        sign_in(page, "user@example.com", "a long password")
        upload(page, folder)
        page.get_by_role("link", name="Chat").click()
        turn = ask(page, BILLED_LINES)
        finished = turn.locator(".steps li").filter(has_text=FINISHED)
        rows = turn.locator(".result tbody tr")
        expect(finished).to_have_count(3)
        expect(rows).to_have_count(6)
        steps = turn.locator(".steps li").all_inner_texts()

        page.reload()
        expect(turn.locator(".steps li")).to_have_text(steps)
        expect(rows).to_have_count(6)
        go_on.set()
        wait_for_answer(page)
        expect(finished).to_have_count(6)
        parts = [f"Part {number}{letter}" for number in range(1, 7) for letter in "ab"]
        expect(rows).to_have_text([re.compile(part) for part in parts])
        assert "Traceback" not in stack.logs()
        assert '"frames":' not in stack.logs()


def upload(page, folder):
    page.get_by_role("link", name="Knowledge").click()
    page.wait_for_load_state()
    page.get_by_role("button", name="New collection").click()
    page.keyboard.type("Papers\n")
    page.wait_for_url("**/collections/papers/")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Upload a folder").click()
    chooser.value.set_files(folder)
    expect(page.get_by_text("6 of 6 uploaded")).to_be_visible()
    page.get_by_role("link", name="invoices").click()
    expect(page.locator(".entry-state")).to_have_text(["Ready"] * 6)

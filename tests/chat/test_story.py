"""The platform's whole story in a browser, with markup wherever a person or a model can put it."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import Error, expect

from knowledge.models import Role
from knowledge.sharing import grant
from tenants.people import add_group, add_user, join_group
from tests.support.asking import LINES, invoice, scripted
from tests.support.browser import ask, browsing, sign_in, wait_for_answer
from tests.support.factories import PASSWORD, drain, make_collection, make_member
from tests.support.model_server import ModelServer
from tests.support.web import aside

NAME = "<img src=x onerror=alert(1)>.md"
CELL = "<b onclick=alert(2)>Cable</b>"


@pytest.fixture
def outside():
    """Stands for any other site, and notes what it is asked for."""

    class Noting(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_response(204)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Noting) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def showy_model(outside, monkeypatch):
    """It reads invoices, and answers a greeting with images and a script."""
    reply = scripted()
    markup = f"Hello ![a]({outside.url}/a.png) <img src='{outside.url}/b.png'><script>alert(3)</script>"
    with ModelServer(
        respond=lambda asked: markup if "Good morning" in asked.text else reply(asked)
    ) as server:
        monkeypatch.setenv("AUSLESE_MODEL", "scripted")
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield


@pytest.fixture
def company(tenant):
    owner, anna, ben = (make_member(tenant, email=f"{one}@example.com") for one in ("owner", "anna", "ben"))
    make_member(tenant, admin=True, email="admin@example.com")
    add_user(email="sysadmin@example.com", password=PASSWORD, sysadmin=True)
    files = {f"open/{NAME}": invoice(CELL), "board/bonus.md": invoice("Yacht")}
    papers = make_collection(owner, files, name="papers")
    join_group(actor=None, group=add_group(actor=None, name="Board"), member=anna)
    for reader in (anna, ben):
        grant(actor=owner, target=papers, holder=reader, role=Role.READER)


def become(page, name):
    page.goto("about:blank")
    page.context.clear_cookies()
    sign_in(page, f"{name}@example.com", PASSWORD)


def choose(page, entry, action):
    page.get_by_label(f"Actions for {entry}", exact=True).click()
    page.locator(".menu[open]").get_by_role("button", name=action, exact=True).click()
    return page.locator("#panel-body")


def answered(page, text):
    turn = ask(page, text)
    aside(drain)
    wait_for_answer(page)
    return turn


@pytest.mark.django_db(transaction=True)
@pytest.mark.usefixtures("company", "showy_model")
def test_admins_set_up_a_profile_and_a_restriction_and_two_users_get_different_tables(
    tenant, url, outside, tmp_path
):
    with browsing(url) as page:
        alerts = []
        page.context.on("dialog", lambda dialog: (alerts.append(dialog.message), dialog.dismiss()))
        sysadmin_enables_the_blueprint(page, tenant)
        admin_becomes_an_owner_and_creates_a_profile(page)
        admin_restricts_a_folder(page)

        become(page, "anna")
        rows = answered(page, LINES).locator(".result tbody tr")
        expect(rows).to_contain_text(["Yacht", CELL])
        become(page, "ben")
        rows = answered(page, LINES).locator(".result tbody tr")
        expect(rows).to_have_count(1)
        expect(rows).to_contain_text(CELL)
        expect(page.locator(".result")).to_contain_text(NAME)
        assert "yacht" not in page.content().lower()
        assert "bonus" not in page.content()
        expect(answered(page, "Good morning").locator(".prose")).to_contain_text("<script>alert(3)</script>")
        expect(page.locator("main :is(img, script, [onclick])")).to_have_count(0)

        become(page, "owner")
        owner_arranges_files(page, tmp_path)
        uploaded_pages_never_run(page, outside, tmp_path)
        assert (alerts, outside.asked) == ([], [])
        # The browser could have reached it.
        page.goto("about:blank")
        with pytest.raises(Error, match="ERR_ABORTED"):
            page.goto(f"{outside.url}/reachable")
        assert outside.asked == ["/reachable"]


def sysadmin_enables_the_blueprint(page, tenant):
    page.goto("/accounts/login/?next=/admin/platform/")
    page.fill("[name=login]", "sysadmin@example.com")
    page.fill("[name=password]", PASSWORD)
    page.press("[name=password]", "Enter")
    page.get_by_role("link", name="Tenants").first.click()
    page.get_by_role("link", name=tenant.name, exact=True).click()
    blueprint = page.locator("[name=blueprints][value=knowledge-extraction]")
    expect(blueprint).not_to_be_checked()
    blueprint.check()
    save(page, "Save")


def save(page, button):
    with page.expect_navigation():
        page.get_by_role("button", name=button, exact=True).click()


def admin_becomes_an_owner_and_creates_a_profile(page):
    become(page, "admin")
    page.get_by_role("link", name="Admin", exact=True).click()
    page.get_by_role("link", name="Grants").first.click()
    page.get_by_role("link", name="Appoint an owner").click()
    page.select_option("[name=holder]", label="admin@example.com")
    save(page, "Appoint an owner")
    page.get_by_role("link", name="Blueprints").first.click()
    page.get_by_role("link", name="Document tables").click()
    page.locator("[name=collections]").check()
    save(page, "Save")


def admin_restricts_a_folder(page):
    page.goto("/knowledge/")
    page.get_by_role("link", name="#papers").click()
    page.wait_for_url("**/papers/")
    panel = choose(page, "board", "Access")
    expect(panel.locator("#readers li")).to_have_count(4)
    panel.get_by_role("button", name="Restrict").click()
    page.locator("#confirm").get_by_role("button", name="Restrict").click()
    expect(panel.locator("#readers li")).to_have_count(1)
    panel.get_by_label("Role of admin@example.com").select_option("reader")
    expect(panel.get_by_role("alert")).to_contain_text("without an owner")
    panel.get_by_label("Member or group").select_option(label="Board")
    panel.get_by_role("button", name="Share").click()
    expect(panel.locator("#readers")).to_contain_text("Reader of “board” through the group “Board”")
    expect(page.locator(".entry-name").first).to_contain_text("Restricted")


def owner_arranges_files(page, tmp_path):
    page.goto("/knowledge/collections/papers/")
    expect(page.get_by_text("made admin@example.com an owner of “papers”")).to_be_visible()
    expect(page.locator(".entry-name")).to_have_text(["open"])
    page.goto("/knowledge/collections/papers/?folder=open")
    panel = choose(page, NAME, "Rename or move")
    expect(panel.get_by_label("Name")).to_have_value(NAME)
    panel.get_by_label("Into the folder").select_option(label="papers")
    save(page, "Save")
    expect(page.get_by_text(f"It is now at “papers/{NAME}”.")).to_be_visible()
    page.goto("/knowledge/collections/papers/")
    (tmp_path / "empty.md").touch()
    choose(page, NAME, "Replace").get_by_label("New file").set_input_files(tmp_path / "empty.md")
    save(page, "Replace")
    aside(drain)
    expect(page.get_by_text("The file is empty.")).to_be_visible()
    expect(page.get_by_text("Not replaced", exact=True)).to_be_visible()
    (tmp_path / "damaged.pdf").write_text("%PDF-1.4")
    page.set_input_files("[data-picker=files]", tmp_path / "damaged.pdf")
    expect(page.get_by_text("1 of 1 uploaded")).to_be_visible()
    aside(drain)
    page.reload()
    choose(page, "damaged.pdf", "Read again")
    expect(page.get_by_role("link", name="1 being read")).to_be_visible()


def uploaded_pages_never_run(page, outside, tmp_path):
    script = f"<script>alert(4); fetch('{outside.url}/ran')</script>"
    files = {
        "page.html": f"<!doctype html><html><body>Text{script}<img src='{outside.url}/c'></body></html>",
        "logo.svg": f"<svg xmlns='http://www.w3.org/2000/svg'><text>Text</text>{script}</svg>",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    page.set_input_files("[data-picker=files]", [tmp_path / name for name in files])
    expect(page.get_by_text("2 of 2 uploaded")).to_be_visible()
    aside(drain)
    for address in [page.get_by_role("link", name=name).get_attribute("href") for name in files]:
        try:
            page.goto(address)
        except Error as error:
            if "Download is starting" not in str(error):
                raise
        else:
            expect(page.locator("pre")).to_contain_text(script)

"""A page acts on the tenant that it shows, after a switch in another tab or a suspension."""

import re

import pytest
from playwright.sync_api import expect

from accounts.models import Invitation
from knowledge.models import Collection, Document
from tenants.isolation import in_tenant
from tenants.models import AuditEntry, Member, Tenant
from tenants.people import add_member
from tests.support.browser import ask, browsing, drop, wait_for_answer
from tests.support.factories import drain, make_collection, make_member, make_tenant
from tests.support.web import aside, session_cookie

FOLDER = "/knowledge/collections/papers/"


@pytest.fixture
def other(member, papers):
    """The same person is an admin in both tenants, and has a collection of the same name in each."""
    Member.objects.filter(pk=member.pk).update(is_admin=True)
    made = make_tenant("other")
    with in_tenant(made.pk):
        there = add_member(actor=None, tenant=made, user=member.user, admin=True)
        make_collection(there, {"theirs.txt": "Another text."}, name="papers")
    return made


def listed(tenant, model, field):
    with in_tenant(tenant.pk):
        return sorted(model.objects.values_list(field, flat=True))


def switch(page, tenant):
    page.locator(".tenant-menu summary").click()
    page.locator(".tenant-menu").get_by_role("button", name=tenant.name).click()
    expect(page.locator(".tenant-menu summary")).to_have_text(tenant.name)


def delete_collection(page):
    page.get_by_label("More actions").click()
    page.get_by_role("button", name="Delete the collection").click()
    page.locator("#confirm").get_by_role("button", name="Delete").click()


@pytest.mark.django_db(transaction=True)
def test_tabs_stay_in_their_tenant_after_a_switch_in_another(url, client, tenant, profile, other, tmp_path):
    (tmp_path / "new.txt").write_text("A new text.")
    with browsing(url) as folder:
        folder.context.add_cookies([{**session_cookie(client), "url": url}])
        chat, admin, second = (folder.context.new_page() for _ in range(3))
        folder.goto(FOLDER)
        chat.goto("/")
        admin.goto("/admin/accounts/invitation/add/")
        second.goto("/")
        switch(second, other)

        admin.fill("[name=email]", "guest@example.com")
        admin.get_by_role("button", name="Invite").click()
        expect(admin.locator("[data-link]")).to_be_visible()
        admin.locator(".form-buttons").get_by_role("link", name="Invitations").click()
        expect(admin.get_by_role("link", name="guest@example.com")).to_be_visible()
        assert aside(listed, other, Invitation, "email") == []

        turn = ask(chat, "look")
        aside(drain)
        wait_for_answer(chat)
        expect(turn.locator(".prose")).to_have_text("You asked: look")

        drop(folder, tmp_path / "new.txt")
        expect(folder.locator(".entry-name")).to_have_text(["a.txt", "b.txt", "c.txt", "new.txt"])
        aside(drain)
        folder.reload()
        folder.get_by_label("Find by name").fill("new")
        expect(folder.locator(".entry-name")).to_have_text(["new.txt"])
        folder.get_by_label("Actions for new.txt").click()
        with folder.expect_download() as download:
            folder.get_by_role("link", name="Download").click()
        assert download.value.path().read_text() == "A new text."
        delete_collection(folder)
        folder.wait_for_url(re.compile(r"/knowledge/\?"))
        expect(folder.locator(".tenant-menu summary")).to_have_text(tenant.name)
        assert aside(listed, tenant, Collection, "name") == []
        assert aside(listed, other, Document, "path") == ["theirs.txt"]

        switch(folder, other)


@pytest.mark.django_db(transaction=True)
def test_the_page_of_a_suspended_tenant_says_so_and_changes_nothing(url, client, tenant, other, tmp_path):
    (tmp_path / "new.txt").write_text("A new text.")
    with browsing(url, expected="403") as page:
        page.context.add_cookies([{**session_cookie(client), "url": url}])
        page.goto(FOLDER)
        aside(Tenant.objects.filter(pk=tenant.pk).update, suspended=True)
        drop(page, tmp_path / "new.txt")
        expect(page.locator("#upload li")).to_contain_text("is suspended")
        delete_collection(page)
        expect(page.locator("#toasts")).to_contain_text("is suspended")
        assert aside(listed, other, Document, "path") == ["theirs.txt"]
        page.get_by_role("link", name="Search", exact=True).click()
        expect(page.locator("[data-refusal]")).to_contain_text("is suspended")
        page.get_by_role("link", name="Back to the chat").click()
        expect(page.locator("meta[name=tenant]")).to_have_attribute("content", str(other.pk))


@pytest.mark.django_db(transaction=True)
def test_a_tab_stays_in_the_only_tenant_when_a_second_is_joined(url, client, tenant, member, papers):
    joined = make_tenant()
    with browsing(url) as page:
        page.context.add_cookies([{**session_cookie(client), "url": url}])
        page.goto("/knowledge/")
        expect(page).to_have_url(f"{url}/knowledge/")
        with in_tenant(joined.pk):
            aside(add_member, actor=None, tenant=joined, user=member.user)
        second = page.context.new_page()
        second.goto("/")
        switch(second, joined)
        expect(page).to_have_url(f"{url}/knowledge/?in_tenant={tenant.pk}")
        page.get_by_role("link", name="papers").first.click()
        expect(page.locator(".entry-name")).to_have_text(["a.txt", "b.txt", "c.txt"])


def test_a_form_names_its_tenant_without_any_script(client, tenant, other):
    address = "/admin/accounts/invitation/add/"
    hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="(\w+)"', client.get(address).text))
    client.post("/accounts/tenant/", {"tenant": other.slug})
    reply = client.post(address, hidden | {"email": "guest@example.com"}, follow=True)
    assert reply.wsgi_request.member.tenant == tenant
    Tenant.objects.filter(pk=tenant.pk).update(suspended=True)
    assert client.post(address, hidden | {"email": "late@example.com"}).status_code == 403
    assert listed(tenant, Invitation, "email") == ["guest@example.com"]
    assert listed(other, Invitation, "email") == []
    client.post("/accounts/logout/", hidden)
    assert "_auth_user_id" not in client.session


def test_naming_a_tenant_opens_none_that_the_sign_in_is_not_good_for(client, tenant, other):
    foreign = make_tenant()
    with in_tenant(foreign.pk):
        make_collection(make_member(foreign), name="papers")
    session = client.session
    session["only_tenant"] = tenant.pk
    session.save()
    for named in (foreign.pk, other.pk, "0", "-1", "x", "9" * 30):
        for reply in (
            client.get(FOLDER, {"in_tenant": named}),
            client.get(FOLDER, headers={"Referer": f"http://testserver/?in_tenant={named}"}),
            client.post(f"{FOLDER}delete/", headers={"X-Tenant": str(named)}),
        ):
            assert reply.status_code == 403
            assert foreign.name not in reply.text
    assert [listed(one, Collection, "name") for one in (tenant, other, foreign)] == [["papers"]] * 3


def test_entering_a_tenant_by_its_address_is_audited_once(client, tenant, other):
    for _ in range(2):
        assert "theirs.txt" in client.get(FOLDER, {"in_tenant": other.pk}).text
    assert listed(other, AuditEntry, "action").count("account.signed_in") == 1
    before = listed(tenant, AuditEntry, "action")
    client.post("/accounts/tenant/", {"tenant": other.slug})
    assert "a.txt" in client.get(FOLDER, {"in_tenant": tenant.pk}).text
    assert listed(tenant, AuditEntry, "action") == before

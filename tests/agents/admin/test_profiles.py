from typing import Annotated, Literal

import pytest
from django.urls import reverse
from pydantic import Field

from agents.blueprints import Blueprint, FormHints, ProfileSettings, Template, blueprints, enable_blueprint
from agents.models import Profile
from agents.profiles import add_profile, usable_profiles
from agents.threads import ask, start_thread
from knowledge.bases import save_base
from knowledge.models import Role
from knowledge.sharing import grant, restrict
from providers.models import Endpoint
from tenants.errors import Refusal
from tenants.isolation import in_tenant
from tenants.models import Tenant
from tenants.people import add_group, join_group
from tests.support.factories import folder_at, make_collection, make_member, make_tenant

ADD, CHANGE = "admin:agents_profile_add", "admin:agents_profile_change"


class EveryType(ProfileSettings):
    thorough: Annotated[bool, FormHints("Thorough", group="tools")] = True
    cite: Annotated[bool | None, FormHints("Cite")] = None
    depth: Annotated[int | None, FormHints("Depth")] = Field(None, ge=1)
    style: Annotated[Literal["short", "long"], FormHints("Style", labels=(("long", "At length"),))] = "short"
    greeting: Annotated[str | None, FormHints("Greeting")] = None
    items: Annotated[int, FormHints("Items", ceiling="max_loop_items")] = 100
    judge: Annotated[int | None, FormHints("Judge", group="models", kind="endpoint")] = None


@pytest.fixture(autouse=True)
def _typed(tenant, monkeypatch):
    template = Template("deep", "Deep", lambda: {"depth": 3})
    monkeypatch.setitem(blueprints, "typed", Blueprint("typed", "Typed", "", EveryType, (template,), "typed"))
    enable_blueprint(actor=None, name="typed")


def test_every_type_of_setting_goes_through_the_form(as_admin):
    with in_tenant(None):
        judge = Endpoint.objects.create(name="Judge", base_url="https://models.invalid", model="m")
    assert "At length" in as_admin.read(ADD, template="deep")
    given = {
        "name": "Prüfer",
        "thorough": False,
        "cite": "False",
        "style": "long",
        "judge": judge.pk,
        "try": "",
    }
    assert not as_admin.submit(ADD, query="template=deep", **given)
    assert as_admin.onward == "/?profile=pruefer"
    profile = Profile.objects.get()
    expected = EveryType(thorough=False, cite=False, depth=3, style="long", judge=judge.pk).model_dump()
    assert profile.settings == expected

    assert not as_admin.submit(CHANGE, profile.pk, depth=None, cite="False")
    assert Profile.objects.get().settings == expected | {"depth": None}
    assert "Changed the profile “pruefer”: Depth → –" in as_admin.read("admin:audit")

    with in_tenant(None):
        judge.delete()
    assert "not available" in as_admin.submit(CHANGE, profile.pk)["__all__"]


def test_a_ceiling_is_shown_refused_when_saving_and_applied_to_older_profiles(tenant, admin, as_admin):
    profile = add_profile(actor=admin, slug="old", template="deep", settings={"concurrent_calls": 16})
    Tenant.objects.filter(pk=tenant.pk).update(max_concurrent_calls=2)
    assert "ceiling: 2." in as_admin.read(ADD, blueprint="typed")
    errors = as_admin.submit(ADD, query="template=deep", concurrent_calls=3, items=501)
    assert set(errors) == {"concurrent_calls", "items"}
    with pytest.raises(Refusal, match="at most 2"):
        add_profile(actor=None, slug="new", template="deep", settings={"concurrent_calls": 3})
    assert ask(thread=start_thread(member=admin, profile=profile), text="Hello").run.slot_limit == 2


def test_only_readable_collections_can_be_added_and_those_of_others_stay(tenant, admin, as_admin, member):
    own, closed, colleague = make_collection(admin), make_collection(member), make_member(tenant, admin=True)
    grant(actor=None, target=closed, holder=colleague, role=Role.READER)
    base = save_base(actor=colleague, name="Base", collections=[closed])
    with in_tenant(make_tenant().pk):
        group = add_group(actor=None, name="Theirs")
    errors = as_admin.submit(ADD, query="template=deep", collections=[closed.pk], groups=[group.pk])
    assert set(errors) == {"collections", "groups"}
    assert "no access" in as_admin.submit(ADD, query="template=deep", bases=[base.pk])["__all__"]
    assert not Profile.objects.exists()
    with pytest.raises(Refusal, match="no access"):
        save_base(actor=admin, name="Other", collections=[closed])

    theirs = add_profile(actor=colleague, slug="theirs", template="deep", collections=[closed])
    assert not as_admin.submit(CHANGE, theirs.pk, collections=[closed.pk, own.pk])
    assert set(theirs.collections.all()) == {own, closed}


def test_the_path_filter_counts_only_what_the_admin_can_read(admin, as_admin):
    collection = make_collection(admin, {"2025/a.txt": "a", "2025/pay/b.txt": "a", "2024/c.txt": "a"})
    restrict(actor=None, target=folder_at(collection, "2025/pay"))
    text = as_admin.read("admin:path_filter_count", collections=collection.pk, path_filter="2025/**")
    assert text.startswith("Matches 1 of the 2 documents")
    assert "&lt;b&gt;" in as_admin.read("admin:path_filter_count", all_collections="on", path_filter="../<b>")


def test_a_copy_keeps_settings_and_groups_and_only_those_groups_get_it(tenant, admin, as_admin, member):
    group = add_group(actor=None, name="Accounting")
    join_group(actor=None, group=group, member=member)
    original = add_profile(actor=admin, slug="first", template="deep", open_to_all=False, groups=[group])
    assert not as_admin.submit(ADD, query=f"copy={original.pk}")
    copy = Profile.objects.get(slug="first-copy")
    assert copy.settings == original.settings
    assert set(usable_profiles(member)) == set(usable_profiles(admin)) == {original, copy}
    assert not usable_profiles(make_member(tenant))


def test_a_withdrawn_blueprint_has_a_notice_makes_no_profile_and_keeps_the_old(
    tenant, admin, as_admin, as_sysadmin
):
    profile = add_profile(actor=admin, slug="kept", template="deep")
    assert not as_sysadmin.submit("platform:tenants_tenant_change", tenant.pk, blueprints=[])
    assert "has withdrawn the blueprint “Typed”" in as_admin.read("admin:blueprints")
    assert as_admin.get(reverse(ADD), {"template": "deep"}).status_code == 404
    with pytest.raises(Refusal, match="not enabled"):
        start_thread(member=admin, profile=profile)
    assert not as_sysadmin.submit("platform:tenants_tenant_change", tenant.pk, blueprints=["typed"])
    assert list(usable_profiles(admin)) == [profile]

from administration.audit_log import entry_message
from tenants.models import AuditEntry
from tenants.people import add_group, join_group
from tests.support.factories import make_member


def test_a_role_is_given_changed_and_withdrawn_and_opens_no_document(member, table, api):
    colleague, url = make_member(member.tenant), f"tables/{table.pk}/"
    email = colleague.user.email
    api("get", url, 404, by=colleague)
    api("post", f"{url}grants/", 201, member=email.upper(), role="reader")
    given = api("post", f"{url}grants/", 201, member=email, role="reviewer")
    assert api("get", f"{url}grants/") == [
        {"id": given["id"], "member": email, "group": None, "role": "reviewer"}
    ]
    assert api("get", url, by=colleague)["role"] == "reviewer"
    assert api("get", f"{url}rows/", by=colleague)["rows"] == []
    api("post", f"{url}grants/", 403, by=colleague, member=email, role="editor")
    api("delete", f"{url}grants/{given['id']}/", 204)
    api("get", url, 404, by=colleague)
    entries = AuditEntry.objects.filter(action__endswith="shared").order_by("-pk")
    assert [entry_message(entry) for entry in entries[:2]] == [
        f"Took the role of {email} in table no. {table.pk} away.",
        f"Gave {email} the role “Reviewer” in table no. {table.pk}.",
    ]


def test_a_member_has_the_highest_of_their_own_role_and_their_groups(member, table, api):
    colleague, url = make_member(member.tenant), f"tables/{table.pk}/"
    join_group(actor=None, group=add_group(actor=None, name="Audit"), member=colleague)
    api("post", f"{url}grants/", 201, member=colleague.user.email, role="reader")
    api("post", f"{url}grants/", 201, group="Audit", role="editor")
    assert api("get", url, by=colleague)["role"] == "editor"


def test_a_grant_needs_one_known_holder_who_is_not_the_owner(member, table, api):
    url, email = f"tables/{table.pk}/grants/", member.user.email
    api("post", url, 400, role="reader")
    api("post", url, 400, member=email, group="Audit", role="reader")
    api("post", url, 400, member=email, role="owner")
    assert "owns this table" in str(api("post", url, 400, member=email, role="reader"))
    api("post", url, 404, member="nobody@example.org", role="reader")
    api("post", url, 404, group="Nobody", role="reader")
    assert api("get", url) == []


def test_a_table_without_an_owner_keeps_an_editor(member, table, api):
    grant = table.grants.create(member=member, role="editor")
    table.owner = None
    table.save(update_fields=["owner"])
    assert "without an editor" in str(api("delete", f"tables/{table.pk}/grants/{grant.pk}/", 400))
    assert api("get", f"tables/{table.pk}/")["role"] == "editor"

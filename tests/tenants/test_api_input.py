from knowledge.models import Folder
from knowledge.sharing import create_collection
from tests.support.factories import make_member


def test_a_nul_character_in_a_name_or_an_address_is_refused(client, tenant):
    admin = make_member(tenant, admin=True)
    admin.user.is_superuser = True
    admin.user.save()
    client.force_login(admin.user)
    top = Folder.objects.get(collection=create_collection(actor=admin, title="Papers"))
    for route, field, value in [
        ("admin/profiles", "groups", ["a\x00"]),
        ("admin/invitations", "groups", ["a\x00"]),
        (f"admin/grants/{top.pk}/owners", "group", "a\x00"),
        ("platform/allowed-addresses", "only_for", "a\x00"),
    ]:
        response = client.post(f"/api/{route}/", {field: value}, content_type="application/json")
        assert (response.status_code, field in response.json()) == (400, True), route
    for route in ("admin/profiles", "platform/tenants"):
        assert client.get(f"/api/{route}/a%00/").status_code == 404


def test_json_that_could_not_be_stored_is_refused_before_any_route_sees_it(client, tenant):
    client.force_login(make_member(tenant, admin=True).user)
    for value, word in [
        ('{"instructions": "a\\ud800"}', "surrogate"),
        ('{"a\\u0000": 1}', "NUL"),
        ('{"rows_per_answer": [1e999]}', "too large"),
        ("[" * 200 + "]" * 200, "nested"),
        ("[" * 100_000 + "]" * 100_000, "nested"),
    ]:
        for route in ("admin/profiles", "threads"):
            body = f'{{"slug": "a", "template": "document-tables", "settings": {value}}}'
            response = client.post(f"/api/{route}/", body, content_type="application/json")
            assert (response.status_code, word in response.text) == (400, True), (route, value[:30])

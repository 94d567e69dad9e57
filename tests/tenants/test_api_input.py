from django.core.files.uploadedfile import SimpleUploadedFile

from knowledge.models import Folder
from knowledge.sharing import create_collection
from tests.support.factories import document_at, make_collection, make_member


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
        assert (response.status_code, field in response.json()["fields"]) == (400, True), route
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


def test_a_key_that_does_not_exist_is_refused_wherever_it_stands(client, member):
    create_collection(actor=member, title="Papers", name="papers")
    client.force_login(member.user)
    columns = [{"name": "a"}, {"name": "b", "typ": "date"}]
    table = {"unit": "record", "record": "line", "columns": columns}
    for response, field in [
        (client.get("/api/documents/?colection=papers&page=1"), "colection"),
        (client.patch("/api/collections/papers/", {"titel": "a"}, "application/json"), "titel"),
        (
            client.put("/api/collections/papers/standing-tables/a/", table, "application/json"),
            "columns.1.typ",
        ),
    ]:
        assert (response.status_code, list(response.json()["fields"])) == (400, [field])
        assert response.json()["detail"].startswith(f"{field}: Expected one of")


def test_what_django_refuses_by_itself_is_json_with_a_detail_too(client, member):
    client.force_login(member.user)
    files = [SimpleUploadedFile("a.txt", b"a") for _ in range(201)]
    for response, status in [
        (client.get("/api/documents/seven/"), 404),
        (client.post("/api/threads/", {"file": files}), 400),
        (client.post("/api/collections/", [], "application/json"), 400),
    ]:
        assert (response.status_code, list(response.json())) == (status, ["detail"])
    assert "text/html" in client.get("/nowhere/")["Content-Type"]


def test_a_client_that_accepts_only_the_files_type_gets_the_file(client, member):
    document = document_at(make_collection(member, {"a.txt": "A note."}), "a.txt")
    client.force_login(member.user)
    response = client.get(f"/api/documents/{document.pk}/file/", headers={"Accept": "text/plain"})
    assert b"".join(response) == b"A note."

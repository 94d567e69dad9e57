"""Each release's installation is restored to an empty home, migrated, and used through its public APIs."""

import hashlib
import io
import json
from zipfile import ZipFile

import pytest
from django.db.migrations.loader import MigrationLoader

from host.daemons import wait_for
from ops.backup import archive
from tests.stored.freezing import SAMPLES, Caller, installation, respond
from tests.stored.test_samples import without_new_keys
from tests.support.model_server import ModelServer

NAMES = sorted({"installation-1", *(path.stem for path in SAMPLES.glob("installation-*.json"))})


def ended(api, answer):
    assert wait_for(lambda: api.said(f"/api/answers/{answer}/events/")["ended"], seconds=90)
    return api.said(f"/api/answers/{answer}/")


def cells(api, answer):
    return cells_at(api, f"/api/answers/{answer}/table/")


def cells_at(api, path):
    rows = api.said(path)["rows"]
    return [(row["cells"]["Description"]["value"], float(row["cells"]["Amount"]["value"])) for row in rows]


def found(api, words):
    return [hit["path"] for hit in api.said(f"/api/search/?mode=keyword&q={words}")["results"]]


def signed_in(url, email):
    browser = Caller(url)
    browser.get("/accounts/login/")
    form = {"login": email, "password": "a password for tests"}
    browser.post(
        "/accounts/login/",
        data=form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]},
        allow_redirects=False,
    )
    return browser


def require_the_review_to_go_on(api, reader, table):
    url = f"/api/tables/{table}"
    assert cells_at(reader, f"{url}/rows/?version=1") == [("Pen", 10), ("Pad", 10)]
    handed = ZipFile(io.BytesIO(api.get(f"{url}/export/zip/?version=1").content))
    signed = api.said(f"{url}/versions/1/")["documents"][1]
    assert hashlib.sha256(handed.read("sources/2-pens.md")).hexdigest() == signed["sha256"]
    reader.post(f"{url}/edits/confirm/", json={"row": reader.said(f"{url}/rows/")["rows"][-1]["key"]})
    second = api.post(f"{url}/sign-off/").json()
    assert [second[key] for key in ("version", "checked", "rejected", "unchecked")] == [2, 3, 1, 1]


@pytest.mark.timeout(600)
@pytest.mark.parametrize("name", NAMES)
def test_an_installation_of_an_earlier_release_opens_whole_and_its_work_goes_on(name, tmp_path):
    made = json.loads((SAMPLES / f"{name}.json").read_text(encoding="utf-8"))
    answers, unfinished = made["answers"], made["unfinished"]
    with ModelServer(respond=respond) as model, installation(tmp_path / "home", model) as stack:
        stack.run("restore", SAMPLES / f"{name}.tar.xz", timeout=400)
        url = stack.serve().url
        api, reader = (Caller(url, made["keys"][f"{who}@example.com"]) for who in ("admin", "reader"))

        for path, stored in made["replies"].items():
            assert without_new_keys(api.said(path), stored) == stored, path
        for pk, digest in made["files"].items():
            assert hashlib.sha256(api.get(f"/api/documents/{pk}/file/").content).hexdigest() == digest
        assert cells(api, answers["table"]) == [("Lamp", 12.5), ("Desk", 10), ("Chair", 10)]
        assert (found(api, "managers"), found(reader, "managers")) == (["hr/managers.md"], [])
        assert found(reader, "lighthouse") == ["letter.pdf"]
        sums = {"sql": "SELECT sum(total), (SELECT count(*) FROM orders_clean) FROM orders"}
        assert api.post("/api/collections/sales/query/", json=sums).json()["rows"] == [["9.75", 2]]

        browser = signed_in(url, "admin@example.com")
        for thread, shown in (("table", "12.50"), ("answer", "32 days"), ("review", "North")):
            assert shown in browser.get(f"/threads/{made['threads'][thread]}/", allow_redirects=False).text

        review = f"/api/reviews/{made['review']}/"
        api.post(f"{review}confirm/", json={"version": api.said(review)["version"]})
        assert ended(api, answers["review"])["state"] == "done"
        report = api.get(f"/api/answers/{answers['review']}/report/md/").text
        assert "pike perch" in report
        assert "Lentil stew, and bread." in report

        assert ended(api, unfinished["table"])["state"] == "done"
        assert cells(api, unfinished["table"]) == [("Lamp", 10), ("Desk", 10), ("Chair", 10)]
        assert wait_for(
            lambda: api.said(f"/api/answers/{unfinished['loop']}/")["state"] == "waiting", seconds=90
        )
        items = api.said(f"/api/answers/{unfinished['loop']}/workflow/")["steps"][0]["items"]
        assert [item["text"] for item in items] == [
            f"On Friday there is {dish}. [1]" for dish in ("pike perch", "lentil stew")
        ]
        assert wait_for(lambda: found(reader, "ferry") == ["late.md"], seconds=60)
        assert sum("The current item" in request.text for request in model.requests) == 1

        saved = api.post("/api/tables/", json={"answer": answers["table"], "title": "Lines"}).json()["id"]
        api.post(f"/api/tables/{saved}/sign-off/")
        assert cells_at(api, f"/api/tables/{saved}/rows/?version=1")[:2] == [("Lamp", 12.5), ("Desk", 10)]
        if "saved" in made:
            require_the_review_to_go_on(api, reader, made["saved"]["table"])

        # The migrations have found out what each of the release's texts rests on.
        ids = {api.said(f"/api/documents/{pk}/")["path"]: pk for pk in made["files"]}

        def after_deleting(path, answer):
            assert api.delete(f"/api/documents/{ids[path]}/").status_code == 204
            return api.said(f"/api/answers/{answers[answer]}/")["text"]

        assert "32 days" in after_deleting("letter.pdf", "answer")
        assert "32 days" not in after_deleting("hr/managers.md", "answer")
        after_deleting("North/menu.md", "review")
        left = api.get(review).text
        assert ("pike perch" in left, "Lentil stew, and bread." in left) == (False, True)


@pytest.mark.parametrize("name", NAMES)
def test_the_migrations_of_an_earlier_release_still_make_its_columns(name):
    contents = archive.verified(SAMPLES / f"{name}.tar.xz").contents
    state = MigrationLoader(None).project_state([tuple(key) for key in contents["migrations"]])
    for model in state.apps.get_models(include_auto_created=True):
        columns = {field.column for field in model._meta.local_concrete_fields if not field.generated}
        assert columns == set(contents["columns"][model._meta.db_table]), model._meta.db_table

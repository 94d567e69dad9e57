"""Makes a sample of a whole installation: `python -m tests.stored.freezing NUMBER`, once for each release.

It writes a real backup, and beside it what the REST API said about the data before the backup.
"""

import gzip
import hashlib
import json
import lzma
import os
import sys
import tarfile
import tempfile
from pathlib import Path

import django
import requests

from host.daemons import PROJECT_FOLDER, wait_for
from tests.support.model_server import ModelServer
from tests.support.stack import Stack

SAMPLES = Path(__file__).with_name("samples")
ADDRESS = "http://auslese.example"
ABOUT_ANSWERS = {
    "table": ("", "events/", "table/", "edits/"),
    "answer": ("", "events/", "retrieval/"),
    "review": ("", "events/", "workflow/"),
}
ABOUT_A_TABLE = (
    *("", "rows/", "columns/", "grants/", "edits/", "comments/", "history/"),
    *("versions/", "versions/1/", "versions/1/changes/", "rows/?version=1"),
)


def respond(request):
    """The model, for the making and for the work that a sample has left unfinished."""
    from tests.support.asking import scripted
    from tests.support.assistant import citing, numbers_in
    from tests.support.workflows import item_in, quoting

    if item_in(request):
        return quoting(request)
    return (citing("hr/managers.md") if "hr/managers.md" in numbers_in(request) else scripted())(request)


def installation(home, model):
    env = {"AUSLESE_EMBEDDING_MODEL": "none", "AUSLESE_MODEL": "scripted", "OPENAI_BASE_URL": model.url}
    return Stack(home, env=env, keep_services=False)


class Caller(requests.Session):
    def __init__(self, url, key=None):
        super().__init__()
        self.url, self.trust_env = url, False
        self.headers.update({"Authorization": f"Bearer {key}"} if key else {})

    def request(self, method, path, **options):
        response = super().request(method, self.url + path, timeout=60, **options)
        assert response.ok, (path, response.status_code, response.text[:300])
        return response

    def said(self, path):
        """The reply to a GET, without the port that this start happens to have."""
        return json.loads(self.get(path).text.replace(self.url, ADDRESS))


def _matched_compared_and_rated(api, made):
    """Gives the paths that show what was stored."""
    table = made["saved"]["table"]
    sides = {"left": {"table": table}, "right": {"dataset": "sales/orders"}}
    match = f"/api/matches/{api.post('/api/matches/', json={'kind': 'columns', **sides}).json()['id']}/"
    api.patch(match, json={"rule": {"keys": [["Description", "item"]], "compare": [["Amount", "total"]]}})
    result = api.said(f"{match}result/")
    api.post(f"{match}decisions/", json={side: [result[f"{side}_only"][0]["key"]] for side in sides})
    wine = api.said(f"/api/tables/{table}/rows/")["rows"][0]["key"]
    api.post(f"/api/tables/{table}/edits/confirm/", json={"row": wine})
    comparisons = f"/api/tables/{table}/evaluations/"
    comparison = f"{comparisons}{api.post(comparisons, json={'models': ['scripted']}).json()['id']}/"
    assert wait_for(lambda: api.said(comparison)["state"] == "done", seconds=60)
    rating = f"/api/answers/{made['answers']['answer']}/rating/"
    api.post(rating, json={"thumb": "down", "comment": "Too short.", "handed_in": True})
    return [match, f"{match}result/", comparison, rating]


def _changed_and_recorded(api, made):
    table = f"/api/answers/{made['answers']['table']}"
    row = api.said(f"{table}/table/")["rows"][0]["key"]
    api.post(f"{table}/edits/correct/", json={"row": row, "column": "Amount", "value": "12.50"})
    api.post("/api/collections/sales/rows/", json={"table": "orders", "rows": [{"item": "rug", "total": 2}]})
    api.post(
        "/api/collections/sales/transforms/", json={"table": "orders", "query": "FROM orders WHERE total > 3"}
    )
    documents = [one["id"] for one in api.said("/api/documents/")["results"]]
    api.patch(f"/api/documents/{documents[0]}/metadata/", json={"project": "Harbour"})
    paths = [
        f"/api/answers/{made['answers'][name]}/{part}"
        for name, parts in ABOUT_ANSWERS.items()
        for part in parts
    ]
    paths += [f"/api/documents/{pk}/{part}" for pk in documents for part in ("", "metadata/", "readers/")]
    paths += [f"/api/threads/{pk}/" for pk in made["threads"].values()]
    paths += [f"/api/admin/profiles/{one['slug']}/" for one in api.said("/api/admin/profiles/")["results"]]
    paths += ["/api/admin/groups/", "/api/collections/sales/tables/", f"/api/reviews/{made['review']}/"]
    paths += [f"/api/tables/{made['saved']['table']}/{part}" for part in ABOUT_A_TABLE]
    paths += [f"/api/table-templates/{made['saved']['template']}/"]
    paths += _matched_compared_and_rated(api, made)
    digests = {
        pk: hashlib.sha256(api.get(f"/api/documents/{pk}/file/").content).hexdigest() for pk in documents
    }
    return {"replies": {path: api.said(path) for path in paths}, "files": digests}


def _require_no_path(archive, *folders):
    with tarfile.open(archive) as tar:
        for member in tar:
            data = tar.extractfile(member).read()
            data = gzip.decompress(data) if member.name.endswith(".gz") else data
            assert not any(str(folder).encode() in data for folder in folders), member.name


def freeze(number):
    target = SAMPLES / f"installation-{number}.json"
    if target.exists():
        sys.exit(f"{target.name} exists, and a sample is never replaced. Take the next number.")
    with tempfile.TemporaryDirectory() as folder, ModelServer(respond=respond) as model:
        archive = Path(folder, "backup.tar")
        with installation(Path(folder, "home"), model) as stack:
            made = json.loads(stack.python("from tests.stored import filling; filling.fill()"))
            made |= _changed_and_recorded(Caller(stack.serve().url, made["keys"]["admin@example.com"]), made)
            stack.stop()
            unfinished = stack.python("from tests.stored import filling; filling.leave_work_unfinished()")
            made["unfinished"] = json.loads(unfinished)
            stack.run("backup", archive)
        _require_no_path(archive, folder, PROJECT_FOLDER)
        target.with_suffix(".tar.xz").write_bytes(lzma.compress(archive.read_bytes()))
    target.write_text(json.dumps(made, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    freeze(int(sys.argv[1]))

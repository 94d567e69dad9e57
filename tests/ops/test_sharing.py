"""Two web servers and two workers with no common disk, then their backup in an empty home."""

import stat
import tarfile

import psycopg
import pytest
import requests
from django.conf import settings

from host.daemons import wait_for
from host.errors import HostError
from host.services import Services
from ops.backup.archive import verified
from ops.backup.restoration import restore
from ops.launch import shared_state
from ops.s3 import file_store
from ops.s3_storage import S3Storage
from tests.support.asking import BILLED_LINES, invoice, scripted
from tests.support.model_server import ModelServer
from tests.support.processes import free_port
from tests.support.s3_server import KEYS
from tests.support.stack import Stack

SET_UP = """
from accounts.keys import add_key
from agents.blueprints import enable_blueprint
from agents.profiles import add_profile
from tenants.isolation import in_tenant
from tenants.people import add_member, add_user
from administration.tenants import add_tenant
from tenants.signin import sign_in_link
user = add_user(email="root@example.com", sysadmin=True)
for slug in ("acme", "gone"):
    tenant = add_tenant(slug=slug)
    with in_tenant(tenant.pk):
        member = add_member(actor=None, tenant=tenant, user=user, admin=True)
        enable_blueprint(actor=None, name="knowledge-extraction")
        add_profile(actor=None, slug="tables", name="All", template="document-tables", all_collections=True)
        print(add_key(actor=None, member=member, name="test")[1])
print(sign_in_link(user))
"""
GUARDS = """
    SELECT tablename || policyname || qual FROM pg_policies
    UNION SELECT relname FROM pg_class WHERE relrowsecurity
    UNION SELECT indexname FROM pg_indexes WHERE schemaname = 'public'
    UNION SELECT conname FROM pg_constraint WHERE contype = 'f' AND convalidated
    UNION SELECT tgname || tgenabled::text FROM pg_trigger WHERE NOT tgisinternal ORDER BY 1
"""


class Client(requests.Session):
    """Takes the web servers in turn, as a load balancer does."""

    def __init__(self, urls, key=None):
        super().__init__()
        self.urls, self.trust_env = list(urls), False
        self.headers.update({"Authorization": f"Bearer {key}"} if key else {})

    def request(self, method, path, **options):
        self.urls.append(self.urls.pop(0))
        response = super().request(method, self.urls[0] + path, timeout=60, **options)
        assert response.ok, (path, response.status_code, response.text[:300])
        return response

    def upload(self, collection, files, **kind):
        self.post("/api/collections/", json={"title": collection, **kind})
        for path, body in files.items():
            self.post("/api/documents/", data={"collection": collection}, files={"file": (path, body)})
        assert wait_for(lambda: not self.get("/api/documents/?state=importing").json()["count"], seconds=90)

    def answers(self):
        answer = self.post("/api/threads/", json={"profile": "tables", "text": BILLED_LINES}).json()["id"]
        assert wait_for(lambda: self.get(f"/api/answers/{answer}/events/").json()["ended"], seconds=90)
        rows = self.get(f"/api/answers/{answer}/table/").json()["rows"]
        documents = {d["path"]: d["id"] for d in self.get("/api/documents/").json()["results"]}
        query = {"sql": "SELECT sum(total) FROM orders"}
        found = self.get("/api/search/?q=lamp&mode=keyword&collection=invoices").json()
        return {
            "rows": [row["cells"]["Description"]["value"] for row in rows],
            "export": "Lamp" in self.get(f"/api/answers/{answer}/export/csv/").text,
            "found": [hit["path"] for hit in found["results"]],
            "sum": self.post("/api/collections/sales/query/", json=query).json()["rows"],
            "files": {path: self.get(f"/api/documents/{pk}/file/").content for path, pk in documents.items()},
        }


def a_pdf(path):
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas(str(path))
    canvas.drawString(72, 720, "An invented letter that is long enough to be read.")
    canvas.save()
    return path.read_bytes()


@pytest.mark.timeout(900)
@pytest.mark.slow
def test_processes_on_different_homes_share_the_work_and_their_backup_gives_the_same_answers(
    s3_url, tmp_path, monkeypatch
):
    files = {"a.md": invoice("Lamp", "Desk").encode(), "b.md": invoice("Chair").encode()}
    others = {"letter.pdf": a_pdf(tmp_path / "letter.pdf")}
    datasets = {"orders.csv": b"item,total\nlamp,3\ndesk,4\n"}
    expected = {
        "rows": ["Lamp", "Desk", "Chair"],
        "export": True,
        "found": ["a.md"],
        "sum": [[7]],
        "files": files | datasets,
    }
    quiet = {"AUSLESE_EMBEDDING_MODEL": "none"}
    archive = tmp_path / "backup.tar"
    with ModelServer(respond=scripted()) as model:
        with Stack(tmp_path / "servers") as servers, Stack(tmp_path / "none", keep_services=False) as stack:
            urls = [f"http://127.0.0.1:{free_port()}" for _ in range(2)]
            stack.env |= quiet | KEYS
            stack.env |= {
                "DATABASE_URL": servers.services.database_url,
                "REDIS_URL": servers.services.redis_url,
                "AUSLESE_S3_URL": f"{s3_url}/files/shared",
                "AUSLESE_SECRET_KEY": "an invented secret that all processes share",
                "AUSLESE_URL": urls[0],
            }
            commands = [("web", "--port", url.rpartition(":")[2]) for url in urls]
            commands += [("worker", "--queue", "cpu"), ("worker", "--queue", "model")]
            started = [
                stack.start(*command, env={"AUSLESE_HOME": str(tmp_path / f"home-{number}")}, stderr=None)
                for number, command in enumerate(commands)
            ]
            key, other_key, link = stack.python(SET_UP).split()
            assert all(web.stdout.readline() for web in started[:2])

            api, gone, browser = Client(urls, key), Client(urls, other_key), Client(urls)
            browser.get(link.removeprefix(urls[0]), allow_redirects=False)
            browser.headers["X-CSRFToken"] = browser.cookies["csrftoken"]
            endpoint = {"name": "Own", "base_url": model.url, "model": "scripted", "key": "hush"}
            chosen = browser.post("/api/platform/models/", json=endpoint).json()["id"]
            browser.patch("/api/platform/task-models/", json={"main": chosen})
            api.upload("invoices", files | others)
            api.upload("sales", datasets, datasets=True)
            gone.upload("sales", datasets, datasets=True)

            letter = api.get("/api/documents/?q=letter").json()["results"][0]["id"]
            for _ in urls:
                page = browser.get(f"/documents/{letter}/pages/1.png", allow_redirects=False)
                assert page.content.startswith(b"\x89PNG")
            api.delete(f"/api/documents/{letter}/")
            assert api.answers() == expected

            bucket = S3Storage(**file_store(stack.env)["OPTIONS"])
            kept, deleted = bucket.listdir("")[0]
            assert len(bucket.listdir(deleted)[1]) == 2
            browser.delete("/api/platform/tenants/gone/?confirm=gone")
            assert wait_for(lambda: not bucket.listdir(deleted)[1], seconds=60)
            stored = bucket.listdir(kept)[1]
            assert not [path for path in tmp_path.glob("*/files/**/*") if path.is_file()]

            # The backup is to be one of an earlier release, so a migration is taken back.
            with psycopg.connect(servers.services.database_url) as owner:
                guards = owner.execute(GUARDS).fetchall()
                owner.execute("ALTER TABLE providers_endpoint DROP COLUMN modes")
                assert owner.execute("DELETE FROM django_migrations WHERE name = '0005_modes'").rowcount
            stack.run("backup", archive)
        assert stat.S_IMODE(archive.stat().st_mode) == 0o600
        with tarfile.open(archive) as tar:
            assert b"0005_modes" not in tar.extractfile("contents.json").read()

        model.requests.clear()
        with Stack(tmp_path / "restored", env=quiet, keep_services=False) as restored:
            restored.run("restore", archive, timeout=400)
            assert sorted(path.name for path in (restored.home.files / kept).iterdir()) == sorted(stored)
            assert Client([restored.serve().url], key).answers() == expected
            assert {request.headers["authorization"] for request in model.requests} == {"Bearer hush"}

            monkeypatch.setenv("DATABASE_URL", url := Services(restored.home).database_url)
            with psycopg.connect(url) as owner:
                with pytest.raises(HostError, match="installation is not empty"):
                    restore(owner=owner, backup=verified(archive))
                owner.rollback()
                count = "SELECT count(*) FROM knowledge_document"
                owner.execute(f"SET ROLE {settings.DATABASE_APP_ROLE}")
                assert owner.execute(count).fetchone() == (0,)
                owner.execute(f"SET auslese.tenant = {kept}")
                assert owner.execute(count).fetchone() == (3,)
                assert owner.execute(GUARDS).fetchall() == guards


def test_a_missing_shared_secret_is_refused_with_the_fix(settings, monkeypatch):
    store = file_store({"AUSLESE_S3_URL": "https://s3.example/files", **KEYS})
    settings.STORAGES = {**settings.STORAGES, "default": store}
    monkeypatch.delenv("AUSLESE_SECRET_KEY", raising=False)
    with pytest.raises(HostError, match=r"(?s)set AUSLESE_SECRET_KEY.*openssl rand"):
        shared_state.require_shared_secret()


def test_another_secret_than_the_databases_is_refused_until_it_is_to_replace_it(
    services, settings, monkeypatch
):
    with (
        psycopg.connect(services.database_url, autocommit=True) as owner,
        owner.transaction(force_rollback=True),
    ):
        shared_state.require_same_secret(owner, may_mark=True)
        settings.SECRET_KEY = "another"
        with pytest.raises(HostError, match="another secret key"):
            shared_state.require_same_secret(owner, may_mark=True)
        with monkeypatch.context() as once:
            once.setenv("AUSLESE_REPLACE_SECRET_KEY", "1")
            shared_state.require_same_secret(owner, may_mark=True)
        shared_state.require_same_secret(owner, may_mark=True)

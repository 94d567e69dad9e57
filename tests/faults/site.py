"""One `auslese serve` with durable settings, as a member reaches it by REST and as its database shows it."""

import contextlib
import io
import zipfile

import httpx2
import psutil
import psycopg

from host.daemons import wait_for
from host.services import Services
from tests.faults.books import Books
from tests.faults.endpoint import Endpoint
from tests.support.migrated import copy_migrated_database
from tests.support.model_server import ModelServer
from tests.support.stack import Stack

LEASE_SECONDS = 3
# Nothing waits this long unless it is stuck, however busy the machine is.
TIMEOUT_SECONDS = 120
_FILLER = "Words that say nothing. "
LIBRARY = {f"{n}.txt": f"Item{n}0 costs 1{n}.00 today.\n\nItem{n}1 costs 2{n}.50 today." for n in range(1, 8)}
# Read in several windows.
LIBRARY["0.txt"] = "\n\n".join(f"Item9{n:02} costs 10.00 today. {_FILLER * 20}" for n in range(30))
IMPORTED = {f"shelf-{n % 3}/{n}.md": f"# Note {n}\n\nThe keyword is walnut. {_FILLER * n}" for n in range(12)}

_PREPARE = """
from accounts.keys import add_key
from agents.blueprints import enable_blueprint
from agents.profiles import add_profile
from knowledge.sharing import create_collection
from tables.columns.definitions import new_plan
from tables.columns.models import TableTemplate
from tenants.isolation import in_tenant
from tests.faults.endpoint import COLUMNS
from tests.support.factories import make_member, make_tenant
from tests.support.workflows import ai, d, list_loop, listing, workflow_profile
member = make_member(make_tenant())
with in_tenant(member.tenant_id):
    library = [create_collection(actor=member, title="Library", name="library")]
    enable_blueprint(actor=None, name="knowledge-extraction")
    add_profile(actor=None, slug="extraction", template="document-tables", collections=library,
                settings={"minutes_per_answer": 0})
    add_profile(actor=None, slug="answer", template="all-tools", collections=library)
    summary = ai("summary", "Sum up.", context=[d.Link(step="loop")])
    workflow = workflow_profile(listing(), list_loop(parallelism=3), summary, collections=library)
    plan = new_plan(unit="record", record="item", columns=COLUMNS, language="en")
    template = TableTemplate.objects.create(title="Items", plan_data=plan.model_dump(mode="json"))
    print(template.pk, workflow.slug, add_key(actor=None, member=member, name="faults")[1])
"""
# Files are read too quickly to be caught midway, so the import's jobs are made due by `Site.let_read`.
_HOLD_READING = """
CREATE FUNCTION hold_reading() RETURNS trigger LANGUAGE plpgsql
AS $$ BEGIN NEW.not_before = '2999-01-01'; RETURN NEW; END $$;
CREATE TRIGGER hold_reading BEFORE INSERT ON jobs_job
FOR EACH ROW WHEN (NEW.kind = 'knowledge.read') EXECUTE FUNCTION hold_reading()
"""


class Site:
    def __init__(self, stack, endpoint, http):
        self.stack, self.endpoint, self._http = stack, endpoint, http
        self.services = Services(stack.home)
        self._database = None

    def prepare(self):
        preparing = self.stack.start("manage", "shell", "--verbosity", "0", "--command", _PREPARE)
        self.stack.serve()
        printed, errors = preparing.communicate()
        assert preparing.returncode == 0, errors
        self.template, workflow, key = printed.split()
        self.profiles = {"extraction": "extraction", "workflow": workflow, "answer": "answer"}
        self._http.headers["Authorization"] = f"Bearer {key}"
        self.upload("library", LIBRARY)
        self.until(self.is_idle, "the library is imported")
        self.sql(_HOLD_READING)
        self.books = Books(self)

    def api(self, method, path, **options):
        reply = self._http.request(method, f"{self.stack.url}/api/{path}", **options)
        assert reply.is_success, f"{method} {path}: {reply.status_code} {reply.text[:300]}"
        return reply.json() if reply.content else None

    def upload(self, collection, files):
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as packed:
            for path, text in files.items():
                packed.writestr(path, text)
        file = {"file": ("files.zip", archive.getvalue())}
        self.api("POST", "documents/", data={"collection": collection}, files=file)

    def connect(self):
        return psycopg.connect(self.services.database_url, autocommit=True)

    def sql(self, statement, *values):
        """As the owner, who sees every tenant. It waits for a database that is starting."""
        rows = []

        def answered():
            try:
                if self._database is None or self._database.closed:
                    self._database = self.connect()
                cursor = self._database.execute(statement, values or None)
            except psycopg.OperationalError:
                return False
            rows.extend(cursor.fetchall() if cursor.description else ())
            return True

        self.until(answered, "the database answers")
        return rows

    def value(self, statement, *values):
        return self.sql(statement, *values)[0][0]

    def until(self, condition, what):
        assert wait_for(condition, seconds=TIMEOUT_SECONDS), f"Waited in vain until {what}."

    def let_read(self, files):
        """So many more, or with None all."""
        held = "SELECT id FROM jobs_job WHERE not_before > '2998-01-01' ORDER BY id LIMIT %s"
        self.sql(f"UPDATE jobs_job SET not_before = now() WHERE id IN ({held})", files)

    def open_jobs(self):
        return self.sql(
            "SELECT kind, state, attempts, fault FROM jobs_job WHERE state IN ('queued', 'running')"
        )

    def is_idle(self):
        runs = self.value("SELECT count(*) FROM jobs_run WHERE state IN ('running', 'waiting')")
        return not runs and not self.open_jobs()

    def worker_of(self, call):
        for child in psutil.Process(self.stack.server.pid).children():
            with contextlib.suppress(psutil.NoSuchProcess):
                if any(socket.laddr.port == call.port for socket in child.net_connections("tcp")):
                    return child
        raise AssertionError("No worker waits for the held call.")

    def close(self):
        self.endpoint.open()
        if self._database:
            self._database.close()


@contextlib.contextmanager
def running_site(home, *, model_timeout):
    endpoint = Endpoint()
    with contextlib.ExitStack() as running:
        server = running.enter_context(ModelServer(endpoint))
        environment = {
            "AUSLESE_MODEL": "scripted",
            "OPENAI_BASE_URL": server.url,
            "AUSLESE_MODEL_TIMEOUT": str(model_timeout),
            "AUSLESE_MODEL_WORKERS": "2",
            "AUSLESE_LEASE_SECONDS": str(LEASE_SECONDS),
            "AUSLESE_EMBEDDING_MODEL": "none",
        }
        stack = running.enter_context(Stack(home, env=environment, keep_services=False))
        copy_migrated_database(stack.home)
        limits = httpx2.Limits(max_keepalive_connections=0)
        http = running.enter_context(httpx2.Client(timeout=TIMEOUT_SECONDS, trust_env=False, limits=limits))
        site = Site(stack, endpoint, http)
        running.callback(site.close)
        site.prepare()
        yield site

"""What the load benchmarks share: real processes on one home, invented invoices, and a scripted model.

With `--home FOLDER` the home is kept, so that its documents are imported only once. Nothing is embedded.
"""

import argparse
import os
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import psycopg

from benchmarks.cpu_time import cpu_seconds
from benchmarks.installation import installation
from host.home import Home
from tests.support.migrated import copy_migrated_database
from tests.support.model_server import ModelServer, call
from tests.support.stack import Stack

# Without a model, each invoice gives three rows. The scripted model gives one, in one call.
LINES = "List every line item with Description and Amount"
TOTALS = "List the date and net total of every invoice"
ITEMS = ("Desk", "Lamp", "Chair")
WAIT = 0.5


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--home", type=Path, help="keep the database in this folder")
    return parser


def report(line: str) -> None:
    print(f"{line} [load average {os.getloadavg()[0]:.1f}]", flush=True)


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[min(len(values) - 1, int(share * len(values)))]


def invoices(count: int, series: str) -> dict[str, str]:
    from tests.support.asking import invoice

    return {
        f"{number // 100:03}/{number:05}.md": invoice(
            *(f"{item} {number}" for item in ITEMS), number=f"{series}-{number:05}"
        )
        for number in range(count)
    }


@dataclass
class Site:
    """This process sets things up through Django, and the stack's processes do the work."""

    stack: Stack
    owner: psycopg.Connection[Any]
    model: ModelServer | None

    @property
    def request(self) -> str:
        return TOTALS if self.model else LINES

    def member(self, slug: str, documents: int) -> Any:
        """The one member of a tenant with so many invoices. Workers must run, unless it has them already."""
        from jobs.models import Job
        from knowledge.models import Document
        from tenants.isolation import in_tenant
        from tenants.models import Member
        from tests.support.factories import make_member, make_tenant

        slug = f"{slug}-{documents}"
        member = Member.objects.filter(tenant__slug=slug).first()
        member = member or make_member(make_tenant(slug), email=f"{slug}@example.com")
        with in_tenant(member.tenant_id):
            if Document.objects.count() >= documents:
                return member
            began, before = time.perf_counter(), sum(self.cpu().values())
            self.upload(member, invoices(documents, "INV"), "invoices")
            while Job.objects.filter(tenant=member.tenant_id, state__in=Job.OPEN).exists():
                time.sleep(0.5)
        if documents >= 1000:
            seconds, spent = time.perf_counter() - began, sum(self.cpu().values()) - before
            report(f"Imported {documents} in {seconds:.0f} s, {1000 * spent / documents:.1f} CPU ms each")
        return member

    def upload(self, member: Any, files: dict[str, str], name: str) -> None:
        from knowledge.imports import import_files
        from knowledge.models import Collection
        from tests.support.factories import as_files, make_collection

        collection = Collection.objects.filter(name=name).first() or make_collection(member, name=name)
        import_files(actor=member, collection=collection, files=as_files(files)).raise_refusal()

    def ask(self, member: Any, **settings: Any) -> Any:
        """Starts an answer without limits in a new thread. Every document is read anew."""
        from agents.blueprints import enable_blueprint
        from agents.profiles import add_profile
        from agents.threads import ask, start_thread
        from extraction.blueprint import BLUEPRINT, TEMPLATE
        from extraction.models import KeptReading
        from extraction.settings import NO_LIMITS
        from tenants.isolation import in_tenant

        with in_tenant(member.tenant_id):
            KeptReading.objects.all().delete()
            enable_blueprint(actor=None, name=BLUEPRINT)
            slug, chosen = f"load-{uuid.uuid4().hex}", NO_LIMITS | settings
            # With instructions, the model also reads the invoices that the rules can prove.
            chosen |= {"instructions": "Be exact."} if self.model else {}
            profile = add_profile(
                actor=None, slug=slug, template=TEMPLATE, all_collections=True, settings=chosen
            )
            return ask(thread=start_thread(member=member, profile=profile), text=self.request)

    def progress(self, message: Any) -> tuple[str, int]:
        """The run's state, and how many documents it has read."""
        with self.inside(message):
            message.run.refresh_from_db()
        return message.run.state, message.run.input.get("progress", {}).get("done", 0)

    def is_running(self, message: Any) -> bool:
        return self.progress(message)[0] in ("running", "waiting")

    def finish(self, message: Any, documents: int) -> float:
        """Waits for the answer, checks its number of rows, and gives its seconds."""
        while self.is_running(message):
            time.sleep(0.1)
        with self.inside(message):
            run = message.run
            rows = sum(run.extraction_answer.entries.values_list("row_count", flat=True))
        expected = documents * (1 if self.model else len(ITEMS))
        assert (run.state, rows) == ("done", expected), (run.state, rows, run.error)
        return float((run.ended_at - run.created_at).total_seconds())

    def inside(self, owned: Any) -> Any:
        from tenants.isolation import in_tenant

        return in_tenant(owned.tenant_id)

    def stop_runs(self) -> None:
        from jobs.models import Run
        from jobs.runs import OPEN_STATES, stop_run
        from tenants.isolation import in_tenant
        from tenants.models import Tenant

        for tenant in Tenant.objects.all():
            with in_tenant(tenant.pk):
                for run in Run.objects.filter(state__in=OPEN_STATES):
                    stop_run(run)

    def cookie(self, member: Any) -> dict[str, str]:
        from tests.support.web import session_cookie, signed_in

        return dict(session_cookie(signed_in(member)))

    def processes(self) -> dict[str, list[psutil.Process]]:
        found: dict[str, list[psutil.Process]] = {"web": [], "workers": []}
        for child in psutil.Process(self.stack.server.pid).children() if self.stack.server else ():
            with suppress(psutil.Error):
                words = child.cmdline()
                found["workers"] += [child] * ("celery" in words)
                found["web"] += [child] * ("ops.launch.webserver" in words)
        return found

    def cpu(self) -> dict[str, float]:
        spent = {name: sum(cpu_seconds(p.pid) for p in found) for name, found in self.processes().items()}
        return spent | {"PostgreSQL": cpu_seconds(self.stack.pid("postgres"))}

    def megabytes(self) -> dict[str, float]:
        return {
            name: sum(p.memory_info().rss for p in some) / 2**20 for name, some in self.processes().items()
        }

    def connections(self) -> int:
        found = "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'"
        return int(self.owner.execute(found).fetchall()[0][0])


@contextmanager
def site(home: Path | None, *, model_wait: float | None = None) -> Iterator[Site]:
    """With `model_wait`, the processes get a scripted model that waits so many seconds before each reply."""
    os.environ["AUSLESE_EMBEDDING_MODEL"] = "none"
    with tempfile.TemporaryDirectory() as scratch, ModelServer(delay=model_wait or 0) as server:
        home = (home or Path(scratch)).resolve()
        if not (home / "postgres").exists():
            copy_migrated_database(Home(home))
        # The product's defaults, in place of those for tests.
        env = {"AUSLESE_LEASE_SECONDS": "15", "AUSLESE_MODEL_WORKERS": "", "AUSLESE_EMBEDDING_MODEL": "none"}
        if model_wait is not None:
            env |= {"AUSLESE_MODEL": "scripted", "OPENAI_BASE_URL": server.url}
        with installation(home) as owner, Stack(home, env=env, keep_services=False) as stack:
            server.respond = _scripted()
            running = Site(stack, owner, None if model_wait is None else server)
            running.stop_runs()
            yield running
            running.stop_runs()


def _scripted() -> Any:
    from tests.support.reading_model import ScriptedReader

    columns = [{"name": "Date", "type": "date"}, {"name": "Net total", "type": "number"}]
    plan = call("select", unit="document", record="invoice", columns=columns)
    reader = ScriptedReader(fields={"date": r"date: (\S+)", "net_total": r"total: (\S+)"})
    return lambda request: plan if request.tools else reader(request)

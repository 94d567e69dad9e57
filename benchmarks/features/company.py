"""One tenant's invented data. Each part is made when it is first asked for, and not timed."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django.contrib.auth.hashers import make_password
from django.db import connection, transaction

from agents.blueprints import enable_blueprint
from agents.models import Profile, Thread
from agents.profiles import add_profile
from benchmarks.features.clients import wait_for_jobs
from benchmarks.large_table import make_table
from benchmarks.load_site import Site, invoices
from benchmarks.quarters.payments import payments
from extraction.blueprint import BLUEPRINT, TEMPLATE
from extraction.models import Entry, Extraction, Row
from extraction.settings import NO_LIMITS
from knowledge.models import Collection, Content, Document, Folder
from knowledge.search.keyword_index import VERSION
from knowledge.search.models import IndexedContent
from tables.following.models import Following, Places
from tables.matching.engine.items import Item
from tables.results.changes import changed
from tables.results.models import Table
from tenants.models import Member, User
from tests.support import large_library
from tests.support.factories import make_collection, make_member, make_tenant

_AUDIT = """
INSERT INTO tenants_auditentry (tenant_id, at, actor, action, details)
SELECT %(tenant)s, now() - (%(count)s - n) * interval '1 minute', 'person-' || n %% 50 || '@example.com',
    'table.exported', jsonb_build_object('table', n %% 90, 'format', 'csv', 'rows', n)
FROM generate_series(1, %(count)s) n
"""
_CALLS = """
INSERT INTO providers_modelcall (tenant_id, user_id, model, task, step, input_tokens, output_tokens,
    estimated, cost, currency, seconds, at)
SELECT %(tenant)s, (%(users)s::bigint[])[n %% cardinality(%(users)s::bigint[]) + 1], 'model-' || n %% 3,
    'answer', 'answer', n %% 900, n %% 70, false, 0.001, 'EUR', 1, now() - n * interval '1 second'
FROM generate_series(1, %(count)s) n
"""
_LEDGERS = {
    "left": ("Rechnungsnummer", "Kreditor", "Belegdatum", "Offener Betrag"),
    "right": ("Verwendungszweck", "Zahlungspartner", "Buchungstag", "Betrag"),
}


class Company:
    def __init__(self, running: Site, size: int, seed: int) -> None:
        self.running, self.size, self.seed = running, size, seed
        self.member = make_member(make_tenant(f"company-{size}"), admin=True)
        self.slug = self.member.tenant.slug

    def settle(self) -> None:
        wait_for_jobs(self.running)
        self.running.owner.execute("ANALYZE")

    @cached_property
    def invoices(self) -> Collection:
        self.running.upload(self.member, invoices(self.size // 200, f"INV{self.seed}"), "invoices")
        self.settle()
        return Collection.objects.get(name="invoices")

    def profile(self, slug: str, template: str = TEMPLATE) -> Profile:
        enable_blueprint(actor=None, name=BLUEPRINT)
        settings = NO_LIMITS if template == TEMPLATE else {}
        return add_profile(
            actor=None, slug=slug, template=template, collections=[self.invoices], settings=settings
        )

    @cached_property
    def library(self) -> Collection:
        with transaction.atomic():
            for number in range(self.size // 500):
                make_collection(self.member, name=f"shelf-{number}")
            library: Collection = make_collection(self.member, name="library")
            top, counts = Folder.objects.get(collection=library), (self.size // 20, self.size // 500)
            large_library.fill(top, self.member, folders=counts[0], documents=self.size, groups=counts[1])
            _leave_alone(Content.objects.get(sha256="f"))
        self.settle()
        return library

    @cached_property
    def table(self) -> Table:
        table: Table = make_table(self.size, self.size // 50, self.member)[0]
        self.settle()
        return table

    @cached_property
    def ledgers(self) -> dict[str, Table]:
        """Open items and bookings, as if each had been read from one sheet."""
        quarter = payments(self.seed, self.size // 2)
        tables = {side: self._ledger(side, getattr(quarter, side)) for side in _LEDGERS}
        self.settle()
        return tables

    @transaction.atomic
    def _ledger(self, side: str, items: Sequence[Item]) -> Table:
        names, collection = _LEDGERS[side], make_collection(self.member, name=side)
        content = Content.objects.create(sha256=side, reader_version=0, size=1, state="ready")
        _leave_alone(content)
        place = {"collection": collection, "folder": Folder.objects.get(collection=collection)}
        document = Document.objects.create(**place, path=f"{side}.csv", content=content)
        types = ("text", "text", "date", "number")
        columns = [{"name": name, "type": kind} for name, kind in zip(names, types, strict=True)]
        plan = {"unit": "record", "record": "row", "columns": columns}
        extraction = Extraction.objects.create(plan_data=plan, collections=[collection.pk])
        read = {"state": "rows", "row_count": len(items), "reading_data": {"method": "table"}}
        entry = Entry.objects.create(extraction=extraction, document=document, content=content, **read)
        rows = (Row(entry=entry, number=at, record_data=_record(names, one)) for at, one in enumerate(items))
        Row.objects.bulk_create(rows, batch_size=5000)
        table = Table.objects.create(title=side, owner=self.member, extraction=extraction)
        Following.objects.create(table=table, places_data=Places(collections=[collection.pk]).model_dump())
        changed(table)
        return table

    def add_people_and_logs(self) -> None:
        many, password = range(self.size // 100), make_password(None)
        users = User.objects.bulk_create(
            User(email=f"{self.slug}-{number}@example.com", password=password) for number in many
        )
        Member.objects.bulk_create(Member(tenant=self.member.tenant, user=user) for user in users)
        Thread.objects.bulk_create(Thread(member=self.member, title=f"Question {number}") for number in many)
        given = {"tenant": self.member.tenant_id, "count": self.size, "users": [user.pk for user in users]}
        with connection.cursor() as cursor:
            cursor.execute(_AUDIT, given)
            cursor.execute(_CALLS, given)
        self.settle()


def _leave_alone(content: Content) -> None:
    """It has no file, which workers would try to read and index."""
    Content.objects.filter(pk=content.pk).update(reader_version=2**30)
    IndexedContent.objects.create(content=content, version=VERSION, chunks=0)


def _record(names: Sequence[str], item: Item) -> dict[str, Any]:
    values = (item.number or item.text, item.party, str(item.day), f"{item.amount:.2f}")
    cells: dict[str, dict[str, Any]] = {
        name: {"value": value, "text": value, "basis": "printed", "verified": True, "header": name}
        for name, value in zip(names, values, strict=True)
        if value
    }
    cells[names[-1]] |= {"additive": True, "currency": item.currency}
    return {"cells": cells}

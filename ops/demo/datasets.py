"""Adds the demo's dataset collection, and two profiles of the Universal Agent to ask it with."""

import io
import random
from datetime import date, timedelta
from functools import partial

from django.db import transaction
from django.utils.translation import gettext as _

from agents.blueprints import enable_blueprint
from agents.models import Profile
from agents.profiles import add_profile
from knowledge.imports import import_files
from knowledge.models import Collection
from knowledge.sharing import create_collection, grant
from ops.demo.tenant import ACCOUNTS, member_of
from tenants.models import Tenant

COLLECTION, ANALYST, ALL_TOOLS = "sales", "analyst", "universal"
CUSTOMERS = {
    "00117": ("Beispielbau GmbH", "Nord"),
    "00204": ("Mustermühle KG", "Süd"),
    "00351": ("Probewerk AG", "West"),
    "00468": ("Exempel & Söhne", "Süd"),
    "00592": ("Fiktiva Anlagenbau", "Ost"),
}
CENTS = {"Getriebe": 124_900, "Kupplung": 38_750, "Welle": 9_480, "Wartung": 56_000}
ORDERS = 120


def _files() -> dict[str, str]:
    """As a German spreadsheet saves them, with a title row."""
    chance = random.Random(1)
    orders = ["Aufträge 2025 (erfunden)", "", "Auftrag;Datum;Kundennummer;Artikel;Menge;Betrag"]
    for number in range(ORDERS):
        customer, article, count = chance.choice([*CUSTOMERS]), chance.choice([*CENTS]), chance.randint(1, 12)
        euros, cents = divmod(CENTS[article] * count, 100)
        amount = f"{euros:,}".replace(",", ".") + f",{cents:02}"
        day = date(2025, 1, 2) + timedelta(3 * number)
        orders.append(f"A-{1001 + number};{day:%d.%m.%Y};{customer};{article};{count};{amount}")
    customers = ["Kundennummer;Kunde;Region", *(";".join([key, *row]) for key, row in CUSTOMERS.items())]
    return {"orders.csv": "\n".join(orders), "customers.csv": "\n".join(customers)}


@transaction.atomic
def add_datasets(tenant: Tenant) -> None:
    """Call inside the tenant. Does nothing if any part exists, so that users' changes are preserved."""
    if Collection.objects.filter(name=COLLECTION) or Profile.objects.filter(slug__in=(ANALYST, ALL_TOOLS)):
        return
    collection = create_collection(actor=None, title=_("Sales (invented)"), name=COLLECTION, datasets=True)
    for account in ACCOUNTS:
        if member := member_of(tenant, account):
            grant(actor=None, target=collection, holder=member, role=account.role)
    files = [(name, partial(io.BytesIO, text.encode())) for name, text in _files().items()]
    import_files(actor=None, collection=collection, files=files)
    enable_blueprint(actor=None, name="universal")
    add_profile(
        actor=None, slug=ANALYST, name=_("Sales analyst"), template="data-analyst", collections=[collection]
    )
    add_profile(
        actor=None, slug=ALL_TOOLS, name=_("Universal Agent"), template="all-tools", all_collections=True
    )

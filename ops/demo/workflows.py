"""Adds the demo's two workflows with their invented documents. The workers read those in the background."""

from functools import partial
from io import BytesIO
from pathlib import Path

from django.db import transaction
from django.utils.translation import gettext_lazy

from agents.blueprints import enable_blueprint
from agents.models import Profile
from agents.profiles import add_profile
from knowledge.imports import import_files
from knowledge.models import Collection
from knowledge.sharing import create_collection, grant
from ops.demo.tenant import ACCOUNTS, member_of
from tenants.models import Tenant
from workflows.settings import BLUEPRINT

SAMPLES = Path(__file__).parent / "samples" / "workflows"
COLLECTIONS = {
    "canteens": gettext_lazy("Canteens (invented)"),
    "company": gettext_lazy("Company policies (invented)"),
    "questionnaires": gettext_lazy("Questionnaires (invented)"),
}
# The slug of each profile, with its name, its template and its collection.
PROFILES = {
    "canteens": (gettext_lazy("All canteens"), "per-folder-answers", "canteens"),
    "questionnaire": (gettext_lazy("Questionnaire"), "questionnaire", "company"),
}


@transaction.atomic
def add_workflows(tenant: Tenant) -> None:
    """Call inside the tenant. Does nothing if any part exists, so that users' changes are preserved."""
    if Collection.objects.filter(name__in=COLLECTIONS) or Profile.objects.filter(slug__in=PROFILES):
        return
    collections = {name: _collection(tenant, name) for name in COLLECTIONS}
    enable_blueprint(actor=None, name=BLUEPRINT)
    for slug, (name, template, collection) in PROFILES.items():
        add_profile(
            actor=None, slug=slug, name=str(name), template=template, collections=[collections[collection]]
        )


def _collection(tenant: Tenant, name: str) -> Collection:
    collection = create_collection(actor=None, title=str(COLLECTIONS[name]), name=name)
    for account in ACCOUNTS:
        if member := member_of(tenant, account):
            grant(actor=None, target=collection, holder=member, role=account.role)
    paths = sorted((SAMPLES / name).rglob("*.md"))
    files = [
        (path.relative_to(SAMPLES / name).as_posix(), partial(BytesIO, path.read_bytes())) for path in paths
    ]
    import_files(actor=None, collection=collection, files=files)
    return collection

"""What the fuzzed server holds, so that generated requests get past "not found"."""

from pathlib import Path
from typing import Any

from django.test import Client

from accounts.groups import save_group
from accounts.keys import add_key
from agents.models import Profile
from jobs.models import Queue
from jobs.presence import report_presence
from knowledge.sources.models import Source
from knowledge.sources.roots import allow_root
from providers.endpoints import allow_address
from tenants.isolation import in_tenant
from tenants.models import Member
from tests.guards.routes import datasets, review, standing
from tests.guards.world import READER, STRANGER, SYSADMIN, World
from tests.support.factories import make_collection, make_tenant
from workflows.models import Item
from workflows.review.models import Review

_CSRF = "f" * 32


def _signed_in(user: Any) -> dict[str, str]:
    client = Client()
    client.force_login(user)
    cookies = [f"{name}={cookie.value}" for name, cookie in client.cookies.items()]
    return {"Cookie": "; ".join([*cookies, f"csrftoken={_CSRF}"]), "X-CSRFToken": _CSRF}


def seed(folder: Path, model_url: str) -> dict[str, Any]:
    files = folder / "files"
    files.mkdir()
    (files / "note.txt").write_text("A note.")
    tenant = make_tenant()
    allow_address(actor=None, pattern=model_url)
    report_presence(Queue.values, seconds=86_400)
    with in_tenant(tenant.pk):
        world = World(tenant)
        owner, other = world.owner, world.members[STRANGER]
        table_run = world.message.run_id
        datasets.make_figures(world)
        standing.make_tables(world)
        waiting = Review.objects.select_related("run").get(pk=review.waiting(world))
        reported = review.reported(world)
        group = save_group(actor=None, name="Buyers", members=[other])
        allow_root(actor=None, tenant=tenant, path=str(files))
        followed = make_collection(owner, name="followed")
        Source.objects.create(collection=followed, kind="folder", location=str(files), interval_minutes=0)
        make_collection(owner, name="empty")
        Member.objects.filter(pk=owner.pk).update(is_admin=True)
        item = Item.objects.values_list("pk", flat=True).first()
        key = add_key(actor=None, member=owner, name="Fuzzing")[1]
        flows = list(Profile.objects.exclude(slug="tables").values_list("slug", flat=True))
    emails = [other.user.email]
    return {
        "owner": owner.pk,
        "headers": {
            "owner": _signed_in(owner.user),
            "reviewer": _signed_in(world.users[READER]),
            "sysadmin": _signed_in(world.users[SYSADMIN]),
            "key": {"Authorization": f"Bearer {key}"},
        },
        "model_url": model_url,
        "files": str(files),
        # By the part of a route that stands before the parameter.
        "ids": {
            "answers": [str(table_run), str(reported), str(waiting.run_id)],
            "reviews": [str(waiting.pk)],
            "threads": [str(world.message.thread_id)],
            "documents": [world.document.pk],
            "folders": [world.folder.pk],
            "members": [other.pk],
            "groups": [group.pk],
            "collections": ["papers"],
            "profiles": ["tables", flows[0]],
            "tenants": [world.other_tenant.slug],
            "standing-tables": ["lines"],
            "items": [item],
            "export": ["csv", "xlsx", "json"],
            "report": ["md", "docx"],
            "record": ["json", "xlsx"],
        },
        # By the name of a field.
        "values": {
            "collection": ["papers"],
            "collections": [["papers"]],
            "folder": ["open"],
            "member": emails,
            "heir": [owner.user.email],
            "members": [emails],
            "group": ["Buyers"],
            "groups": [[], ["Buyers"]],
            "bases": [[]],
            "profile": ["tables"],
            "blueprint": ["knowledge-extraction"],
            "template": ["document-tables"],
            "document": [world.document.pk],
            "tenant": [tenant.slug],
            "only_for": [tenant.slug],
        },
    }

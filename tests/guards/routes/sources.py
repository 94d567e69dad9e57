"""A collection's source, and the sysadmin's server folders and mail servers."""

import atexit
import shutil
import tempfile

from knowledge.sharing import restrict
from knowledge.sources.mail.servers import allow_mail_server
from knowledge.sources.models import Copy, Source
from knowledge.sources.roots import allow_root
from tests.guards.routes import Route
from tests.guards.routes.admin_site import model_routes
from tests.guards.routes.administration import api, id_of
from tests.guards.routes.knowledge_pages import papers
from tests.guards.world import MEMBERS, OWNER, SYSADMIN
from tests.support.factories import document_at, make_collection


def root(world):
    path = tempfile.mkdtemp(prefix="auslese-root-")
    atexit.register(shutil.rmtree, path, ignore_errors=True)
    return allow_root(actor=None, tenant=world.tenant, path=path, admins_only=False)


def _empty(world):
    return make_collection(world.owner)


def _followed(world):
    """Without a first sync, whose jobs other rows would run."""
    fields = {"kind": "folder", "location": world.once(root).path, "interval_minutes": 0}
    return Source.objects.create(collection=_empty(world), **fields).collection


def empty(world):
    return [world.once(_empty).name]


def followed(world):
    return [world.once(_followed).name]


def _suspect(world):
    document = document_at(make_collection(world.owner, {"wages.txt": "wages"}), "wages.txt")
    restrict(actor=world.owner, target=document)
    source = Source.objects.create(collection=document.collection, kind="folder", interval_minutes=0)
    Copy.objects.create(item=source.items.create(key="wages"), document=document, in_doubt=True)
    return document


def suspected(world):
    return [world.once(_suspect).collection.name]


def suspects(world):
    return [world.once(_suspect).pk]


def folder(world):
    return {"kind": "folder", "location": world.once(root).path, "interval_minutes": 5}


def new_root(world):
    return {"tenant": world.tenant.slug, "path": world.once(root).path}


def mail_server(world):
    return allow_mail_server(actor=None, tenant=world.tenant, address="127.0.0.1:1")


def new_mail_server(world):
    return {"tenant": world.tenant.slug, "address": "127.0.0.1:2"}


ROUTES = [
    Route("knowledge:source", {OWNER}, papers),
    Route("knowledge:source", {OWNER}, followed),
    Route("knowledge:source", {OWNER}, empty, "post", lambda world: folder(world) | {"action": "follow"}),
    api("source", {OWNER}, followed),
    api("source", {OWNER}, empty, "post", folder),
    api("source", {OWNER}, followed, "patch", lambda world: {"interval_minutes": 5}),
    api("source", {OWNER}, followed, "delete"),
    api("source-sync", {OWNER}, followed, "post"),
    Route(
        "knowledge:source_restrictions",
        {OWNER},
        suspected,
        "post",
        lambda world: {"document": suspects(world)},
    ),
    api("source-restrictions", {OWNER}, suspected),
    api(
        "source-restrictions",
        {OWNER},
        suspected,
        "post",
        lambda world: {"documents": suspects(world), "restricted": False},
    ),
    api("server-folders-list", MEMBERS),
    api("platform-server-folders-list", {SYSADMIN}),
    api("platform-server-folders-list", {SYSADMIN}, method="post", data=new_root),
    api("platform-server-folders-detail", {SYSADMIN}, id_of(root), "delete"),
    *model_routes("platform:sources_root", root),
    api("mail-servers-list", MEMBERS),
    api("platform-mail-servers-list", {SYSADMIN}),
    api("platform-mail-servers-list", {SYSADMIN}, method="post", data=new_mail_server),
    api("platform-mail-servers-detail", {SYSADMIN}, id_of(mail_server), "delete"),
    *model_routes("platform:sources_mailserver", mail_server),
]

"""A collection's source, and the sysadmin's server folders."""

import atexit
import shutil
import tempfile

from knowledge.sources.models import Source
from knowledge.sources.roots import allow_root
from tests.guards.routes import Route
from tests.guards.routes.admin_site import model_routes
from tests.guards.routes.administration import api, id_of
from tests.guards.routes.knowledge_pages import papers
from tests.guards.world import MEMBERS, OWNER, SYSADMIN
from tests.support.factories import make_collection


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


def folder(world):
    return {"kind": "folder", "location": world.once(root).path, "interval_minutes": 5}


def new_root(world):
    return {"tenant": world.tenant.slug, "path": world.once(root).path}


ROUTES = [
    Route("knowledge:source", {OWNER}, papers),
    Route("knowledge:source", {OWNER}, followed),
    Route("knowledge:source", {OWNER}, empty, "post", lambda world: folder(world) | {"action": "follow"}),
    api("source", {OWNER}, followed),
    api("source", {OWNER}, empty, "post", folder),
    api("source", {OWNER}, followed, "patch", lambda world: {"interval_minutes": 5}),
    api("source", {OWNER}, followed, "delete"),
    api("source-sync", {OWNER}, followed, "post"),
    api("server-folders-list", MEMBERS),
    api("platform-server-folders-list", {SYSADMIN}),
    api("platform-server-folders-list", {SYSADMIN}, method="post", data=new_root),
    api("platform-server-folders-detail", {SYSADMIN}, id_of(root), "delete"),
    *model_routes("platform:sources_root", root),
]

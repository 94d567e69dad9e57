"""The workflow editor, a definition by REST, and the sysadmin's web search."""

from agents.models import Profile
from tests.guards.routes import Route
from tests.guards.routes.administration import api, id_of
from tests.guards.world import ADMIN, SYSADMIN
from workflows import definition as d
from workflows.editor.persistence import revision_of


def binding_all(world):
    """It binds what the admin may not read, and what is another tenant's."""
    folders = [world.folder.pk, world.locked_folder.pk]
    binding = d.Binding(collections=[world.their_collection.pk], folders=folders)
    loop = d.LoopStep(id="loop", source="folders", root=world.locked_folder.pk)
    return d.Definition(steps=[d.SearchStep(id="search", binding=binding), loop])


def workflow(world):
    settings = {"definition": binding_all(world).model_dump(mode="json")}
    return Profile.objects.create(
        slug="edited", name="Edited", blueprint="workflow", all_collections=True, settings=settings
    )


def opening_the_loop(world):
    return {"draft": binding_all(world).model_dump_json(), "revision": "", "open": "", "do": "open:loop"}


def slug(world):
    return [world.once(workflow).slug]


def emptied(world):
    return {"definition": {}, "revision": revision_of(binding_all(world))}


ROUTES = [
    Route("admin:workflow_editor", {ADMIN}, id_of(workflow)),
    Route("admin:workflow_editor", {ADMIN}, id_of(workflow), "post", opening_the_loop),
    Route("admin:workflow_editor", set(), lambda world: [world.profile.pk]),
    Route("platform:web_search", {SYSADMIN}),
    api("admin-workflow", {ADMIN}, slug),
    api("admin-workflow", {ADMIN}, slug, "put", emptied),
    api("platform-web-search", {SYSADMIN}, method="patch", data=lambda world: {"address": ""}),
    # No address is set, so no server is called.
    api("platform-web-search-test", {SYSADMIN}, method="post"),
]

"""The pages and REST routes of dataset collections."""

from knowledge.models import Role
from knowledge.sharing import grant, restrict
from tests.guards.routes import Route
from tests.guards.routes.administration import api
from tests.guards.world import LOCKED_DOCUMENT, OWNER, READER, READERS, SYSADMIN
from tests.support.factories import document_at, make_collection


def make_figures(world):
    """The locked file has the name of the open one, which must not show in the table's name."""
    locked = f"{LOCKED_DOCUMENT}/sales.csv"
    files = {"open/sales.csv": "item;n\ncable;1\n", locked: f"{LOCKED_DOCUMENT};n\n{LOCKED_DOCUMENT};1\n"}
    collection = make_collection(world.owner, files, name="figures", datasets=True)
    grant(actor=None, target=collection, holder=world.members[READER], role=Role.READER)
    restrict(actor=None, target=document_at(collection, locked).folder)
    return collection


def figures(world):
    return [world.once(make_figures).name]


def sales(**fields):
    return lambda world: {"table": "sales", **fields}


ROUTES = [
    Route("datasets:tables", READERS, figures),
    Route("datasets:preview", READERS, figures, data=sales()),
    Route("datasets:set_layout", {OWNER}, figures, "post", sales()),
    Route("platform:dataset_queries", {SYSADMIN}),
    api("datasets-tables", READERS, figures),
    api("datasets-query", READERS, figures, "post", lambda world: {"sql": "FROM sales"}),
    api("datasets-rows", {OWNER}, figures, "post", sales(rows=[{"n": 2}])),
    api("datasets-reload", {OWNER}, figures, "post", sales()),
    api("datasets-transforms", {OWNER}, figures, "post", sales(query="FROM sales")),
    api("platform-dataset-queries", {SYSADMIN}),
    api("platform-dataset-queries", {SYSADMIN}, method="patch", data=lambda world: {"enabled": False}),
]

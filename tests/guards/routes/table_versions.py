"""Editors sign a table off. All who may open it get its versions, with the rows that they may read."""

from tables.results.access import open_table
from tables.signing.sign_off import proposal_of, sign_off
from tests.guards.routes import Route
from tests.guards.routes.saved_tables import EDITORS, VIEWERS, as_json, saved_table, table


def _sign(world):
    return sign_off(actor=world.owner, table=saved_table(world))


def version(world, *more):
    return table(world, world.once(_sign).number, *more)


def _asked(world):
    return {"version": world.once(_sign).number}


def _stamp(world):
    return {"stamp": proposal_of(open_table(world.owner, saved_table(world).pk)).stamp}


ROUTES = [
    Route("api:table-versions-proposal", EDITORS, table),
    Route("api:table-versions-proposal", EDITORS, table, "post", options=as_json),
    Route("api:table-versions-versions", VIEWERS, table),
    Route("api:table-versions-signed", VIEWERS, version),
    Route("api:table-versions-changes", VIEWERS, version),
    Route("api:saved-tables-rows", VIEWERS, table, data=_asked),
    Route("api:saved-tables-export", VIEWERS, lambda world: table(world, "zip"), data=_asked),
    Route("tables:versions", VIEWERS, table),
    Route("tables:versions", EDITORS, table, "post", _stamp),
    Route("tables:version", VIEWERS, version),
    Route("tables:version_documents", VIEWERS, version),
    Route("tables:version_changes", VIEWERS, version),
    Route("tables:version_download", VIEWERS, lambda world: version(world, "xlsx")),
    Route("tables:version_download", VIEWERS, lambda world: version(world, "zip")),
    Route("tables:hand_over", VIEWERS, table),
]

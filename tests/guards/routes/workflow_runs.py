"""A workflow's run view, its answers, and retrying an item."""

from tests.guards.routes import Route
from tests.guards.routes.administration import api
from tests.guards.world import OWNER
from tests.support.workflows import folder_loop, workflow_chat
from workflows import definition as d
from workflows.models import Item


def _run_and_item(world, *steps):
    run = workflow_chat(world.owner, *steps, collections=[world.collection]).ask("Cable").run
    return [run.pk, Item.objects.get(run=run, folder_id=world.folder.pk).pk]


def searched(world):
    inner = d.SearchStep(id="inner", binding=d.Binding(current_folder=True))
    return _run_and_item(world, d.SearchStep(id="find"), folder_loop(inner))


def failed(world):
    return _run_and_item(world, folder_loop(d.SearchStep(id="inner", query="{{item.nothing}}")))


ROUTES = [
    Route("workflows:run", {OWNER}, lambda world: world.once(searched)[:1]),
    Route("workflows:run", set(), lambda world: [world.message.run_id]),
    Route("workflows:step", {OWNER}, lambda world: [world.once(searched)[0], "find"]),
    Route("workflows:item", {OWNER}, lambda world: world.once(searched)),
    Route("workflows:item", set(), lambda world: [world.once(searched)[0], world.once(failed)[1]]),
    Route("workflows:retry", {OWNER}, lambda world: world.once(failed), "post"),
    api("workflow-runs-workflow", {OWNER}, lambda world: world.once(searched)[:1]),
    api("workflow-runs-retry", {OWNER}, lambda world: world.once(failed), method="post"),
]

import pytest

from jobs.heartbeats import report_presence
from jobs.models import Queue
from tests.guards.world import World


@pytest.fixture
def world(tenant):
    made = World(tenant)
    report_presence(Queue.values, seconds=600)
    return made

import pytest

from providers.client import RetryPolicy, connect, forget_dialects
from tests.support.admins import admin, as_admin, as_sysadmin, sysadmin  # noqa: F401
from tests.support.model_server import ModelServer


@pytest.fixture
def server():
    forget_dialects()
    with ModelServer() as running:
        yield running


@pytest.fixture
def model(server):
    return connect(server.url, retry_policy=RetryPolicy(first_wait=0.001))

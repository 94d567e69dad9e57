"""The fixture of a scripted server as the platform's model. Import it into a test module."""

from functools import partial

import pytest

from providers import choice, client
from tests.support.asking import scripted


@pytest.fixture
def model(model_server, monkeypatch):
    """It plans a table of invoice lines and reads such tables, until a test scripts something else."""
    model_server.respond = scripted()
    monkeypatch.setattr(choice, "RetryPolicy", partial(client.RetryPolicy, first_wait=0, attempts=2))
    return model_server

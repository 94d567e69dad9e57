import pytest

from extraction.llm.reader import MemoryLayouts, Options, read_document
from providers.client import connect
from tests.support.model_server import ModelServer


@pytest.fixture(scope="module")
def running_server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def server(running_server):
    running_server.reset()
    running_server.respond = None
    return running_server


@pytest.fixture
def model(server):
    return connect(server.url, "scripted", context_tokens=32000)


@pytest.fixture
def read(server, model):
    """Reads a document over HTTP. The replies are queued, except one that is a function of every request."""
    layouts = MemoryLayouts()

    def read(doc, plan, *replies, **options):
        if replies and callable(replies[-1]):
            *replies, server.respond = replies
        server.queue(*replies)
        return read_document(doc, plan, model, Options(**options), layouts)

    return read

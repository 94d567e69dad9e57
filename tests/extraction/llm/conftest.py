import pytest

from extraction.checks.report import Report
from extraction.llm.copies import Copier, Copy
from extraction.llm.reader import MemoryLayouts, Options, read_document
from extraction.llm.sample import Sample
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
def without_rules(monkeypatch):
    """As for a layout that the rules cannot read, so that the model's own reading shows."""
    monkeypatch.setattr(Copier, "by_rules", lambda _: Copy([], Report()))
    monkeypatch.setattr("extraction.llm.reader.ModelReader.is_proved", False)


@pytest.fixture
def as_text(monkeypatch, without_rules):
    """As for a document without a list, so that no recipe is asked for."""
    monkeypatch.setattr(Sample, "layout", None)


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

"""A small blueprint that looks at each document in a job of its own, so that tests set the pace."""

import pytest
from django.utils.html import format_html

from agents import progress
from agents.answer_runs import answer_kind
from agents.blueprints import Blueprint, ProfileSettings, Template, blueprints, enable_blueprint
from agents.profiles import add_profile
from agents.scopes import scope_of
from agents.threads import set_answer, start_thread
from jobs.events import emit
from jobs.models import Queue
from jobs.registry import JobKind, job_kinds, run_kinds
from jobs.runs import add_jobs
from tenants.errors import Refusal
from tests.support.factories import make_collection
from tests.support.web import served, signed_in

KIND = "tests.look"


def _advance(run):
    if run.stage:
        set_answer(run, f"You asked: {run.input['request']}")
        return
    run.stage = "looking"
    ids = list(scope_of(run).documents().order_by("path").values_list("pk", flat=True))
    add_jobs(run, KIND, [{"document": pk, "done": n, "total": len(ids)} for n, pk in enumerate(ids, 1)])


def _look(work):
    if work.run.input["request"] == "fail":
        raise Refusal("The <model> is away.")
    with work.commit() as run:
        emit(run, KIND, **work.args)


def _result(message, scope):
    seen = message.run.events.filter(kind=KIND).count()
    return format_html('<button data-send="continue">{} seen</button>', seen) if seen else ""


LOOKING = Blueprint(
    name="looking",
    title="Looking",
    description="Looks at documents.",
    settings=ProfileSettings,
    templates=(Template("look", "Look"),),
    run_kind=KIND,
    examples=("Look at everything",),
    render_result=_result,
)


@pytest.fixture
def papers(member):
    return make_collection(member, {f"{name}.txt": "The same text." for name in "abc"}, name="papers")


@pytest.fixture
def profile(papers, monkeypatch):
    monkeypatch.setitem(blueprints, LOOKING.name, LOOKING)
    monkeypatch.setitem(run_kinds, KIND, answer_kind(_advance))
    monkeypatch.setitem(job_kinds, KIND, JobKind(Queue.CPU, _look, None))
    monkeypatch.setitem(progress._describers, KIND, lambda event, document, scope: document.path)
    enable_blueprint(actor=None, name=LOOKING.name)
    return add_profile(actor=None, slug="looking", template="look", all_collections=True)


@pytest.fixture
def thread(member, profile):
    return start_thread(member=member, profile=profile)


@pytest.fixture
def client(member):
    return signed_in(member)


@pytest.fixture
def url(transactional_db):
    with served() as address:
        yield address

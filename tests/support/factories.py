"""Builds test data through the product's own functions, and runs jobs in the test's process."""

import io
import itertools
from functools import partial

from django.db.models.functions import Now

from jobs.claims import claim
from jobs.models import Job, Queue
from jobs.work import perform
from knowledge.imports import import_files
from knowledge.scope import Scope
from knowledge.sharing import create_collection
from tenants.people import add_member, add_tenant, add_user

PASSWORD = "a password for tests"
_numbers = itertools.count(1)


def make_tenant(slug=None):
    return add_tenant(slug=slug or f"tenant-{next(_numbers)}")


def make_member(tenant, *, admin=False, email=None):
    user = add_user(email=email or f"person-{next(_numbers)}@example.com", password=PASSWORD)
    return add_member(actor=None, tenant=tenant, user=user, admin=admin)


def as_files(files):
    """`{path: text or bytes}` in the form that imports take."""
    data = {path: body.encode() if isinstance(body, str) else body for path, body in files.items()}
    return [(path, partial(io.BytesIO, body)) for path, body in data.items()]


def make_collection(owner, files=None, *, name=None, datasets=False):
    """A collection of the owner's, with these files read."""
    name = name or f"collection-{next(_numbers)}"
    collection = create_collection(actor=owner, title=name, name=name, datasets=datasets)
    if files:
        import_files(actor=owner, collection=collection, files=as_files(files))
        drain()
    return collection


def document_at(collection, path):
    return Scope.for_system(collection).documents().select_related("content").get(path=path)


def folder_at(collection, path):
    return Scope.for_system(collection).folder(collection, path)


def step():
    """Run the next job as a worker would, without waiting out a retry's delay. False if there is none."""
    Job.objects.filter(state=Job.State.QUEUED).update(not_before=Now())
    job = claim(Queue.CPU) or claim(Queue.MODEL)
    if job:
        perform(job)
    return job is not None


def drain():
    while step():
        pass

"""Builds test data through the product's own functions, and runs jobs in the test's process."""

import io
from functools import partial

import factory
from django.db.models.functions import Now

from administration.tenants import add_tenant
from jobs.claims import claim
from jobs.models import Job, Queue
from jobs.work import perform
from knowledge.imports import import_files
from knowledge.scope import Scope
from knowledge.sharing import create_collection
from tenants.people import add_member, add_user

PASSWORD = "a password for tests"


# Each factory's `model` is the product's function that creates the object, so hooks and audits run too.
class TenantFactory(factory.Factory):
    class Meta:
        model = add_tenant

    slug = factory.Sequence(lambda number: f"tenant-{number + 1}")


class UserFactory(factory.Factory):
    class Meta:
        model = add_user

    email = factory.Sequence(lambda number: f"person-{number + 1}@example.com")
    password = PASSWORD


class MemberFactory(factory.Factory):
    class Meta:
        model = add_member

    actor = None
    tenant = factory.SubFactory(TenantFactory)
    user = factory.SubFactory(UserFactory)


class CollectionFactory(factory.Factory):
    """Needs `actor`, who becomes the owner."""

    class Meta:
        model = create_collection

    name = factory.Sequence(lambda number: f"collection-{number + 1}")
    title = factory.SelfAttribute("name")


def _given(**values):
    return {name: value for name, value in values.items() if value}


def make_tenant(slug=None):
    return TenantFactory(**_given(slug=slug))


def make_member(tenant, *, admin=False, email=None):
    return MemberFactory(tenant=tenant, admin=admin, **_given(user__email=email))


def as_files(files):
    """`{path: text or bytes}` in the form that imports take."""
    data = {path: body.encode() if isinstance(body, str) else body for path, body in files.items()}
    return [(path, partial(io.BytesIO, body)) for path, body in data.items()]


def make_collection(owner, files=None, *, name=None, datasets=False):
    """A collection of the owner's, with these files read."""
    collection = CollectionFactory(actor=owner, datasets=datasets, **_given(name=name))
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

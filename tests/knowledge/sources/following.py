"""A followed collection, as its tests handle it."""

from knowledge.models import Role
from knowledge.scope import Scope
from knowledge.sharing import grant
from knowledge.sources.connections import follow
from knowledge.sources.models import Source
from knowledge.sources.status import COUNTS, status_of
from knowledge.sources.sync_run import start_sync
from tests.support.factories import drain, make_collection, make_member


class Followed:
    def __init__(self, owner):
        self.owner, self.collection = owner, make_collection(owner)
        self.target = {"actor": owner, "collection": self.collection}

    def follow(self, **options):
        follow(**self.target, **options)
        return self

    def reader(self, email=None):
        member = make_member(self.owner.tenant, email=email)
        grant(actor=None, target=self.collection, holder=member, role=Role.READER)
        return member

    def sync(self, **options):
        """Also finishes the first one. Returns the counts that are not zero."""
        start_sync(self.source, **options)
        drain()
        return {name: count for name, count in self.source.counts.items() if name in COUNTS}

    @property
    def source(self):
        return Source.objects.get(collection=self.collection)

    @property
    def status(self):
        return status_of(self.owner, self.source)

    @property
    def remarks(self):
        return {remark.code: (remark.count, remark.paths) for remark in self.status.remarks}

    def _scope(self, member):
        return Scope.for_member(member) if member else Scope.for_system(self.collection)

    def documents(self, member=None):
        return dict(self._scope(member).documents().values_list("path", "pk"))

    def paths(self, member=None):
        return sorted(self.documents(member))

    def folders(self, member=None):
        return sorted(self._scope(member).folders().exclude(path="").values_list("path", flat=True))

"""The REST routes of a collection's source, and of the sysadmin's server folders and mail servers."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from knowledge.scope import Scope
from knowledge.sources import connections
from knowledge.sources.mail.servers import allow_mail_server, mail_servers, withdraw_mail_server
from knowledge.sources.models import MailServer, Root, Source
from knowledge.sources.restrictions import awaiting_decision, decide
from knowledge.sources.roots import allow_root, roots_for, withdraw_root
from knowledge.sources.status import status_of
from tenants.api.base import MemberApi, PlatformApi
from tenants.api.fields import ByName
from tenants.models import Tenant


class SourceChangeSerializer(serializers.Serializer[Any]):
    interval_minutes = serializers.IntegerField(required=False, help_text="0: only on request.")
    credential = serializers.CharField(
        required=False,
        trim_whitespace=False,
        help_text="A password, a client secret, or a certificate with its key as PEM. Never returned.",
    )


class NewSourceSerializer(SourceChangeSerializer):
    kind = serializers.CharField(help_text="`folder`, `sharepoint` or `imap`.")
    location = serializers.CharField(
        help_text="The folder's full path, the site's address, or the mail server."
    )
    library = serializers.CharField(required=False, allow_blank=True, help_text="Else the site's default.")
    directory_id = serializers.CharField(required=False)
    client_id = serializers.CharField(required=False)
    user = serializers.CharField(required=False, help_text="The mailbox's user name.")
    folder = serializers.CharField(required=False, allow_blank=True, help_text="Of the mailbox. Else INBOX.")
    since = serializers.DateField(required=False, allow_null=True, help_text="No older mails are taken.")


class SyncSerializer(serializers.Serializer[Any]):
    full = serializers.BooleanField(default=False, help_text="Check all permissions and unreadable files.")
    allow_empty = serializers.BooleanField(default=False, help_text="Delete even if the source is empty.")


class SourceRemarkSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    reason = serializers.CharField()
    count = serializers.IntegerField()
    paths = serializers.ListField(child=serializers.CharField(), help_text="Some that you may read.")


class SourceSerializer(serializers.Serializer[Any]):
    kind = serializers.CharField(source="source.kind")
    location = serializers.CharField(source="source.location")
    library = serializers.CharField(source="source.library")
    directory_id = serializers.CharField(source="source.directory_id")
    client_id = serializers.CharField(source="source.client_id")
    user = serializers.CharField(source="source.mail_user")
    folder = serializers.CharField(source="source.mail_folder")
    since = serializers.DateField(source="source.mail_since", allow_null=True)
    interval_minutes = serializers.IntegerField(source="source.interval_minutes")
    running = serializers.BooleanField()
    next_at = serializers.DateTimeField(allow_null=True)
    ended_at = serializers.DateTimeField(source="source.ended_at", allow_null=True)
    succeeded_at = serializers.DateTimeField(source="source.succeeded_at", allow_null=True)
    closes_at = serializers.DateTimeField(
        source="source.closes_at",
        allow_null=True,
        help_text="A library's documents are hidden from then on, unless a sync confirms their permissions.",
    )
    error_code = serializers.CharField(source="source.problem")
    error = serializers.CharField()
    counts = serializers.DictField(child=serializers.IntegerField())
    remarks = SourceRemarkSerializer(many=True)


class _SourceApi(MemberApi):
    serializer_class = SourceSerializer

    @property
    def target(self) -> dict[str, Any]:
        collection = Scope.for_member(self.actor).listed_collection(self.kwargs["name"])
        return {"actor": self.actor, "collection": collection}

    def state(self, status: int = 200) -> Response:
        source: Source = connections.source_of(**self.target)
        return self.shown(status_of(self.actor, source), status)


class CollectionSource(_SourceApi):
    def get(self, request: Request, name: str) -> Response:
        """What the collection follows, and its last sync. For its owners."""
        return self.state()

    @extend_schema(request=NewSourceSerializer, responses={201: SourceSerializer})
    def post(self, request: Request, name: str) -> Response:
        """Follow a source. Except for a mail folder, the collection must be empty."""
        connections.follow(**self.target, **self.checked(NewSourceSerializer))
        return self.state(201)

    @extend_schema(request=SourceChangeSerializer)
    def patch(self, request: Request, name: str) -> Response:
        connections.change_source(**self.target, **self.checked(SourceChangeSerializer))
        return self.state()

    def delete(self, request: Request, name: str) -> Response:
        """Stop following. The documents stay, except a library's."""
        connections.unfollow(**self.target)
        return Response(status=204)


class SourceSync(_SourceApi):
    @extend_schema(request=SyncSerializer, responses={202: SourceSerializer})
    def post(self, request: Request, name: str) -> Response:
        """Sync now, unless a sync is running."""
        connections.sync_now(**self.target, **self.checked(SyncSerializer))
        return self.state(202)


class DecisionSerializer(serializers.Serializer[Any]):
    documents = serializers.ListField(child=serializers.IntegerField(), max_length=1000)
    restricted = serializers.BooleanField(write_only=True, help_text="False lifts the restriction.")


class SourceRestrictions(_SourceApi):
    def waiting(self) -> Response:
        documents = awaiting_decision(self.actor, self.target["collection"])
        return Response({"documents": list(documents.values_list("pk", flat=True))})

    @extend_schema(responses=DecisionSerializer)
    def get(self, request: Request, name: str) -> Response:
        """Your documents that were restricted because they may be a restricted file under another name."""
        return self.waiting()

    @extend_schema(request=DecisionSerializer, responses=DecisionSerializer)
    def post(self, request: Request, name: str) -> Response:
        """Decide about some of them. Returns those that are left."""
        decide(**self.target, **self.checked(DecisionSerializer))
        return self.waiting()


class RootSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    tenant = ByName("slug", queryset=Tenant.objects.all())
    path = serializers.CharField()
    admins_only = serializers.BooleanField(default=True)


class OwnRoots(MemberApi, GenericViewSet[Any]):
    """The server folders below which you may let a collection follow a folder."""

    serializer_class = RootSerializer
    queryset = Root.objects.none()

    def list(self, request: Request) -> Response:
        return self.paged(roots_for(self.actor).select_related("tenant"))


class Roots(PlatformApi, mixins.ListModelMixin, mixins.DestroyModelMixin, GenericViewSet[Any]):
    """The server folders that tenants' collections may follow."""

    serializer_class = RootSerializer
    queryset = Root.objects.select_related("tenant").order_by("path")

    def create(self, request: Request) -> Response:
        return self.shown(allow_root(actor=self.actor, **self.checked()), 201)

    def perform_destroy(self, instance: Any) -> None:
        withdraw_root(actor=self.actor, root=instance)


class MailServerSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    tenant = ByName("slug", queryset=Tenant.objects.all())
    address = serializers.CharField(help_text="HOST or HOST:PORT.")
    starttls = serializers.BooleanField(default=False)
    authority = serializers.CharField(
        default="", allow_blank=True, help_text="A certificate to trust, as PEM."
    )


class OwnMailServers(MemberApi, GenericViewSet[Any]):
    """The IMAP servers on which you may let a collection follow a folder."""

    serializer_class = MailServerSerializer
    queryset = MailServer.objects.none()

    def list(self, request: Request) -> Response:
        return self.paged(mail_servers().select_related("tenant"))


class MailServers(PlatformApi, mixins.ListModelMixin, mixins.DestroyModelMixin, GenericViewSet[Any]):
    """The IMAP servers whose folders tenants' collections may follow."""

    serializer_class = MailServerSerializer
    queryset = MailServer.objects.select_related("tenant").order_by("address", "pk")

    def create(self, request: Request) -> Response:
        return self.shown(allow_mail_server(actor=self.actor, **self.checked()), 201)

    def perform_destroy(self, instance: Any) -> None:
        withdraw_mail_server(actor=self.actor, server=instance)

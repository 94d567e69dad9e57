"""What every REST view shares: who may call it, in which tenant it runs, its input, and paging."""

from contextlib import ExitStack
from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.renderers import JSONRenderer
from rest_framework.response import Response

from tenants.adminsite.sites import is_sysadmin, is_tenant_admin
from tenants.api.fields import refuse_unknown
from tenants.isolation import in_tenant
from tenants.middleware import second_factor_message
from tenants.models import Member, User


class MemberApi(GenericAPIView[Any]):
    """For any member, inside their tenant."""

    # A view set changes a row with PATCH alone.
    http_method_names = ["get", "post", "patch", "delete"]
    # Whether the schema lists 409.
    may_conflict = False
    needs_member = True

    def refusal_for(self, request: Any) -> str | None:
        return (
            None
            if request.member
            else _("Your account belongs to no active tenant. Ask a tenant admin to add you.")
        )

    @property
    def actor(self) -> Any:
        actor: Member = self.request.member  # type: ignore[attr-defined]
        return actor

    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        with ExitStack() as self._tenant:
            return super().dispatch(request, *args, **kwargs)

    def initial(self, request: Any, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if request.barred and not request.member and self.needs_member:
            self.permission_denied(request, second_factor_message(request.barred))
        if message := self.refusal_for(request):
            self.permission_denied(request, message)
        # The tenant is known only after authentication.
        self._tenant.enter_context(in_tenant(getattr(self.actor, "tenant_id", None)))

    def perform_content_negotiation(self, request: Any, force: bool = False) -> Any:
        """Ignores `Accept`: each route has one format, and a client may list only a download's media type."""
        return JSONRenderer(), JSONRenderer.media_type

    def checked(self, shape: type[serializers.BaseSerializer[Any]] | None = None) -> dict[str, Any]:
        """The valid input: the query of a GET, else the body. With PATCH, every field is optional."""
        request = self.request
        serializer = (shape or self.get_serializer_class())(
            data=request.query_params if request.method == "GET" else request.data,
            partial=request.method == "PATCH",
            context=self.get_serializer_context(),
        )
        refuse_unknown(serializer, also=("page", "page_size") if request.method == "GET" else ())
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)

    def shown(self, row: Any, status: int = 200) -> Response:
        return Response(self.get_serializer(row).data, status)

    def paged(self, rows: Any) -> Response:
        return self.get_paginated_response(self.get_serializer(self.paginate_queryset(rows), many=True).data)


class AdminApi(MemberApi):
    def refusal_for(self, request: Any) -> str | None:
        return None if is_tenant_admin(request) else _("Only a tenant admin can do this.")


class PlatformApi(MemberApi):
    """For a sysadmin, outside any tenant."""

    needs_member = False

    def refusal_for(self, request: Any) -> str | None:
        return None if is_sysadmin(request) else _("Only a sysadmin can do this.")

    @property
    def actor(self) -> Any:
        user: User = self.request.user  # type: ignore[assignment]
        return user

"""A tenant admin's pages for members, invitations and groups."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import Count, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from accounts.groups import claim_of, groups_of, members_of, save_group
from accounts.invitations import DAYS, invite, withdraw_invitation
from accounts.mail import can_mail
from accounts.models import Identity, Invitation
from administration.members import change_member, delete_group, remove_member
from tenants.adminsite.forms import posted
from tenants.adminsite.model_pages import TenantAdmin, WithFormPage, of_current_tenant
from tenants.adminsite.sites import SidebarLink, tenant_site
from tenants.models import Group, Member


def _members() -> QuerySet[Member]:
    return of_current_tenant(Member.objects.select_related("user").order_by("user__email"))


def _add_role_fields(form: forms.Form) -> None:
    form.fields["is_admin"] = forms.BooleanField(
        label=_("Tenant admin"),
        required=False,
        help_text=_("Manages people, profiles and models, but reads no document without a grant."),
    )
    if Group.objects.exists():
        groups = Group.objects.order_by("name")
        form.fields["groups"] = forms.ModelMultipleChoiceField(groups, label=_("Groups"), required=False)


@admin.register(Member, site=tenant_site)
class MemberAdmin(WithFormPage, TenantAdmin):
    entry = SidebarLink(
        "people", gettext_lazy("Members"), "person", gettext_lazy("Roles, groups and removal."), 10
    )
    can = ("change", "delete")
    list_display = ["address", "role", "group_names", "since"]
    list_before_template = "accounts/admin/invite_button.html"
    search_fields = ["user__email"]
    ordering = ["user__email"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Member]:
        names = Group.objects.filter(auth_group__user=OuterRef("user")).order_by("name").values("name")
        return _members().annotate(names=ArraySubquery(names))

    @admin.display(description=gettext_lazy("Email address"), ordering="user__email")
    def address(self, member: Member) -> str:
        return member.user.email

    @admin.display(description=gettext_lazy("Role"), ordering="is_admin")
    def role(self, member: Member) -> str:
        return _("Tenant admin") if member.is_admin else _("Member")

    @admin.display(description=gettext_lazy("Groups"))
    def group_names(self, member: Any) -> str:
        return ", ".join(member.names)

    @admin.display(description=gettext_lazy("Member since"), ordering="created_at")
    def since(self, member: Member) -> Any:
        return member.created_at

    def edit(self, request: Any, row: Any) -> HttpResponse:
        form = forms.Form(posted(request), initial={"is_admin": row.is_admin, "groups": groups_of(row)})
        _add_role_fields(form)
        if Identity.objects.filter(member=row).exists():
            form.fields["forget_identity"] = forms.BooleanField(
                label=_("Undo the link to the account at the provider"),
                required=False,
                help_text=_("The next single sign-on with this address makes a new one."),
            )

        def save(data: dict[str, Any]) -> str:
            change_member(actor=request.member, member=row, **data)
            return "/" if row == request.member and not row.is_admin else self.url("changelist")

        return self.form_page(request, form, row, save=save, title=row.user.email)

    def delete_view(self, request: Any, object_id: str, extra_context: Any = None) -> HttpResponse:
        member = self.row(request, object_id)
        onward = "/" if member == request.member else self.url("changelist")
        form = forms.Form(posted(request), initial={"heir": request.member.pk})
        form.fields["heir"] = forms.ModelChoiceField(
            _members().exclude(pk=member.pk),
            label=_("Hand the collections over to"),
            help_text=_("Also the restricted folders and documents that have no other owner."),
        )

        def save(data: dict[str, Any]) -> str:
            remove_member(actor=request.member, member=member, heir=data["heir"])
            return onward

        return self.form_page(
            request,
            form,
            member,
            save=save,
            title=_("Remove %(email)s") % {"email": member.user.email},
            intro=_("Their keys, grants and running answers end. Their threads and attachments are deleted."),
            button=_("Remove the member"),
            done=_("The member was removed."),
            danger=True,
            delete_url="",
        )


@admin.register(Invitation, site=tenant_site)
class InvitationAdmin(WithFormPage, TenantAdmin):
    entry = SidebarLink(
        "people", gettext_lazy("Invitations"), "mail", gettext_lazy("By link or by mail."), 20
    )
    can = ("add", "change", "delete")
    delete_notice = gettext_lazy("Its link stops working.")
    list_display = ["email", "is_admin", "mailed", "valid_until"]
    search_fields = ["email"]
    ordering = ["-pk"]

    @admin.display(description=gettext_lazy("Valid until"), ordering="expires_at")
    def valid_until(self, invitation: Invitation) -> Any:
        return _("expired") if invitation.expired else invitation.expires_at

    def edit(self, request: Any, row: Any) -> HttpResponse:
        if row and request.method == "GET" and (link := request.session.pop(f"link:{row.pk}", "")):
            return tenant_site.render(request, "accounts/admin/link.html", row.email, link=link)
        earlier = row and {"email": row.email, "is_admin": row.is_admin, "groups": row.groups.all()}
        form = forms.Form(posted(request), initial={"mailed": can_mail(), **(earlier or {})})
        form.fields["email"] = forms.EmailField(label=_("Email address"), max_length=254, disabled=bool(row))
        _add_role_fields(form)
        if can_mail():
            form.fields["mailed"] = forms.BooleanField(
                label=_("Send by mail"), required=False, help_text=_("Otherwise you get a link to pass on.")
            )

        def save(data: dict[str, Any]) -> str:
            invitation, link = invite(actor=request.member, **data)
            if not link:
                return self.url("changelist")
            # Shown after a redirect, since reloading the reply to a POST would invite again and end the link.
            request.session[f"link:{invitation.pk}"] = link
            return self.url("change", invitation.pk)

        intro = _("An invitation works once, for %(days)s days. Inviting again revokes the earlier link.")
        if row and not row.expired:
            intro = _(
                "This invitation's link still works, but is not shown again. Inviting again revokes it."
            )
        return self.form_page(
            request,
            form,
            row,
            save=save,
            intro=intro % {"days": DAYS},
            button=_("Invite"),
            done=_("The invitation was created."),
        )

    def delete_model(self, request: Any, obj: Any) -> None:
        withdraw_invitation(actor=request.member, invitation=obj)


@admin.register(Group, site=tenant_site)
class GroupAdmin(WithFormPage, TenantAdmin):
    entry = SidebarLink(
        "people", gettext_lazy("Groups"), "groups", gettext_lazy("For sharing with many people at once."), 30
    )
    delete_notice = gettext_lazy("Its members lose what was shared with the group, and its profiles.")
    list_display = ["title", "size", "at_provider"]
    search_fields = ["name"]
    ordering = ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Group]:
        return (
            super().get_queryset(request).select_related("claim").annotate(people=Count("auth_group__user"))
        )

    @admin.display(description=gettext_lazy("Name"), ordering="name")
    def title(self, group: Group) -> str:
        return group.name

    @admin.display(description=gettext_lazy("Members"), ordering="people")
    def size(self, group: Any) -> int:
        return int(group.people)

    @admin.display(description=gettext_lazy("Group at the provider"))
    def at_provider(self, group: Group) -> str:
        return claim_of(group)

    def edit(self, request: Any, row: Any) -> HttpResponse:
        earlier = row and {"name": row.name, "members": members_of(row), "claim": claim_of(row)}
        form = forms.Form(posted(request), initial=earlier)
        form.fields["name"] = forms.CharField(label=_("Name"), max_length=150)
        form.fields["members"] = forms.ModelMultipleChoiceField(
            _members(), label=_("Members"), required=False
        )
        form.fields["claim"] = forms.CharField(
            label=_("Group at the provider"),
            max_length=300,
            required=False,
            help_text=_(
                "At each single sign-on, people with this value in their claim join, and others leave."
            ),
        )

        def save(data: dict[str, Any]) -> str:
            save_group(actor=request.member, group=row, **data)
            return self.url("changelist")

        return self.form_page(request, form, row, save=save)

    def delete_model(self, request: Any, obj: Any) -> None:
        delete_group(actor=request.member, group=obj)

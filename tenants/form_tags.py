"""Overrides `{% csrf_token %}` in all templates, including the admin's, to add the hidden tenant field."""

from django import template
from django.template.defaulttags import CsrfTokenNode
from django.utils.html import format_html

from tenants.page_tenant import PARAMETER

register = template.Library()


@register.simple_tag(takes_context=True)
def csrf_token(context: template.Context, name_tenant: bool = True) -> str:
    token = CsrfTokenNode().render(context)
    member = getattr(context.get("request"), "member", None)
    if not (member and name_tenant):
        return token
    return format_html('{}<input type="hidden" name="{}" value="{}">', token, PARAMETER, member.tenant_id)

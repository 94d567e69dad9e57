"""Small pieces of the admin's lists."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest
from django.utils.formats import number_format
from django.utils.html import format_html
from django_stubs_ext import StrOrPromise

PAGE_SIZE = 50


def page_of(request: HttpRequest, rows: Any) -> Page[Any]:
    """For the template admin/pager.html."""
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


def badge(text: StrOrPromise, tone: str = "") -> str:
    return format_html('<span class="badge {}">{}</span>', tone, text)


def grouped(number: int) -> str:
    return number_format(number, force_grouping=True)

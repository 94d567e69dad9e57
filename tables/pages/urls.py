"""The routes of saved tables' pages."""

from django.urls import URLPattern

app_name = "tables"
urlpatterns: list[URLPattern] = []

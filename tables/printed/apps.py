"""The app keeps the label under which its migrations are recorded."""

from django.apps import AppConfig


class PrintedTablesConfig(AppConfig):
    name = "tables.printed"
    label = "standing"

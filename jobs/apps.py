"""Registers the job system's own jobs at start-up, and starts the database session monitor."""

from importlib import import_module

from django.apps import AppConfig
from django.db.backends.signals import connection_created

from jobs.sessions import watch_session


class JobsConfig(AppConfig):
    name = "jobs"

    def ready(self) -> None:
        import_module("jobs.work")
        connection_created.connect(watch_session)

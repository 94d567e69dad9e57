"""Real PostgreSQL and Redis for the tests, started on first need, and the fixtures that most tests share."""

import os
from pathlib import Path

import pytest
from django.conf import settings
from django.core.cache import cache
from django.db import connection
from django.test import override_settings
from django.utils import translation

from host.home import Home
from host.services import embedded
from ops.connections import celery_broker, channel_layer, database
from tenants.isolation import in_tenant
from tests.support import factories
from tests.support.migrated import copy_migrated_database
from tests.support.model_server import ModelServer


def _connect(url, role):
    connection.close()
    connection.close_pool()
    connection.settings_dict.update(database(url, role=role))


@pytest.fixture(scope="session")
def services():
    home = Home(Path(os.environ["AUSLESE_HOME"]))
    copy_migrated_database(home)
    with embedded(home, durable=False) as running:
        url = running.redis_url
        with override_settings(
            REDIS_URL=url,
            CACHES={"default": {**settings.CACHES["default"], "LOCATION": url}},
            CHANNEL_LAYERS={"default": channel_layer(url)},
            CELERY_BROKER_URL=celery_broker(url),
        ):
            yield running


@pytest.fixture(scope="session")
def django_db_setup(services, django_db_blocker):
    """Run every test under the application's restricted role."""
    with django_db_blocker.unblock():
        _connect(services.database_url, None)
        with connection.cursor() as cursor:
            # Only for emptying the tables after a test that commits.
            cursor.execute(f"GRANT TRUNCATE ON ALL TABLES IN SCHEMA public TO {settings.DATABASE_APP_ROLE}")
        _connect(services.database_url, settings.DATABASE_APP_ROLE)
    yield
    connection.close_pool()


@pytest.fixture(autouse=True)
def _english():
    """A request leaves its language active in the thread, and so for the next test."""
    translation.deactivate()


@pytest.fixture
def tenant(db):
    """A tenant that the test is inside of."""
    cache.clear()
    made = factories.make_tenant()
    with in_tenant(made.pk):
        yield made


@pytest.fixture
def member(tenant):
    return factories.make_member(tenant)


@pytest.fixture
def model_server(monkeypatch):
    """A scripted server that is the platform's model. It also gets to plan the tests' plain requests."""
    monkeypatch.setattr("extraction.planning.planner.is_plain", lambda plan: False)
    with ModelServer() as server:
        monkeypatch.setenv("AUSLESE_MODEL", "scripted")
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server

import pytest

from accounts.provider import save_provider
from providers.endpoints import allow_address
from tenants.isolation import in_tenant
from tests.support.factories import make_member
from tests.support.identity_provider import CLIENT_ID, SECRET, IdentityProvider


@pytest.fixture
def admin(tenant):
    return make_member(tenant, admin=True)


@pytest.fixture
def outbox(settings, mailoutbox):
    settings.EMAIL_HOST = "127.0.0.1"
    return mailoutbox


@pytest.fixture
def provider(admin):
    with IdentityProvider() as server:
        with in_tenant(None):
            allow_address(actor=None, pattern=server.url)
        save_provider(actor=admin, name="Staff", issuer=server.url, client_id=CLIENT_ID, secret=SECRET)
        yield server

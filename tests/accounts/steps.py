"""What a person does on the pages for signing in."""

import http.client
import re
import time
from urllib.parse import urlsplit

from allauth.mfa.totp.internal import auth as totp
from django.test import Client

from tests.support.factories import PASSWORD

JSON = {"content_type": "application/json"}


def user_id(client):
    return int(client.session.get("_auth_user_id", 0))


def sign_in(email, password=PASSWORD):
    client = Client()
    client.post("/accounts/login/", {"login": email, "password": password})
    return client


def link_in(message):
    return re.search(r"http\S+", message.body)[0]


def add_second_factor(user):
    secret = totp.generate_totp_secret()
    totp.TOTP.activate(user, secret)
    return secret


def code_for(secret):
    return totp.format_hotp_value(totp.hotp_value(secret, int(time.time()) // 30))


def visit_provider(leaving):
    """Where the provider sends the browser back to."""
    address = urlsplit(leaving.context["address"])
    connection = http.client.HTTPConnection(address.netloc)
    connection.request("GET", f"{address.path}?{address.query}")
    return connection.getresponse().getheader("Location")


def way_back(client, tenant):
    return visit_provider(client.post("/accounts/sso/", {"tenant": tenant.slug}))


def through(provider, tenant, email, **claims):
    provider.claims = {"sub": f"id-{email}", "email": email, "email_verified": True, **claims}
    client = Client()
    client.last = client.get(way_back(client, tenant))
    return client

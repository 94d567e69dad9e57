"""The web server in a thread of the test's process, for tests that run each job when they choose to."""

import contextvars
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import uvicorn
from django.conf import settings
from django.db import connection
from django.test import Client


@contextmanager
def served():
    """Gives the server's address. The test must commit: `django_db(transaction=True)`."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = uvicorn.Server(uvicorn.Config("config.asgi:application", lifespan="off", log_config=None))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(20)


def signed_in(member):
    client = Client()
    client.force_login(member.user)
    return client


def session_cookie(client):
    name = settings.SESSION_COOKIE_NAME
    return {"name": name, "value": client.cookies[name].value}


def aside(function, *args, **kwargs):
    """Call Django while Playwright's event loop occupies the test's thread."""

    def call():
        try:
            return function(*args, **kwargs)
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(contextvars.copy_context().run, call).result()

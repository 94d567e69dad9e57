"""The table of every route and who may use it. Each module here adds an area's `ROUTES`."""

import importlib
import io
import pkgutil
import zipfile
from collections.abc import Callable
from dataclasses import dataclass

from django.db import transaction
from django.urls import reverse


@dataclass(frozen=True)
class Route:
    """A request that succeeds for the `allowed` roles and is refused for all others.

    `args`, `data` and `headers` take the world. A route may have several rows, such as one with a
    locked document's id that nobody is allowed.
    """

    name: str
    allowed: set[str]
    args: Callable = lambda world: []
    method: str = "get"
    data: Callable = lambda world: {}
    # Further arguments of the test client, such as `content_type`; takes the world and the role.
    options: Callable = lambda world, role: {}

    def prepare(self, world, role):
        """A function that sends the request, undoes what it wrote, and returns the response and its text."""
        url, data = reverse(self.name, args=self.args(world)), self.data(world)
        options = self.options(world, role)
        world.session(role)  # Before the transaction that is taken back.

        def send():
            with transaction.atomic():
                response = getattr(world.client(role), self.method)(url, data, **options)
                text = _text(response)
                transaction.set_rollback(True)
            return response, text

        return send


def unpacked(data):
    """With the names and contents of all that a ZIP file holds, at any depth."""
    if not data.startswith(b"PK"):
        return data
    archive = zipfile.ZipFile(io.BytesIO(data))
    return b"".join(name.encode() + unpacked(archive.read(name)) for name in archive.namelist())


def _text(response):
    body = unpacked(b"".join(response) if response.streaming else response.content)
    return f"{dict(response.headers)}{body.replace(bytes(1), b'').decode(errors='replace')}".lower()


def all_routes():
    modules = (
        importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)
    )
    return [route for module in modules for route in module.ROUTES]

import io
from zipfile import ZipFile

import pytest

from tests.support.asking import invoice
from tests.support.factories import make_collection
from tests.support.web import signed_in

LAMP = invoice("Lamp")


class Signing:
    """The table's routes, as its owner calls them."""

    def __init__(self, api, member, table):
        self.api, self.member, self.url = api, member, f"tables/{table.pk}/"

    def get(self, path, status=200, **options):
        return self.api("get", self.url + path, status, **options)

    def post(self, path, status=201, **body):
        return self.api("post", self.url + path, status, **body)

    def sign(self, **options):
        return self.post("sign-off/", **options)

    def edit(self, kind, line, **body):
        """Of the row with this description."""
        rows = self.get("rows/")["rows"]
        key = next(row["key"] for row in rows if row["cells"]["Description"]["value"] == line)
        path = "comments/" if kind == "comment" else f"edits/{kind}/"
        response = signed_in(self.member).post(
            f"/api/{self.url}{path}", {"row": key, **body}, content_type="application/json"
        )
        assert response.status_code < 300, response.content

    def zip(self, query="", by=None):
        response = signed_in(by or self.member).get(f"/api/{self.url}export/zip/{query}")
        assert (response.status_code, response["Content-Type"]) == (200, "application/zip")
        return ZipFile(io.BytesIO(b"".join(response)))


@pytest.fixture
def collection(member):
    return make_collection(member, {"a.md": invoice("Cable", "Desk"), "b.md": LAMP})


@pytest.fixture
def signing(api, member, table):
    return Signing(api, member, table)

import pytest

from tests.support.web import served


@pytest.fixture(scope="package")
def url():
    with served() as address:
        yield address

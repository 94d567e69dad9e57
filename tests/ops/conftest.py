import pytest

from tests.support.s3_server import s3_server


@pytest.fixture(scope="session")
def s3_url(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as url:
        yield url

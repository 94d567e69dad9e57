import pytest

from knowledge import read_job
from knowledge.sources.roots import allow_root
from parsing.child_process import parse
from tests.knowledge.sources.following import Followed


@pytest.fixture(autouse=True)
def _read_in_this_process(monkeypatch):
    """A child process and a search index for each file would take most of these tests' time."""
    monkeypatch.setattr(read_job, "run_limited", lambda _name, *arguments, **_limits: parse(*arguments))
    monkeypatch.setattr(read_job, "record_file_metadata", lambda by_content: None)
    monkeypatch.setattr(read_job, "searched_contents", lambda contents: set())


@pytest.fixture
def share(tenant, tmp_path):
    (path := tmp_path / "share").mkdir()
    allow_root(actor=None, tenant=tenant, path=str(path), admins_only=False)
    return path


@pytest.fixture
def on_disk(member, share):
    """Takes `{path: text}` and returns the synced collection."""

    def made(files):
        for path, body in files.items():
            (share / path).parent.mkdir(parents=True, exist_ok=True)
            (share / path).write_bytes(body.encode() if isinstance(body, str) else body)
        followed = Followed(member).follow(kind="folder", location=str(share))
        followed.sync()
        return followed

    return made

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from host import programs
from host.errors import HostError


@pytest.fixture
def installs(monkeypatch, tmp_path):
    """Stands in for the download, which the tests of the services do for real."""
    done = []

    async def install(packages, prefix, cache):
        (prefix / "bin").mkdir(parents=True)
        time.sleep(0.05)
        (prefix / "bin" / "made-up-tool").touch()
        done.append(prefix)

    monkeypatch.setenv("AUSLESE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(programs, "_install", install)
    return done


def fetch(name):
    return programs.fetch([name]) / name


def test_racing_starts_fetch_once(installs):
    with ThreadPoolExecutor(4) as pool:
        (path,) = set(pool.map(fetch, ["made-up-tool"] * 4))
    assert path.exists()
    assert len(installs) == 1


def test_a_moved_cache_is_fetched_again(installs, tmp_path, monkeypatch):
    fetch("made-up-tool")
    monkeypatch.setenv("AUSLESE_CACHE", str((tmp_path / "cache").rename(tmp_path / "moved")))
    fetch("made-up-tool")
    assert len(installs) == 2


def test_a_failed_download_gets_a_plain_message_and_is_not_kept(installs, monkeypatch, tmp_path):
    with monkeypatch.context() as offline:

        async def fail(packages, prefix, cache):
            (prefix / "bin").mkdir(parents=True)
            raise RuntimeError("connection reset")

        offline.setattr(programs, "_install", fail)
        with pytest.raises(HostError, match=r"(?s)made-up-tool from conda-forge.*connection reset.*network"):
            fetch("made-up-tool")
    assert fetch("made-up-tool").exists()

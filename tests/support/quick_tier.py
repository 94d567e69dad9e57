"""The pytest option `--quick`: leave out tests that need a database, another server, a browser or OCR."""

import sys
from functools import cache
from types import FunctionType

SERVER_FIXTURES = {"services", "db", "transactional_db", "live_server", "s3_url"}
# Code that starts a server, a browser or OCR without a fixture has to import from one of these.
SERVER_MODULES = ("host.services", "parsing.ocr", "playwright", "tests.support.stack")


def pytest_addoption(parser):
    parser.addoption(
        "--quick", action="store_true", help="only the tests that need no server, browser or OCR"
    )


def pytest_collection_modifyitems(config, items):
    if config.getoption("--quick"):
        config.hook.pytest_deselected(items=[item for item in items if needs_server(item)])
        items[:] = [item for item in items if not needs_server(item)]


def needs_server(item):
    return bool(
        SERVER_FIXTURES.intersection(item.fixturenames)
        or any(item.get_closest_marker(name) for name in ("slow", "django_db"))
        or _imports_server(item.module.__name__)
    )


@cache
def _imports_server(module):
    """Whether a module of the tests imports from `SERVER_MODULES`, itself or through another one."""
    values = list(vars(sys.modules[module]).values())
    origins = {value.__module__ for value in values if isinstance(value, type | FunctionType)} - {
        module,
        None,
    }
    return any(
        origin.startswith(SERVER_MODULES) or (origin.startswith("tests.") and _imports_server(origin))
        for origin in origins
    )

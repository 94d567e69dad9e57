import sys
from types import ModuleType, SimpleNamespace

import pytest

from tests.support.quick_tier import needs_server


@pytest.mark.parametrize(
    ("code", "fixture", "marker", "left_out"),
    [
        ("from tests.support.model_server import ModelServer", "tmp_path", None, False),
        ("", "db", None, True),
        ("", "services", None, True),
        ("", "tmp_path", "django_db", True),
        ("", "tmp_path", "slow", True),
        ("from host.services import embedded", "tmp_path", None, True),
        ("from parsing.ocr.words import words_of", "tmp_path", None, True),
        ("from tests.support.stack import Stack", "tmp_path", None, True),
        ("from tests.support.browser import browsing", "tmp_path", None, True),
    ],
)
def test_the_quick_tier_leaves_out_what_needs_a_server(request, monkeypatch, code, fixture, marker, left_out):
    module = ModuleType(request.node.name)
    exec(code, vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    item = SimpleNamespace(
        module=module, fixturenames=[fixture], get_closest_marker=lambda name: name == marker
    )
    assert needs_server(item) == left_out

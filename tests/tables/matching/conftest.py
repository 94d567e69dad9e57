from pathlib import Path

import pytest

from tests.support.factories import make_collection

QUARTER = Path(__file__).parents[1] / "quarter-end"


def quarter_files():
    paths = (path for path in QUARTER.glob("**/*.*") if path.parent.name != "next")
    return {str(path.relative_to(QUARTER)): path.read_bytes() for path in paths}


@pytest.fixture
def quarter(member):
    return make_collection(member, quarter_files(), name="q4")

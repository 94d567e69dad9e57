"""An extraction profile that answers five invoices in three parts."""

import pytest

from tests.support.asking import Chat, invoices
from tests.support.factories import make_collection


@pytest.fixture
def tables(member):
    make_collection(member, invoices(5))
    return Chat.of(member, files_per_answer=2).thread.profile

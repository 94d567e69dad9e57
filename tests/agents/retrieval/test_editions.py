"""A policy that a later version replaces is marked, for those who may read that version."""

import pytest

from knowledge.scope import Scope
from knowledge.search.editions import later_versions
from tests.support.assistant import Assistant
from tests.support.factories import document_at, make_collection
from tests.tables.columns.test_templates import QUARTER

OLD, NEW = "Reisekostenrichtlinie_2023.pdf", "Reisekostenrichtlinie_2026.pdf"


def test_the_model_and_the_reader_are_told_which_version_is_superseded(member, model_server):
    collection = make_collection(
        member, {path.name: path.read_bytes() for path in QUARTER.glob("policies/*")}
    )
    model_server.queue("110 EUR [1], earlier 90 EUR [2].")
    answered = Assistant.of(member, chunks_per_answer=1).ask("Hotel bis 90 EUR oder 120 EUR?")
    assert f"[1] {NEW}" in model_server.requests[0].text
    assert f"[2] (superseded) {OLD}" in model_server.requests[0].text
    assert f"superseded by {NEW}" in answered.html
    without = Scope.for_member(member).without([document_at(collection, NEW).pk])
    assert later_versions(without, [document_at(collection, OLD).pk]) == {}


@pytest.mark.parametrize(
    ("path", "text", "replaces"),
    [
        ("a/new.md", "# Travel Policy 2025\n\nHotels: 120.", True),
        (
            "b/new.md",
            "# Travel Policy\n\nHotels: 120.\n\nEffective 3 May 2025. It supersedes all prior versions.",
            True,
        ),
        ("b/new.md", "# Travel Policy\n\nEffective 3 May 2025\n\nHotels: 120.", False),
        ("a/new.md", "# Travel Policy\n\nEffective 3 May 2099. It replaces the earlier one.", False),
        ("a/new.md", "# Travel Policy Austria\n\nEffective 3 May 2025. It replaces the earlier one.", False),
    ],
)
def test_only_a_later_version_in_force_replaces(member, path, text, replaces):
    old = "# Travel Policy\n\nVersion: March 2022\n\nHotels: 90."
    collection = make_collection(member, {"a/old.md": old, path: text})
    first, second = (document_at(collection, each) for each in ("a/old.md", path))
    found = later_versions(Scope.for_member(member), [first.pk, second.pk])
    assert found == ({first.pk: second} if replaces else {})

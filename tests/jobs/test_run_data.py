import pytest

from jobs.models import Run
from jobs.registry import RunData, RunKind, run_kinds
from jobs.runs import locked


class Task(RunData):
    name: str


class CountedTask(Task):
    seen: list[int] = []


class Other(RunData):
    pass


@pytest.fixture
def run(tenant, monkeypatch):
    monkeypatch.setitem(run_kinds, "test.counted", RunKind(CountedTask))
    return Run.objects.create(kind="test.counted", input={"name": "old", "retired": 1})


def test_changes_through_a_base_class_and_its_subclass_are_saved_beside_unknown_fields(run):
    with locked(run.pk) as current:
        task = Task.of(current)
        CountedTask.of(current).seen.append(7)
        task.name = "new"
    assert Run.objects.get(pk=run.pk).input == {"name": "new", "seen": [7], "retired": 1}


def test_a_reloaded_run_shows_its_new_data(run):
    assert CountedTask.of(run).seen == []
    with locked(run.pk) as current:
        CountedTask.of(current).seen = [1]
    run.refresh_from_db()
    assert CountedTask.of(run).seen == [1]


def test_a_run_is_not_read_as_another_kind(run):
    with pytest.raises(TypeError, match="has no Other"):
        Other.of(run)

"""`auslese extract`, in this process with its jobs run in place, and once as real processes."""

import json
import threading
import zipfile

import pytest
from django.core.management import CommandError, call_command

from extraction import terminal
from extraction.models import KeptReading
from host.daemons import wait_for
from knowledge import importing
from knowledge import terminal as import_terminal
from knowledge.models import Content
from tenants.isolation import in_tenant
from tenants.models import Tenant
from tests.support.asking import LINES, invoice, invoices, readings, scripted
from tests.support.factories import drain
from tests.support.model_server import ModelServer, hang, unauthorized
from tests.support.stack import Stack


def _write(folder, files):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def folder(tmp_path):
    return _write(tmp_path / "bills", invoices(3))


@pytest.fixture
def extract(db, capsys, monkeypatch):
    def with_jobs_run(function):
        def wrapped(**arguments):
            result = function(**arguments)
            drain()
            return result

        return wrapped

    monkeypatch.setattr(terminal, "ask", with_jobs_run(terminal.ask))
    monkeypatch.setattr(import_terminal, "import_files", with_jobs_run(importing.import_files))

    def run(*arguments):
        capsys.readouterr()
        call_command("extract", *map(str, arguments))
        return capsys.readouterr()

    return run


def _descriptions(output):
    return [row["cells"]["Description"]["value"] for row in json.loads(output.out)["rows"]]


def test_json_goes_to_standard_output_and_progress_and_summary_to_standard_error(extract, folder):
    _write(folder, {"empty.md": ""})

    output = extract(folder, "All line items", "--columns", "Amount, Description", "--format", "json")

    table = json.loads(output.out)
    assert [column["name"] for column in table["columns"]] == ["Amount", "Description"]
    assert [(each["path"], each["status"]) for each in table["documents"]][-2:] == [
        ("03.md", "rows"),
        ("empty.md", "failed"),
    ]
    assert "3 of 3 · 03.md: 1 row" in output.err
    assert "empty.md: The file is empty." in output.err


def test_it_follows_the_folder_reads_only_what_changed_and_can_forget(extract, folder, model):
    extract(folder, LINES)
    (folder / "01.md").unlink()
    (folder / "02.md").rename(folder / "renamed.md")
    _write(folder, {"04.md": invoice("New")})
    model.reset()

    output = extract(folder, LINES, "--format", "json")

    assert _descriptions(output) == ["Part 3a", "New", "Part 2a"]
    assert json.loads(output.out)["usage"]["calls"] == len(model.requests) == 2
    with in_tenant(Tenant.objects.get().pk):
        assert (Content.objects.count(), KeptReading.objects.count()) == (3, 3)
        extract(folder, "--forget")
        assert (Content.objects.count(), KeptReading.objects.count()) == (0, 0)


def test_a_limit_holds_only_where_it_is_set(extract, folder):
    limited = extract(folder, LINES, "--format", "json", "--set", "rows_per_answer=2")

    assert _descriptions(limited) == ["Part 1a", "Part 2a"]
    assert "Not shown yet: 1 row." in limited.err
    assert "continue" not in limited.err
    assert len(_descriptions(extract(folder, LINES, "--format", "json"))) == 3


@pytest.mark.parametrize(
    ("name", "start"), [("rows.xlsx", b"PK"), ("rows.csv", "\ufeffDescription".encode())]
)
def test_one_file_can_be_read_and_the_outputs_ending_chooses_the_format(
    extract, folder, tmp_path, name, start
):
    output = extract(folder / "01.md", LINES, "--output", tmp_path / name)

    assert output.out == ""
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["bills"], 2, "Give a path and a request"),
        (["bills", LINES, "--set", "colour=red"], 2, "no setting"),
        (["bills", LINES, "--set", "files_per_answer=-1"], 2, "files_per_answer"),
        (["bills/01.md", LINES, "--output", "bills/01.md"], 2, "overwrite"),
        (["missing", LINES], 1, "no file or folder"),
        (["bills", LINES, "--output", "missing/rows.csv"], 1, "cannot be written"),
        (["nothing", LINES], 1, "holds no files"),
        (["broken", LINES], 1, "None of the documents could be read"),
        (["bills", "Hello"], 1, "Tell me which rows"),
    ],
)
def test_exit_statuses(extract, folder, tmp_path, monkeypatch, arguments, status, words):
    _write(tmp_path / "nothing", {})
    _write(tmp_path / "broken", {"a.pdf": "%PDF-"})
    monkeypatch.chdir(tmp_path)

    with pytest.raises(CommandError, match=words) as failure:
        extract(*arguments)

    assert failure.value.returncode == status


def test_a_refused_key_fails_with_its_reason(extract, folder, model):
    model.queue(unauthorized())

    with pytest.raises(CommandError, match="API key"):
        extract(folder, LINES)


ASK = f"""
from jobs.events import follow
from knowledge.terminal import import_and_wait
from pathlib import Path
from tenants.isolation import in_tenant
from tests.support.asking import Chat
from tests.support.factories import make_collection, make_member, make_tenant
import json, os
member = make_member(make_tenant())
with in_tenant(member.tenant_id):
    import_and_wait(actor=member, collection=make_collection(member), source=Path(os.environ["FOLDER"]))
    answer = Chat.of(member, concurrent_calls=2, minutes_per_answer=0).send({LINES!r})
    list(follow(answer.run))
    print(json.dumps([answer.run.state, answer.values(), answer.lines]))
"""


@pytest.mark.slow
def test_killing_the_worker_in_mid_run_changes_nothing(tmp_path):
    folder = _write(tmp_path / "bills", invoices(8, rows=2))
    killed, usual = threading.Event(), scripted()

    def respond(request):
        return hang() if len(readings(server)) > 3 and not killed.is_set() else usual(request)

    with ModelServer(respond=respond) as server:
        env = {"AUSLESE_MODEL": "scripted", "OPENAI_BASE_URL": server.url, "FOLDER": str(folder)}
        with Stack(tmp_path / "home", env=env) as stack:
            stack.serve()
            asking = stack.start("manage", "shell", "--verbosity", "0", "--command", ASK)
            assert wait_for(lambda: len(readings(server)) == 5, seconds=150), stack.logs()
            assert server.peak <= 2
            stack.kill("worker-model")
            killed.set()
            output, errors = asking.communicate(timeout=150)

    assert asking.returncode == 0, errors
    state, values, lines = json.loads(output)
    assert (state, values) == (
        "done",
        [f"Part {number}{letter}" for number in range(1, 9) for letter in "ab"],
    )
    assert [line.partition(" · ")[0] for line in lines[2:]] == [f"{number} of 8" for number in range(1, 9)]
    assert len(readings(server)) == 10


def test_the_files_in_a_zip_file_give_their_rows_and_go_with_it(extract, folder):
    with zipfile.ZipFile(folder / "more.zip", "w") as archive:
        archive.writestr("packed.md", invoice("Packed"))

    for _again in range(2):
        assert "Packed" in _descriptions(extract(folder, LINES, "--format", "json"))
    (folder / "more.zip").unlink()
    assert "Packed" not in _descriptions(extract(folder, LINES, "--format", "json"))

"""`auslese extract`, in this process with its jobs run in place, and once as real processes."""

import json
import threading
import zipfile
from datetime import date

import psycopg
import pytest
from django.core.management import CommandError, call_command

from extraction.models import KeptReading
from host.daemons import wait_for
from host.services import Services
from knowledge import terminal as import_terminal
from knowledge.models import Content
from tables import terminal
from tenants.isolation import in_tenant
from tenants.models import Tenant
from tests.support.asking import BILLED_LINES, LINES, invoice, invoices, readings, scripted
from tests.support.dialects import DIALECTS, Ollama
from tests.support.factories import drain
from tests.support.model_server import ModelServer, call, hang, rate_limited, unauthorized
from tests.support.reading_model import ScriptedReader
from tests.support.stack import Stack
from tests.tables.matching.conftest import QUARTER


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
    monkeypatch.setattr(import_terminal.ReadingProgress, "wait", lambda _self, **_how: drain())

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


def _use(server, monkeypatch):
    monkeypatch.setenv("AUSLESE_MODEL", "any")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "key")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_request_with_a_topic_ends_with_a_table_in_each_dialect(extract, tmp_path, monkeypatch, dialect):
    files = {f"{n}.md": invoice(f"Cable {n}", f"Server {n}") for n in (1, 2)}
    files = {
        name: text.replace("10.00 |\n\n", "900.00 |\n\n").replace("20.00", "910.00")
        for name, text in files.items()
    }
    condition = {"text": "over 500 EUR", "subject": "Amount", "operator": "gt", "values": ["500"]}
    reader = ScriptedReader(columns={name.lower(): name for name in ("Description", "Quantity", "Amount")})
    usual = scripted(reader, row_conditions=[condition, {"text": "billed"}])

    def respond(request):
        return call("list_paths") if request.tools and len(request.messages) == 2 else usual(request)

    with dialect(respond, api_key="key") as server:
        _use(server, monkeypatch)
        request = ("All line items about hardware over 500 EUR", "--columns", "Description,Quantity,Amount")
        output = extract(_write(tmp_path / "invoices", files), *request, "--format", "json")

    assert _descriptions(output) == ["Server 1", "Server 2"]
    assert any(message["role"] == "tool" for message in server.answered[1].messages)
    assert len(readings(server)) >= 2
    assert "planned by rules" not in output.err


@pytest.mark.parametrize("cuts_to_half", [True, False])
def test_a_long_document_is_read_whole_on_a_server_that_cuts_prompts(
    extract, tmp_path, monkeypatch, cuts_to_half
):
    names = [f"Item{number}" for number in range(170)]
    text = "\n\n".join(
        f"{name} costs 10.00 and was delivered to the second floor of the north wing." for name in names
    )
    reader = ScriptedReader(rows=r"(?P<description>Item\d+) costs (?P<amount>[0-9.]+)")
    with Ollama(scripted(reader)) as server:
        server.cuts_to_half = cuts_to_half
        _use(server, monkeypatch)
        output = extract(_write(tmp_path / "notes", {"long.md": text}), LINES, "--format", "json")

    assert server.cuts
    assert _descriptions(output) == names


def test_a_request_that_outgrows_the_context_is_planned_whole_or_by_rules(extract, folder, monkeypatch):
    request = "Please " * 2500 + BILLED_LINES
    with Ollama(lambda asked: scripted()(asked) if asked.schema_name != "Wanted" else {}) as server:
        _use(server, monkeypatch)
        output = extract(folder, request, "--format", "json")

    assert _descriptions(output) == ["Part 1a", "Part 2a", "Part 3a"]
    assert all(request in asked.text for asked in server.requests if asked.tools)


def test_a_long_wait_is_shown_once_for_all_documents(extract, folder, model):
    model.queue(model.respond, *[rate_limited(90)] * 3)

    output = extract(folder, LINES, "--format", "json")

    assert output.err.count("Waiting 90 seconds, as the model server has asked") == 1
    assert len(_descriptions(output)) == 3


@pytest.mark.parametrize(("condition", "dated"), [("still under warranty", True), ("hardware", False)])
def test_the_reader_is_told_the_date_only_where_it_matters(
    extract, folder, model, monkeypatch, condition, dated
):
    model.respond = scripted(row_conditions=[{"text": condition, "operator": "about"}])
    extract(folder, LINES)
    sentence = f"Today is {date.today()}."
    assert sentence in model.requests[0].text
    assert [sentence in request.text for request in readings(model)] == [dated] * 3

    model.reset()
    monkeypatch.setattr("extraction.llm.today.todays_date", lambda: "Today is 2999-01-01.")
    extract(folder, LINES)
    assert len(readings(model)) == (3 if dated else 0)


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
    answer = Chat.of(member, concurrent_calls=2, minutes_per_answer=0).send({BILLED_LINES!r})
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
            # A call whose reply has not been stored yet would rightly be made again.
            stored = "SELECT count(*) FROM extraction_entry WHERE state <> 'waiting'"
            with psycopg.connect(Services(stack.home).database_url, autocommit=True) as database:
                assert wait_for(lambda: database.execute(stored).fetchone() == (3,), seconds=30)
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


def _schema_file(tmp_path, schema):
    (tmp_path / "schema.json").write_text(json.dumps(schema))
    return tmp_path / "schema.json"


def test_a_schema_gives_the_columns_and_their_types_and_needs_no_request(extract, tmp_path):
    trips = (
        "| Plate | Odometer | Last seen |\n|---|---|---|\n| 007 | 1,200.5 | 03/14/2025 |\n| 012 | 80.0 | |\n"
    )
    folder = _write(tmp_path / "fleet", {"trips.md": trips})
    row = {"plate": {"type": "string"}, "odometer": {"type": "number"}, "lastSeen": {"format": "date"}}
    schema = _schema_file(tmp_path, {"type": "array", "items": {"properties": row}})

    table = json.loads(extract(folder, "--schema", schema, "--format", "json").out)

    assert [[row["cells"][name]["value"] for name in row["cells"]] for row in table["rows"]] == [
        ["007", "1200.5", "2025-03-14"],
        ["012", "80.0", None],
    ]


def test_a_schema_of_one_object_gives_a_row_for_each_document(extract, tmp_path):
    text = "# Invoice\n\nInvoice number: A-17\nDate: 2025-03-14\n\nTotal: 12.00 EUR\n"
    fields = {"invoiceNumber": {"type": "string"}, "total_amount": {"type": "number"}}
    schema = _schema_file(tmp_path, {"properties": fields})

    output = extract(_write(tmp_path / "bills", {"a.md": text}), "--schema", schema, "--format", "json")

    [row] = json.loads(output.out)["rows"]
    assert [cell["value"] for cell in row["cells"].values()] == ["A-17", "12.00"]


def test_a_model_gets_the_descriptions_of_a_schema(extract, folder, tmp_path, model):
    row = {"Purchase": {"description": "What the zebrafinch bought"}, "Amount": {"type": "number"}}

    extract(folder, LINES, "--schema", _schema_file(tmp_path, {"items": {"properties": row}}))

    assert any("What the zebrafinch bought" in request.text for request in readings(model))


def test_a_broken_schema_is_refused_with_its_place(extract, folder, tmp_path):
    (tmp_path / "schema.json").write_text('{"properties":\n{')
    with pytest.raises(CommandError, match=r"not valid JSON.*line 2"):
        extract(folder, "--schema", tmp_path / "schema.json")


def test_a_repeated_invoice_and_a_down_payment_count_once(extract):
    folder = QUARTER / "rechnungen"
    table = json.loads(extract(folder, "Alle Rechnungen mit Nettobetrag", "--format", "json").out)
    assert ([each["value"] for each in table["sums"]], len(table["invoice_remarks"])) == (["19521.00"], 4)

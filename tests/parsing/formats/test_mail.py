import io
from email.message import EmailMessage
from email.mime.application import MIMEApplication
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText

from parsing.formats.input_file import InputFile
from parsing.formats.mail import msg
from tests.parsing.formats.making import rows_of, xlsx, zipped


def mail(subject, **attachments):
    message = EmailMessage()
    message["From"], message["Subject"] = "Müller <m@example.com>", subject
    message["Date"] = "Tue, 04 Mar 2025 09:30:00 +0100"
    message.set_content("Grüße", charset="iso-8859-1")
    for name, content in attachments.items():
        kind = {"maintype": "application", "subtype": "octet-stream"} if isinstance(content, bytes) else {}
        message.add_attachment(content, filename=name, **kind)
    return message


def test_a_mail_holds_its_attachments_as_pages_and_names_those_it_cannot_read(read):
    sheet = xlsx({"S": [["Item", "Amount"], ["Pen", 2], ["Total", 2]]})
    message = mail(
        "Übersicht", sheet=sheet, notes=b"%!PS a", pack=zipped({"a.txt": "Zipped"}), old=mail("Früher")
    )
    doc = read(message.as_bytes(), "file")
    assert doc.text.startswith("Übersicht\n\nFrom: Müller <m@example.com>\nDate: 2025-03-04 09:30\n\nGrüße")
    assert [row[0] for row in rows_of(doc.tables[0])] == ["header", "data", "total"]
    assert [doc.text[page.start : page.end] for page in doc.pages if page.number in doc.unread_pages] == [
        "notes"
    ]
    assert "Zipped" in doc.text
    assert "Früher" in doc.text


def test_a_memo_with_from_and_to_is_plain_text(read):
    assert read("From: Sales\nTo: All\n\nHello", "memo").media_type == "text/plain"


class Storage(dict):
    """Stands in for an opened compound file, since no library of ours writes one."""

    def listdir(self, **kinds):
        return {tuple(name.split("/")[:-1]) for name in self if "/" in name}

    def exists(self, path):
        return "/".join(path) in self

    def openstream(self, path):
        return io.BytesIO(self["/".join(path)])


def test_an_outlook_mail_gives_its_body_its_files_and_the_mails_attached_to_it(tmp_path):
    inner = "__attach_1/__substg1.0_3701000D"
    streams = {
        "__substg1.0_0037001F": "Übersicht".encode("utf-16-le"),
        "__substg1.0_1000001E": "Grüße\0".encode("cp1252"),
        "__attach_0/__substg1.0_3707001E": b"a.txt",
        "__attach_0/__substg1.0_37010102": b"Attached",
        f"__attach_1/{msg.PROPERTIES}": bytes(8),
        f"{inner}/{msg.PROPERTIES}": bytes(24),
        f"{inner}/__substg1.0_0037001E": b"Earlier",
    }
    doc = msg.read(Storage(streams), InputFile(tmp_path, "a.msg"))
    assert doc.text.split("\n\n") == ["Übersicht", "Grüße", "Earlier", "a.txt", "Attached"]


def test_spaces_at_the_ends_of_all_lines_do_not_hide_an_attachment(read):
    saved = mail("Liste", notes="Anhang für Sie".encode()).as_bytes().replace(b"\n", b"  \n")
    assert read(saved, "a.eml").text.endswith("notes\n\nAnhang für Sie")


def test_a_file_that_a_script_put_among_the_alternative_bodies_is_kept(read):
    message = MIMEMultipart("alternative")
    invoice = MIMEApplication(b"Pen 2.00 EUR", Name="invoice.txt")
    for part in (MIMEText("Plain body"), MIMEText("<p>Rich body</p>", "html"), invoice):
        message.attach(part)
    assert read(message.as_bytes(), "a.eml").text.endswith("Rich body\n\ninvoice.txt\n\nPen 2.00 EUR")

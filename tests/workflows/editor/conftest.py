"""An admin at the editor, who can use only the fields and buttons that the page shows."""

import lxml.html
import pytest
from django.urls import reverse

from agents.blueprints import enable_blueprint
from agents.profiles import add_profile
from tests.support.admins import admin, as_admin, as_sysadmin, sysadmin  # noqa: F401
from workflows.settings import definition_of


class Editor:
    def __init__(self, visitor, profile):
        self.visitor, self.profile = visitor, profile
        self.url = reverse("admin:workflow_editor", args=[profile.pk])
        self._show(visitor.get(self.url))

    def _show(self, response):
        assert response.status_code == 200
        self.form = lxml.html.fromstring(response.content.decode()).get_element_by_id("editor")
        self.text = " ".join(self.form.text_content().split())
        for area in self.form.iter("textarea"):
            # As a browser does.
            area.text = (area.text or "").removeprefix("\n")
        return self

    def has(self, name):
        return name in self.form.inputs

    def value(self, name):
        return self.form.inputs[name].value

    def options(self, name):
        return [option.text for option in self.form.inputs[name]]

    @property
    def buttons(self):
        return self.form.xpath("//button[@name='do']/@value")

    @property
    def unsaved(self):
        return "data-unsaved" in self.form.attrib

    def press(self, button="", /, **entries):
        """In a field's name, `__` stands for a dot."""
        assert button in self.buttons
        sent = {}
        for name, value in self.form.form_values():
            sent.setdefault(name, []).append(value)
        for key, value in entries.items():
            name = key.replace("__", ".")
            assert self.has(name), name
            sent[name] = [] if value is False else value
        return self._show(self.visitor.post(self.url, {**sent, "do": button}))

    def enter(self, **entries):
        return self.press(**entries)

    def add(self, kind, loop="", **entries):
        return self.press(f"add:{loop}:steps:{kind}").enter(**entries)

    def saved(self, **entries):
        assert not self.press("save", **entries).unsaved, self.text
        return self.stored()

    def stored(self):
        self.profile.refresh_from_db()
        return definition_of(self.profile)


@pytest.fixture
def profile(admin):  # noqa: F811
    enable_blueprint(actor=None, name="workflow")
    return add_profile(actor=admin, slug="flow", blueprint="workflow", all_collections=True)


@pytest.fixture
def editor(as_admin, profile):  # noqa: F811
    return Editor(as_admin, profile)

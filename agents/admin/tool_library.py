"""The profile form's tool library: a box for each tool, with all that the model is told about it."""

from typing import Any

from django import forms
from django.utils.html import format_html
from django.utils.translation import gettext as _
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from agents.tools import Tool, library


class ToolsField(forms.MultipleChoiceField):
    def __init__(self, **options: Any) -> None:
        self.tools = [tool for tool in library.values() if tool.offered]
        super().__init__(
            choices=[(tool.name, _label(tool)) for tool in self.tools],
            widget=UnfoldAdminCheckboxSelectMultipleWidget,
            required=False,
            **options,
        )

    def prepare_value(self, value: Any) -> Any:
        return [tool.name for tool in self.tools if not tool.writes] if value is None else value


def _label(tool: Tool) -> str:
    remarks = [_("Changes data. The user is asked before each call.")] if tool.writes else []
    if not tool.available():
        remarks.append(_("Not available in this tenant at the moment."))
    arguments = ", ".join(tool.spec.parameters.get("properties", ()))
    return format_html(
        '<span class="tool"><code><b>{}</b>({})</code><span>{}</span><em>{}</em></span>',
        tool.name,
        arguments,
        _(tool.description),
        " ".join(remarks),
    )

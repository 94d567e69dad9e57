"""The app of the workflow editor. Its pages are found through its `admin` module."""

from django.apps import AppConfig


class EditorConfig(AppConfig):
    name = "workflows.editor"
    label = "workflow_editor"

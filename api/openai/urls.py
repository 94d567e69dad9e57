"""The routes of the OpenAI-compatible API."""

from django.urls import path, re_path

from api.openai import views

app_name = "openai"
urlpatterns = [
    re_path(r"^models/?$", views.models, name="models"),
    path("models/<path:slug>", views.model, name="model"),
    re_path(r"^chat/completions/?$", views.completions, name="completions"),
    re_path(r"", views.unknown, name="unknown"),
]

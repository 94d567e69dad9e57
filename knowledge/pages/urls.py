"""The knowledge pages' routes. Those of a collection take the folder in the query, as `folder=PATH`."""

from django.urls import path

from knowledge.metadata import pages as metadata
from knowledge.pages import panels, views
from knowledge.search import embedder_page
from knowledge.sources.pages import decide_restrictions, source_page

app_name = "knowledge"
urlpatterns = [
    path("", views.collections, name="collections"),
    path("new/", views.add_collection, name="add_collection"),
    path("collections/<slug:name>/", views.folder_page, name="folder"),
    path("collections/<slug:name>/source/", source_page, name="source"),
    path("collections/<slug:name>/source/restrictions/", decide_restrictions, name="source_restrictions"),
    path("collections/<slug:name>/upload/", views.upload, name="upload"),
    path("collections/<slug:name>/new-folder/", views.add_folder, name="add_folder"),
    path("collections/<slug:name>/delete-folder/", views.delete_folder, name="delete_folder"),
    path("collections/<slug:name>/delete/", views.delete_collection, name="delete_collection"),
    path("documents/<int:document_id>/original/", views.original, name="original"),
    path("documents/<int:document_id>/delete/", views.delete_document, name="delete_document"),
    path("collections/<slug:name>/rename/", views.rename_collection, name="rename_collection"),
    path("collections/<slug:name>/embedding/", embedder_page.panel, name="embedding"),
    path("documents/<int:document_id>/replace/", panels.replace, name="replace"),
    path("documents/<int:document_id>/metadata/", metadata.panel, name="metadata"),
    path("documents/<int:document_id>/retry/", panels.retry, name="retry"),
    path("documents/<int:pk>/access/", panels.access, {"kind": "document"}, name="document_access"),
    path("documents/<int:pk>/move/", panels.move, {"kind": "document"}, name="move_document"),
    path("folders/<int:pk>/access/", panels.access, {"kind": "folder"}, name="folder_access"),
    path("folders/<int:pk>/move/", panels.move, {"kind": "folder"}, name="move_folder"),
]

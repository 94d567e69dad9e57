"""The routes of saved tables' pages."""

from django.urls import path

from tables.pages import overview, table
from tables.results import cell_views, views

app_name = "tables"
urlpatterns = [
    path("", overview.overview, name="list"),
    path("<int:table_id>/", table.page, name="table"),
    path("<int:table_id>/cells/<int:entry_id>-<slug:place>/<int:index>/", cell_views.cell, name="cell"),
    path("<int:table_id>/history/", cell_views.history, name="history"),
    path("<int:table_id>/new-row/", cell_views.new_row, name="new_row"),
    path("<int:table_id>/copy/", views.copy, name="copy"),
]

"""The routes of result tables."""

from django.urls import path

from tables.results import cell_views, row_views, views
from tables.results.remarks.views import remarks

app_name = "results"
urlpatterns = [
    path("<uuid:run_id>/", views.table, name="table"),
    path("<uuid:run_id>/cells/<int:entry_id>-<slug:place>/<int:index>/", cell_views.cell, name="cell"),
    path(
        "<uuid:run_id>/sources/<int:entry_id>-<slug:place>/<int:index>/", cell_views.sources, name="sources"
    ),
    path("<uuid:run_id>/new-row/", cell_views.new_row, name="new_row"),
    path("<uuid:run_id>/history/", cell_views.history, name="history"),
    path("<uuid:run_id>/remarks/", remarks, name="remarks"),
    path("<uuid:run_id>/decide/", row_views.decide, name="decide"),
    path("<uuid:run_id>/correct/", row_views.correct, name="correct"),
    path("<uuid:run_id>/copy/", views.copy, name="copy"),
    path("<uuid:run_id>/table.<slug:form>", views.download, name="download"),
]

"""The routes of saved tables' pages."""

from django.urls import path

from tables.pages import (
    asking,
    columns,
    dates,
    evaluations,
    match_rule,
    matches,
    new_match,
    new_table,
    overview,
    reading,
    sharing,
    table,
    versions,
)
from tables.results import cell_views, row_views, views
from tables.results.remarks.views import remarks

app_name = "tables"
urlpatterns = [
    path("", overview.overview, name="list"),
    path("from/<uuid:run_id>/", table.save, name="save"),
    path("<int:table_id>/", table.page, name="table"),
    path("<int:table_id>/progress/", overview.progress, name="progress"),
    path("<int:table_id>/rows/", table.rows, name="rows"),
    path("<int:table_id>/documents/", table.documents, name="documents"),
    path("<int:table_id>/reviewers/", table.reviewers, name="reviewers"),
    path("<int:table_id>/share/", sharing.share, name="share"),
    path("<int:table_id>/versions/", versions.versions, name="versions"),
    path("<int:table_id>/versions/<int:number>/", versions.version, name="version"),
    path("<int:table_id>/versions/<int:number>/documents/", versions.documents, name="version_documents"),
    path("<int:table_id>/versions/<int:number>/changes/", versions.changes, name="version_changes"),
    path(
        "<int:table_id>/versions/<int:number>/table.<slug:form>", versions.download, name="version_download"
    ),
    path("<int:table_id>/hand-over.zip", versions.download, name="hand_over"),
    path("<int:table_id>/change/", table.change, name="change"),
    path("<int:table_id>/delete/", table.delete, name="delete"),
    path("<int:table_id>/remarks/", remarks, name="remarks"),
    path("<int:table_id>/decide/", row_views.decide, name="decide"),
    path("<int:table_id>/correct/", row_views.correct, name="correct"),
    path("<int:table_id>/table.<slug:form>", views.download, name="download"),
    path("<int:table_id>/cells/<int:entry_id>-<slug:place>/<int:index>/", cell_views.cell, name="cell"),
    path("<int:table_id>/ask/", asking.about_table, name="ask"),
    path("datasets/<slug:name>/ask/", asking.about_dataset, name="ask_dataset"),
    path("matches/new/", new_match.new_match, name="new_match"),
    path("matches/<int:match_id>/", matches.page, name="match"),
    path("matches/<int:match_id>/sources/", matches.sources, name="match_sources"),
    path("matches/<int:match_id>/decide/", matches.decide, name="match_decide"),
    path("matches/<int:match_id>/rule/", match_rule.rule, name="match_rule"),
    path("matches/<int:match_id>/delete/", matches.delete, name="match_delete"),
    path("matches/<int:match_id>/match.<slug:form>", matches.download, name="match_download"),
    path("queries/<uuid:run_id>/", asking.of_answer, name="queries"),
    path("new/", new_table.new_table, name="new"),
    path("templates/<slug:template_id>/delete/", new_table.delete_template, name="delete_template"),
    path("<int:table_id>/calendar/", dates.calendar, name="calendar"),
    path("<int:table_id>/reminder/", dates.reminder, name="reminder"),
    path("<int:table_id>/column/", columns.column, name="column"),
    path("<int:table_id>/trials/<uuid:trial_id>/", columns.trial, name="trial"),
    path("<int:table_id>/evaluations/", evaluations.evaluations, name="evaluations"),
    path("<int:table_id>/evaluations/<int:number>/", evaluations.evaluation, name="evaluation"),
    path("<int:table_id>/template/", columns.as_template, name="as_template"),
    path("<int:table_id>/sources/<int:entry_id>-<slug:place>/<int:index>/", reading.sources, name="sources"),
    path("<int:table_id>/retry/", reading.retry, name="retry"),
    path("<int:table_id>/take-over/", reading.take_over, name="take_over"),
    path("<int:table_id>/history/", cell_views.history, name="history"),
    path("<int:table_id>/new-row/", cell_views.new_row, name="new_row"),
    path("<int:table_id>/copy/", views.copy, name="copy"),
]

"""The routes of reviews and of reports' files."""

from django.urls import path

from workflows.review import views

app_name = "review"
urlpatterns = [
    path("", views.inbox, name="inbox"),
    path("<uuid:review_id>/", views.page, name="page"),
    path("<uuid:review_id>/answers/<int:number>/", views.answer, name="answer"),
    path("<uuid:review_id>/confirm/", views.confirm, name="confirm"),
    path("<uuid:review_id>/end/", views.end, name="end"),
    path("<uuid:review_id>/record.<slug:form>", views.record, name="record"),
    path("reports/<uuid:run_id>/<slug:step_id>.<slug:form>", views.report, name="report"),
]

"""The chat's routes, for pages and for websockets."""

from django.urls import path

from chat import views
from chat.sockets import AnswerSocket
from chat.table_socket import TableSocket

app_name = "chat"
urlpatterns = [
    path("", views.home, name="home"),
    path("threads/", views.search, name="search"),
    path("threads/new/<uuid:draft>/", views.start, name="start"),
    path("threads/<uuid:thread_id>/", views.thread_page, name="thread"),
    path("threads/<uuid:thread_id>/send/", views.send, name="send"),
    path("threads/<uuid:thread_id>/rename/", views.rename, name="rename"),
    path("threads/<uuid:thread_id>/delete/", views.delete, name="delete"),
    path("answers/<uuid:run_id>/stop/", views.stop, name="stop"),
    path("answers/<uuid:run_id>/resume/", views.resume, name="resume"),
    path("answers/<uuid:run_id>/rating/", views.rate, name="rating"),
    path("answers/<uuid:run_id>/steps/", views.steps, name="steps"),
    path("answers/<uuid:run_id>/searches/", views.searches, name="searches"),
]
sockets = [
    path("answers/<uuid:run_id>/live/", AnswerSocket.as_asgi(), name="live"),
    path("tables/<int:table_id>/live/", TableSocket.as_asgi(), name="table_live"),
]

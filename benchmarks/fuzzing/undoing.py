"""Lets a request be taken back, so that the next one meets the same things and gets as far."""

from collections.abc import Callable

from django.db import connection, transaction
from django.http import HttpRequest, HttpResponse

from tests.support.factories import step

MOST_JOBS = 200


def undo_if_asked(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[..., HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        if "X-Undo" not in request.headers:
            return get_response(request)
        with transaction.atomic():
            response = get_response(request)
            if request.method != "GET" and response.status_code < 400:
                # What a commit would bring: the jobs, and the checks that wait for it.
                for _ in range(MOST_JOBS):
                    if not step():
                        break
                connection.check_constraints()
            transaction.set_rollback(True)
        return response

    return middleware

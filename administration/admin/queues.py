"""A sysadmin's view of the queues."""

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy

from administration.queues import FAILURE_DAYS, failed_jobs, open_jobs_by_tenant, queue_states
from tenants.adminsite.lists import page_of
from tenants.adminsite.sites import SidebarLink, platform_site

QUEUES = SidebarLink(
    "platform",
    gettext_lazy("Queues"),
    "pending_actions",
    gettext_lazy("Workers, and waiting and failed jobs."),
    20,
)


@platform_site.page("queues/", "queues", QUEUES)
def queues_page(request: HttpRequest) -> HttpResponse:
    return platform_site.render(
        request,
        "admin/queues.html",
        QUEUES.title,
        queues=queue_states(),
        open_jobs=open_jobs_by_tenant(),
        page=page_of(request, failed_jobs()),
        days=FAILURE_DAYS,
    )

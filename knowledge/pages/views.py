"""The knowledge pages: collections, their folders, and the files in them."""

from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from knowledge import deletion, documents, sharing
from knowledge.appointments import appointments_for
from knowledge.form_input import go_to, number_in, text_in, uploaded_files
from knowledge.imports import import_files
from knowledge.metadata.edits import describe_uploaded, from_lines
from knowledge.models import Folder, Role
from knowledge.pages.lists import collections_of, list_folder
from knowledge.pages.originals import original_of
from knowledge.permissions import has_role
from knowledge.scope import Scope
from knowledge.sources.restrictions import awaiting_decision
from parsing.formats.registry import MAX_BYTES
from tenants.middleware import MemberRequest, member_view
from tenants.storable import one_line

# Tells the page that its list is out of date.
CHANGED = {"HX-Trigger": "listing-changed"}


def _folder(request: MemberRequest, name: str) -> Folder:
    """The folder in the query, of a collection that is not a thread's."""
    scope = Scope.for_member(request.member)
    collection = scope.listed_collection(name)
    folder = scope.folder(collection, text_in(request.GET, "folder"))
    folder.collection = collection
    return folder


def folder_url(name: str, path: str = "") -> str:
    return reverse("knowledge:folder", args=[name]) + (f"?{urlencode({'folder': path})}" if path else "")


@require_safe
@never_cache
@member_view
def collections(request: MemberRequest) -> HttpResponse:
    listed = collections_of(Scope.for_member(request.member))
    context = {"collections": listed, "appointments": appointments_for(request.member, only_recent=True)}
    return render(request, "knowledge/collections.html", context)


@require_POST
@member_view
def add_collection(request: MemberRequest) -> HttpResponse:
    title = one_line(text_in(request.POST, "title"))
    readable = Scope.for_member(request.member).collections()
    if collection := readable.filter(listed=True, title=title).first():
        messages.info(request, _("The collection “%(name)s” exists already. Here it is.") % {"name": title})
    else:
        collection = sharing.create_collection(
            actor=request.member, title=title, datasets="datasets" in request.POST
        )
    return go_to(request, folder_url(collection.name))


@require_safe
@never_cache
@member_view
def folder_page(request: MemberRequest, name: str) -> HttpResponse:
    member, folder = request.member, _folder(request, name)
    words, state = text_in(request.GET, "q"), text_in(request.GET, "state")
    parts = folder.path.split("/") if folder.path else []
    source = getattr(folder.collection, "source", None)
    context = {
        "collection": folder.collection,
        "folder": folder,
        "crumbs": [(part, "/".join(parts[: depth + 1])) for depth, part in enumerate(parts[:-1])],
        "listing": list_folder(member, folder, page=number_in(request.GET, "page"), words=words, state=state),
        "words": words,
        "state": state,
        "source": source,
        "suspects": source and awaiting_decision(member, folder.collection)[:50],
        "may_edit": has_role(member, folder, Role.EDITOR) and (not source or source.is_mail),
        "owns": has_role(member, folder.collection, Role.OWNER),
        "most_bytes": MAX_BYTES,
        "most_megabytes": MAX_BYTES // 2**20,
    }
    if "HX-Request" in request.headers:
        return render(request, "knowledge/listing.html", context)
    news = appointments_for(member, only_recent=True)
    here = [one for one in news if one.place == (folder if folder.path else folder.collection)]
    return render(request, "knowledge/folder.html", context | {"appointments": here})


@require_POST
@member_view
def rename_collection(request: MemberRequest, name: str) -> HttpResponse:
    collection = _folder(request, name).collection
    sharing.rename_collection(
        actor=request.member, collection=collection, title=text_in(request.POST, "title")
    )
    return go_to(request, folder_url(name))


@require_POST
@member_view
def upload(request: MemberRequest, name: str) -> HttpResponse:
    folder = _folder(request, name)
    sharing.require_role(request.member, folder, Role.EDITOR)
    prefix = f"{folder.path}/"
    files = [(prefix + path, opener) for path, opener in uploaded_files(request)]
    metadata = from_lines(text_in(request.POST, "metadata"))
    added = import_files(actor=request.member, collection=folder.collection, files=files)
    describe_uploaded(actor=request.member, documents=added.documents, values=metadata)
    refused = [{"path": path.removeprefix(prefix), "reason": reason} for path, reason in added.refused]
    return JsonResponse({"stored": len(added.documents), "refused": refused})


@require_POST
@member_view
def add_folder(request: MemberRequest, name: str) -> HttpResponse:
    parent = _folder(request, name)
    folder = documents.create_folder(actor=request.member, parent=parent, name=text_in(request.POST, "name"))
    return go_to(request, folder_url(name, folder.path))


@require_POST
@member_view
def delete_folder(request: MemberRequest, name: str) -> HttpResponse:
    deletion.delete_folder(actor=request.member, folder=_folder(request, name))
    return HttpResponse(status=204, headers=CHANGED)


@require_POST
@member_view
def delete_collection(request: MemberRequest, name: str) -> HttpResponse:
    deletion.delete_collection(actor=request.member, collection=_folder(request, name).collection)
    return go_to(request, reverse("knowledge:collections"))


@require_POST
@member_view
def delete_document(request: MemberRequest, document_id: int) -> HttpResponse:
    document = Scope.for_member(request.member).document(document_id)
    documents.delete_document(actor=request.member, document=document)
    return HttpResponse(status=204, headers=CHANGED)


@require_safe
@never_cache
@member_view
def original(request: MemberRequest, document_id: int) -> HttpResponseBase:
    document = Scope.for_member(request.member).document(document_id)
    return original_of(document, download="download" in request.GET)

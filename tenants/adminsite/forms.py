"""Forms styled for the admin, and a generic page that shows and submits one."""

from collections.abc import Callable, Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django_stubs_ext import StrOrPromise
from unfold import widgets
from unfold.forms import AdminForm

from tenants.adminsite.sites import Site
from tenants.errors import Refusal

_WIDGETS = {
    forms.TextInput: widgets.UnfoldAdminTextInputWidget,
    forms.EmailInput: widgets.UnfoldAdminEmailInputWidget,
    forms.URLInput: widgets.UnfoldAdminURLInputWidget,
    forms.NumberInput: widgets.UnfoldAdminIntegerFieldWidget,
    forms.Textarea: widgets.UnfoldAdminTextareaWidget,
    forms.PasswordInput: widgets.UnfoldAdminPasswordWidget,
    forms.CheckboxInput: widgets.UnfoldBooleanSwitchWidget,
    forms.Select: widgets.UnfoldAdminSelectWidget,
    forms.SelectMultiple: widgets.UnfoldAdminCheckboxSelectMultipleWidget,
}


def restyle(form: forms.BaseForm) -> None:
    """Swap Django's plain widgets for unfold's. Call it at the end of a form's `__init__`."""
    for field in form.fields.values():
        if styled := _WIDGETS.get(type(field.widget)):
            field.widget = styled(attrs=field.widget.attrs)
            field.widget.is_required = field.required
            if isinstance(field, forms.ChoiceField):
                field.widget.choices = field.choices


def posted(request: HttpRequest) -> Any:
    """The data to bind a form to. Goes by the method, since a form of unticked check boxes posts no field."""
    return request.POST if request.method == "POST" else None


def form_page(
    site: Site,
    request: HttpRequest,
    form: forms.BaseForm,
    *,
    title: StrOrPromise,
    save: Callable[[dict[str, Any]], str],
    done: StrOrPromise = "",
    fieldsets: Sequence[Any] = (),
    template: str = "admin/form_page.html",
    **context: Any,
) -> HttpResponse:
    """`save` takes the cleaned data and returns the redirect URL. A `Refusal` from it is shown in the form.
    The template also accepts `intro`, `button`, `danger` and `back`."""
    restyle(form)
    if form.is_valid():
        try:
            with transaction.atomic():
                onward = save(form.cleaned_data)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            if done:
                messages.success(request, str(done))
            return redirect(onward)
    fieldsets = fieldsets or ([(None, {"fields": list(form.fields)})] if form.fields else [])
    return site.render(
        request, template, title, form=form, adminform=AdminForm(form, fieldsets, {}), **context
    )
